package highlight

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestLanguagesByNameAndByFile(t *testing.T) {
	for _, c := range []struct {
		language, code string
		want           Token
	}{
		{"go", "func main() {}", Token{"func", Keyword}},
		{"Go", "s := `raw`", Token{"raw", String}},
		{"main.GO", "// note", Token{"// note", Comment}},
		{"typescript", "let n = 42;", Token{"42", Number}},
		{"py", "def f(): pass", Token{"f", Name}},
		{"sh", "if true; then :; fi", Token{"if", Keyword}},
		{"rust", "fn f() {}", Token{"fn", Keyword}},
		{"json", `{"a": 1}`, Token{"1", Number}},
		{"yaml", "a: 1", Token{"1", Number}},
		{"Dockerfile", "FROM scratch", Token{"FROM", Keyword}},
		{"html", "<script>var a</script>", Token{"var", Keyword}},
		{"README.md", "# Title", Token{"# Title", Name}},
	} {
		if got := Lines(c.language, c.code); len(got) == 0 || !slices.Contains(got[0], c.want) {
			t.Errorf("%s: %v lacks %v", c.language, got, c.want)
		}
	}
	if got := Lines("no such language", "x"); got != nil {
		t.Errorf("an unknown language gave %v", got)
	}
}

func TestChangedLineKeepsItsText(t *testing.T) {
	got := Match("var b = 1", Lines("go", "var a"), 0)
	if want := []Token{{"var", Keyword}, {" ", Plain}, {"b = 1", Plain}}; !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

// Each of these packages costs milliseconds before main.
func TestSlowPackagesStayOutOfTheBuild(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "github.com/staple/staple/...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for _, slow := range []string{"/glamour", "chroma/v3/styles"} {
		if strings.Contains(string(out), slow) {
			t.Errorf("%s is in the build", slow)
		}
	}
}
