package tools_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/staple/staple/harness/tools"
)

func TestEditsKeepHowAFileWasSaved(t *testing.T) {
	b := newBench(t)
	for before, after := range map[string]string{
		"a\nb\nc":                  "a\nB\nx\nc",
		"a\r\nb\r\nc\r\n":          "a\r\nB\r\nx\r\nc\r\n",
		"a\nb\r\nc\n":              "a\nB\r\nx\r\nc\n",
		"\uFEFFa\nb\nc\n":          "\uFEFFa\nB\nx\nc\n",
		"caf\xe9 a\nb\nc\n":        "caf\xe9 a\nB\nx\nc\n",
		utf16le("a\r\nb\r\nc\r\n"): utf16le("a\r\nB\r\nx\r\nc\r\n"),
	} {
		b.put("f", before)
		b.must(os.Chmod(b.path("f"), 0o751))
		b.run("read", input{Path: "f"})
		b.contains(b.run("edit", input{Path: "f", Old: "a\nb\nc", New: "a\nB\nx\nc"}).Diff, "--- a/f\n+++ b/f\n", "\n-b", "\n+x")
		b.equal(b.get("f"), after)
		if info, _ := os.Stat(b.path("f")); info.Mode() != 0o751 {
			t.Errorf("mode %v", info.Mode())
		}
	}
	b.put("w", "\uFEFFold\r\n")
	b.run("write", input{Path: "w", Content: "one\ntwo\n"})
	b.equal(b.get("w"), "\uFEFFone\r\ntwo\r\n")
}

func TestEditIsReplaceAllWhateverTheLineEndings(t *testing.T) {
	b := newBench(t)
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[abé\n]{1,20}`).Draw(t, "text") + "\n"
		old, replacement := rapid.StringMatching(`[aé\n]{1,2}`).Draw(t, "old"), rapid.StringMatching(`[aè\n]{0,3}`).Draw(t, "new")
		ending := strings.NewReplacer("\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending"))
		b.put("f", ending.Replace(text))
		b.run("read", input{Path: "f"})
		_, _ = b.try("edit", input{Path: "f", Old: old, New: replacement, All: true})
		if got, want := b.get("f"), ending.Replace(strings.ReplaceAll(text, old, replacement)); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestABadEditSaysWhyAndChangesNothing(t *testing.T) {
	b := newBench(t)
	const text = "func a() {\n\treturn\n}\nfunc b() {\n\treturn\n}\n"
	b.put("f", text)
	b.put("latin", "caf\xe9")
	b.put("binary", "a\x00")
	b.put("locked", "a")
	b.must(os.Chmod(b.path("locked"), 0o444))
	for why, in := range map[string]input{
		"lines 2, 5": {Path: "f", Old: "return", New: "x"},
		"line 4; mind its white space:\nfunc b() {\n\treturn": {Path: "f", Old: "func b() {\n    return", New: "x"},
		"not in the file": {Path: "f", Old: "absent", New: "x"},
		"the same":        {Path: "f", Old: "a", New: "a"},
		"old is required": {Path: "f", New: "a"},
		"does not exist":  {Path: "none", Old: "a"},
		"not in UTF-8":    {Path: "latin", Old: "caf", New: "thé"},
		"not text":        {Path: "binary", Old: "a"},
		"read-only":       {Path: "locked", Old: "a"},
		"not a regular":   {Path: ".", Old: "a"},
	} {
		b.refuses("edit", in, why)
	}
	for name, raw := range map[string]string{"edit": `{"path":"f","old":"func a"}`, "write": `{"path":"f","text":"x"}`, "read": `{"path":1}`} {
		if _, err := b.tool(name).Run(context.Background(), tools.Call{Input: []byte(raw)}); err == nil {
			t.Errorf("%s took %s", name, raw)
		}
	}
	b.equal(b.get("f"), text)
}

func TestAFileChangedSinceItWasReadMustBeReadAgain(t *testing.T) {
	b := newBench(t)
	b.run("write", input{Path: "new/f", Content: "one two"})
	b.run("edit", input{Path: "new/f", Old: "one", New: "1"})
	b.put("new/f", "1 two, says the user")
	b.restart()
	b.refuses("edit", input{Path: "new/f", Old: "two", New: "2"}, "changed on disk")
	b.refuses("write", input{Path: "new/f", Content: "x"}, "changed on disk")
	b.run("read", input{Path: "new/f"})
	b.run("edit", input{Path: "new/f", Old: "two", New: "2"})
	b.equal(b.get("new/f"), "1 2, says the user")
}
