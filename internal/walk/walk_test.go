package walk

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/git-pkgs/gitignore"
	"github.com/google/go-cmp/cmp"
)

func put(t *testing.T, root, name, content string) {
	path := filepath.Join(root, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
		t.Fatal(err)
	}
}

func files(t *testing.T, root string) []string {
	var mu sync.Mutex
	var found []string
	if err := Files(context.Background(), root, func(path string) {
		mu.Lock()
		defer mu.Unlock()
		found = append(found, path)
	}); err != nil {
		t.Fatal(err)
	}
	slices.Sort(found)
	return found
}

func TestFilesAgreeWithGit(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	put(t, os.Getenv("HOME"), ".config/git/ignore", "x.o\n")
	root := t.TempDir()
	git := func(dir string, args ...string) []string {
		out, err := exec.Command("git", append([]string{"-C", filepath.Join(root, dir)}, args...)...).Output()
		if err != nil {
			t.Fatal(err)
		}
		return slices.Sorted(strings.FieldsFuncSeq(string(out), func(r rune) bool { return r == 0 }))
	}
	git("", "init", "-q")
	for _, dir := range []string{"", "a", "b", "a/a", "a/b", "b/a/b"} {
		for _, name := range []string{"x.o", "x.go", "y.go", "#x", "s p"} {
			put(t, root, filepath.Join(dir, name), "")
		}
	}
	patterns := []string{"*.o", "*.go", "x.*", "a", "b/", "/a", "/*", "*", "*/", "a/b", "a/**", "**/b", "a/**/x.go", "[xy].go", "?.o",
		`\#x`, "#x", "s p ", "/x.go", "a/*", "**/a/y.go", ""}
	random := rand.New(rand.NewPCG(3, 4))
	for range 150 {
		rules := map[string]string{}
		for _, name := range []string{".gitignore", "a/.gitignore", ".git/info/exclude"} {
			rules[name] = []string{"", "\uFEFF"}[random.IntN(2)]
			for range random.IntN(4) {
				rules[name] += []string{"", "!"}[random.IntN(2)] + patterns[random.IntN(len(patterns))] + []string{"\n", "\r\n"}[random.IntN(2)]
			}
			put(t, root, name, rules[name])
		}
		for _, dir := range []string{"", "a"} {
			want := git(dir, "ls-files", "-z", "--others", "--exclude-standard")
			if len(want) == 0 {
				continue // the folder itself may be ignored, which a walk of it overrides
			}
			if diff := cmp.Diff(want, files(t, filepath.Join(root, dir))); diff != "" {
				t.Fatalf("in %q with %q (-git +ours):\n%s", dir, rules, diff)
			}
		}
	}
}

func TestLinksAreListedAndNotFollowed(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	put(t, outside, "rules", "*")
	put(t, root, "a", "")
	if err := errors.Join(os.Symlink(outside, filepath.Join(root, "link")), os.Symlink(filepath.Join(outside, "rules"), filepath.Join(root, ".gitignore"))); err != nil {
		t.Skip(err)
	}
	if got := files(t, root); !slices.Equal(got, []string{".gitignore", "a", "link"}) {
		t.Error(got)
	}
}

func TestAMissingRootOrACancelledWalkIsAnError(t *testing.T) {
	if err := Files(context.Background(), filepath.Join(t.TempDir(), "none"), nil); !errors.Is(err, os.ErrNotExist) {
		t.Error(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	if err := Files(ctx, t.TempDir(), nil); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

// FuzzRules holds the literal shortcuts to the glob that they stand before.
func FuzzRules(f *testing.F) {
	f.Add("*.py[cod]", "a.pyc")
	f.Add(`a\ `, "a ")
	f.Add("/**/x", "x")
	f.Fuzz(func(t *testing.T, line, name string) {
		if name == "" || strings.Contains(name, "/") || strings.ContainsAny(line, "\r\n\uFEFF") {
			return
		}
		plain := gitignore.New("")
		plain.AddPatterns([]byte(line), "")
		r := (*rules)(nil).with(io.NopCloser(strings.NewReader(line)), "", "")
		if got, want := r.match(&Dir{}, name, false), plain.MatchPath(name, false); got != want {
			t.Errorf("%q against %q = %v", line, name, got)
		}
	})
}
