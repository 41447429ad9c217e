//go:build unix

package drop

import (
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestDropped(t *testing.T) {
	root := t.TempDir()
	for _, name := range []string{
		"a.png", "my shot.png", "it's.png", `back\ slash`, "back slash", "$(x) #1 [2].png", "100%.png", "end ",
		"9.22\u202fPM.png", "exact PM.png", "exact\u00a0PM.png", "two\u00a0PM.png", "two\u202fPM.png", "cafe\u0301/x.png", "c/a b/x.png", "c/it's.png",
	} {
		path := filepath.Join(root, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil || os.WriteFile(path, nil, 0o600) != nil {
			t.Fatal(name, err)
		}
	}
	finder := Finder{Directory: root, Home: root, Drives: root}
	for text, want := range map[string]string{
		`@/my\ shot.png `:                             "my shot.png",
		`'@/it'\''s.png'`:                             "it's.png",
		`"@/it's.png" "@/a.png"`:                      "it's.png|a.png",
		`"C:\a b\x.png" C:\it's.png`:                  "c/a b/x.png|c/it's.png",
		`& 'C:\it''s.png'`:                            "c/it's.png",
		`file://@/my%20shot.png`:                      "my shot.png",
		"file://host@/a.png\r\nfile:@/100%25.png\r\n": "a.png|100%.png",
		`@/my shot.png`:                               "my shot.png",
		`@/my shot.png @/it's.png`:                    "my shot.png|it's.png",
		`@/back\ slash`:                               `back\ slash`,
		`@/$(x)\ #1\ [2].png`:                         "$(x) #1 [2].png",
		`@/end `:                                      "end ",
		`~/a.png ./a.png`:                             "a.png|a.png",
		"@/9.22\u202fPM.png @/a.png":                  "9.22\u202fPM.png|a.png",
		`@/9.22\ PM.png`:                              "9.22\u202fPM.png",
		`@/exact PM.png`:                              "exact PM.png",

		`@/two PM.png`:     "",
		`@/a.png @/no.png`: "",
		`see @/a.png`:      "",
		"@/a.png\nand so":  "",
		`'@/a.png`:         "",
		`@/*.png`:          "",
		`a.png`:            "",
		" ":                "",
	} {
		got := strings.Join(finder.Dropped(strings.ReplaceAll(text, "@", root)), "|")
		if got = strings.ReplaceAll(got, root+"/", ""); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
	if got := finder.Dropped(root + "/caf\u00e9/x.png"); len(got) != 1 {
		t.Errorf("another Unicode form: %q", got)
	}
	if got := finder.Named(`a.png "my shot.png"`); len(got) != 2 {
		t.Errorf("bare names: %q", got)
	}
}

// Any text parses without fault, and any name survives each way of writing it.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"my shot.png", `it's "a" \ $b`, "a\u202fb%20#?", `& 'C:\a''b' "`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, name string) {
		parse(name, func(word string) (string, bool) { return word, len(word)%2 == 0 })

		path := "/a/" + name
		if strings.ContainsAny(name, "\x00\r\n") || len(name) > 255 {
			return
		}
		locate := func(word string) (string, bool) {
			if decoded, ok := FromURL(word); ok {
				word = decoded
			}
			return word, word == path || word == "/b"
		}
		for _, written := range []string{
			strings.NewReplacer(" ", `\ `, "\t", "\\\t", `'`, `\'`, `"`, `\"`, `\`, `\\`).Replace(path),
			"'" + strings.ReplaceAll(path, "'", `'\''`) + "'",
			`"` + strings.NewReplacer(`"`, `\"`, `\`, `\\`).Replace(path) + `"`,
			"file:///a/" + url.PathEscape(name),
		} {
			if got := parse(written+" /b", locate); !slices.Equal(got, []string{path, "/b"}) {
				t.Fatalf("%q gave %q", written, got)
			}
		}
	})
}
