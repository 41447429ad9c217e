package plain_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/staple/staple/internal/plain"
)

func TestText(t *testing.T) {
	for in, want := range map[string]string{
		"a\tb\n日本語 👩‍💻":                 "a\tb\n日本語 👩‍💻",
		"\x1b[2J\x1b[31mred\x1b[0m":     "red",
		"a\x1b]52;c;aGk=\x07b":          "ab",
		"\x1b]0;never closed\nnext":     "\nnext",
		"10%\r50%\r100%\r\ndone\r\n":    "100%\ndone\n",
		"a\u009b2Jb\x9b":                "a2Jb\uFFFD",
		"gnp.\u202Eexe\x00\x08\x7f\x07": "gnp.exe",
	} {
		if got := plain.Text(in); got != want {
			t.Errorf("%q became %q, want %q", in, got, want)
		}
	}
}

func TestExactHidesNothing(t *testing.T) {
	if got := plain.Exact("rm -rf ~\rls\x1b[K"); got != "rm -rf ~␍ls␛[K" {
		t.Errorf("got %q", got)
	}
}

func FuzzNoControlSurvives(f *testing.F) {
	f.Add("a\x1b[2J\r\n\xc2\x1b[m\x9b")
	f.Fuzz(func(t *testing.T, in string) {
		control := func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' }
		for _, out := range []string{plain.Text(in), plain.Line(in), plain.Exact(in)} {
			if strings.ContainsFunc(out, control) || !utf8.ValidString(out) {
				t.Errorf("%q became %q", in, out)
			}
		}
		if strings.ContainsAny(plain.Line(in), "\n\t") {
			t.Errorf("%q is not one line", plain.Line(in))
		}
	})
}
