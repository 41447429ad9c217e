package tools_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/staple/staple/harness/tools"
)

func TestSearch(t *testing.T) {
	b := newBench(t)
	for name, content := range map[string]string{
		".gitignore": "build/\n", "b.go": "one\r\nfunc Two()\r\n", "a/z.ts": "func Two\n", "build/out.go": "func Two\n",
		"blob": "\x00func Two", ".git/HEAD": "func Two", "min.js": strings.Repeat("é", 5000) + "needle" + strings.Repeat("é", 5000),
	} {
		b.put(name, content)
	}
	for in, want := range map[input]string{
		{Pattern: `func \w+`}:                "a/z.ts\n1:func Two\nb.go\n2:func Two()\n",
		{Pattern: `(?i)two\(\)$`}:            "b.go\n2:func Two()\n",
		{Pattern: "Two", Glob: "*.{ts,tsx}"}: "a/z.ts\n1:func Two\n",
		{Pattern: "Two", Glob: "!a/**"}:      "b.go\n2:func Two()\n",
		{Pattern: "Two", Path: "build"}:      "build/out.go\n1:func Two\n",
		{Pattern: "one", Path: "b.go"}:       "b.go\n1:one\n",
		{}:                                   ".gitignore\na/z.ts\nb.go\nblob\nmin.js\n",
		{Glob: "**/*.go"}:                    "b.go\n",
		{Pattern: "needle"}:                  "min.js\n1:…" + strings.Repeat("é", 40) + "needle" + strings.Repeat("é", 77) + "…\n",
	} {
		b.equal(b.run("search", in).Text, want)
	}
	b.contains(b.run("search", input{Pattern: "absent"}).Text, "Nothing matches")
	b.refuses("search", input{Pattern: "Two("}, "backslash")
	b.refuses("search", input{Pattern: `one\nfunc`}, "within one line")
	b.refuses("search", input{Glob: "{a"}, "glob")
	b.refuses("search", input{Path: "none"}, "does not exist")
}

func TestALongResultIsItsSortedStart(t *testing.T) {
	b := newBench(t)
	want := ""
	for i := range 600 {
		name := fmt.Sprintf("%02d/%03d", i/10, i)
		if b.put(name, "hit\nhit\n"); i < 100 {
			want += name + "\n1:hit\n2:hit\n"
		}
	}
	got, note, _ := strings.Cut(b.run("search", input{Pattern: "hit"}).Text, "[")
	b.equal(got, want)
	b.contains(note, "first 200", "10/100")
}

func TestSearchSkipsWhatIsHiddenAndFollowsNoLink(t *testing.T) {
	b := newBench(t, func(w *tools.Workspace) { w.Project = os.Getenv("HOME") })
	elsewhere := t.TempDir()
	b.put(filepath.Join(elsewhere, "a"), "fake-elsewhere")
	b.must(os.Symlink(elsewhere, b.path("folder")))
	b.must(os.Symlink(".netrc", b.path("file")))
	b.equal(b.run("search", input{Pattern: "fake-|plain"}).Text, "notes.txt\n1:plain notes\n")
	b.asks("search", input{Pattern: "fake-", Path: "folder"})
	b.asks("search", input{Pattern: "fake-", Path: ".ssh"})
}
