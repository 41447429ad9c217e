//go:build unix

package undo_test

import (
	"context"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/staple/staple/harness/undo"
	"github.com/staple/staple/wire"
)

type project struct {
	testing.TB
	root, dir string
	log       *undo.Log
}

func newProject(t testing.TB, setup string) *project {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CONFIG_HOME", "")
	if _, err := exec.LookPath("git"); err != nil && strings.Contains(setup, "git ") {
		t.Skip("git is not installed")
	}
	p := &project{TB: t, root: t.TempDir(), dir: filepath.Join(t.TempDir(), "undo")}
	p.sh(setup)
	p.log = undo.Open(p.root, p.dir)
	return p
}

const commit = "; git init -q; git add -A; git -c gc.auto=0 -c user.name=T -c user.email=t@example.com commit -qm all"

func (p *project) sh(script string) string {
	p.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = p.root
	out, err := cmd.CombinedOutput()
	if err != nil {
		p.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (p *project) tool(turn, script string, paths ...string) {
	p.Helper()
	for i, path := range paths {
		paths[i] = filepath.Join(p.root, path)
	}
	if err := p.log.Track(context.Background(), turn, func() { p.sh(script) }, paths...); err != nil {
		p.Fatal(err)
	}
}

// revert works through a new Log, as after a restart.
func (p *project) revert(turns ...string) wire.Changes {
	p.Helper()
	changes, err := undo.Open(p.root, p.dir).Revert(context.Background(), turns)
	if err != nil {
		p.Fatal(err)
	}
	return changes
}

// state is the mode and bytes of everything in the project.
func (p *project) state() map[string]string {
	state := map[string]string{}
	_ = filepath.WalkDir(p.root, func(path string, entry fs.DirEntry, _ error) error {
		info, _ := entry.Info()
		content, err := os.Readlink(path)
		if err != nil {
			data, _ := os.ReadFile(path)
			content = string(data)
		}
		state[path[len(p.root):]] = fmt.Sprint(info.Mode(), " ", content)
		return nil
	})
	return state
}

func (p *project) stored() (size int64) {
	entries, _ := os.ReadDir(p.dir)
	for _, entry := range entries {
		info, _ := entry.Info()
		size += info.Size()
	}
	return size
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestRevertRestoresBytesModesLinksAndFolders(t *testing.T) {
	const files = `printf 'a\r\nb\r\n' > crlf; printf '\0\377' > binary; echo x > run; chmod 751 run; ln -s run link; : > empty
		mkdir -p d/e hollow; echo f > d/e/f; chmod 710 d; echo x > 'odd
name'; echo y > swap; mkdir dir; echo z > dir/z; printf '.env\n' > .gitignore; echo KEY=1 > .env`
	for _, setup := range []string{files, files + commit, files + "; echo '* text=auto' > .gitattributes" + commit} {
		p := newProject(t, setup)
		before := p.state()
		p.tool("t1", `echo c >> crlf; echo > binary; chmod 600 run; ln -sf crlf link; rm -r d hollow empty odd* .env; mkdir -p new/deep; echo n > new/deep/n
			rm swap; mkdir swap; echo in > swap/in; rm -r dir; ln -s new dir; chmod 555 new/deep`)
		equal(t, p.log.Turns(), []string{"t1"})
		equal(t, p.revert("t1").Kept, nil)
		equal(t, p.state(), before) // which includes all of .git
		equal(t, p.log.Turns(), nil)
	}
}

func TestTheUsersEditsAreKept(t *testing.T) {
	p := newProject(t, "seq 20 > a; seq 3 > b; echo c > c")
	edit := func(file, from, to string) string {
		return fmt.Sprintf("sed 's/^%s$/%s/' %s > .t; mv .t %[3]s;", from, to, file)
	}
	p.log.Prepare(context.Background())
	p.sh(edit("a", "1", "user-while-it-thinks"))
	p.tool("t", edit("a", "5", "tool")+edit("b", "2", "tool")+"echo new > made; echo new > adopted")
	p.sh(edit("a", "6", "user-between") + "echo user > c")
	p.tool("t", edit("a", "15", "tool"), "a")
	p.sh(edit("a", "20", "user-later") + edit("b", "tool", "user") + "chmod 700 a; echo user >> adopted")

	changes, err := p.log.Changes(context.Background(), []string{"t"})
	equal(t, err, nil)
	equal(t, changes.Files, []string{"a", "adopted", "b", "made"})
	if strings.Contains(changes.Diff, "+user") || !strings.Contains(changes.Diff, "-15\n+tool") {
		t.Errorf("diff:\n%s", changes.Diff)
	}
	undone := p.revert("t")
	equal(t, undone.Files, []string{"a", "made"})
	equal(t, undone.Kept, []string{"adopted", "b"})
	equal(t, p.sh("echo $(cat a b c); ls; test -x a"),
		"user-while-it-thinks 2 3 4 5 user-between 7 8 9 10 11 12 13 14 15 16 17 18 19 user-later 1 user 3 user\na\nadopted\nb\nc\n")
}

func TestTheUsersEditsAreKeptWhenScansAreSkipped(t *testing.T) {
	p := newProject(t, "mkdir -p d/e hollow; echo a > a; echo f > d/e/f")
	p.log.WatchAlways()
	for _, edit := range []string{"", "echo user >> d/e/f", "chmod 700 a", "echo user > hollow/new", "mv d moved", "echo user >> moved/e/f",
		"mkdir -p x/y", "echo user > x/y/z", "rm -r x; mkdir -p x/y", "echo user > x/y/z", "rm x/y/z"} {
		p.log.Prepare(context.Background())
		p.sh(edit)
		want := p.state()
		p.tool("t", "echo tool >> a; mkdir made")
		p.sh("echo user > made/mine")
		p.tool("t", "echo tool >> a")
		equal(t, p.revert("t").Files, []string{"a"})
		p.sh("rm made/mine; rmdir made")
		equal(t, p.state(), want)
	}
}

func TestRandomTurnsAreUndoneOneByOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	name := func() string { return []string{"a", "b", "a/a", "a/b", "b/a", "a/a/a"}[random.IntN(6)] }
	for range 8 {
		p := newProject(t, "mkdir a; seq 5 > a/b; seq 9 > b")
		var states []map[string]string
		for turn := range 5 {
			states = append(states, p.state())
			for range 2 {
				script := ""
				for range 4 {
					script += strings.NewReplacer("X", name(), "Y", name(), "N", fmt.Sprint(random.IntN(9))).Replace([]string{
						"echo N >> X", "seq N > X", "rm -rf X", "mkdir -p X", "mv X Y", "chmod 750 X", "ln -sn N Y",
					}[random.IntN(7)]) + " || :; "
				}
				p.tool(fmt.Sprint(turn), script)
			}
		}
		for turn, want := range slices.Backward(states) {
			equal(t, p.revert(fmt.Sprint(turn)).Kept, nil)
			equal(t, p.state(), want)
		}
	}
}

func TestWhatWasNeverSavedIsNeverDeleted(t *testing.T) {
	p := newProject(t, `printf 'data/\n*.log\n' > .gitignore; mkdir data src; echo 1 > data/one; echo 2 > data/two; echo l > a.log; echo s > src/s
		touch -t 202001010000 data/two; dd if=/dev/null of=huge bs=1000000 seek=40 2>/dev/null`)
	err := p.log.Track(context.Background(), "t", func() { p.sh("echo src/ > .gitignore; echo changed > src/s; mv data/two two; mv huge moved") })
	if err == nil || !strings.Contains(err.Error(), "huge") {
		t.Errorf("err = %v", err)
	}
	equal(t, p.revert("t").Kept, []string{"huge", "moved", "two"})
	equal(t, p.sh("cat .gitignore data/one two a.log src/s; ls moved"), "data/\n*.log\n1\n2\nl\ns\nmoved\n")
	if size := p.stored(); size > 100_000 {
		t.Errorf("%d bytes stored", size)
	}
}

func TestNamedPathsAreUndoneEvenIfIgnoredOrAtHome(t *testing.T) {
	p := newProject(t, "echo build > .gitignore; mkdir build; echo old > build/a")
	t.Setenv("HOME", p.root)
	before := p.state()
	p.tool("t", "echo new > build/a", "build/a")
	p.tool("t", "mkdir -p x/y; echo new > x/y/z", "x/y/z")
	ran := false
	if err := p.log.Track(context.Background(), "t", func() { ran = true }); !ran || err == nil || !strings.Contains(err.Error(), "home folder") {
		t.Errorf("ran = %v, err = %v", ran, err)
	}
	equal(t, p.revert("t").Files, []string{"build/a", "x/y/z"})
	equal(t, p.state(), before)
}

func TestStaplesOwnFoldersAreNotRecorded(t *testing.T) {
	p := newProject(t, "mkdir store; echo 1 > store/db")
	p.dir = filepath.Join(p.root, "undo")
	p.log = undo.Open(p.root, p.dir, filepath.Join(p.root, "store"))
	p.tool("t", "echo 2 > store/db")
	equal(t, p.log.Turns(), nil)
}

func TestCommittedFilesAreNotCopiedAndNothingConfiguredRuns(t *testing.T) {
	p := newProject(t, `mkdir sub; seq 200000 > sub/big; seq 100000 > sub/touched; echo secret > sub/x.rot; echo '*.rot filter=rot' > .gitattributes
		git init -q; git config filter.rot.clean 'tr a-z n-za-m'; sleep 0.05`+commit+`
		touch sub/touched; for key in core.fsmonitor filter.rot.clean filter.rot.smudge core.pager; do git config $key "touch $PWD/ran"; done`)
	top := p.root
	p.root = filepath.Join(top, "sub")
	p.log = undo.Open(p.root, p.dir)
	before := p.state()
	p.log.Prepare(context.Background())
	if size := p.stored(); size > 10_000 {
		t.Errorf("%d bytes stored for a clean repository", size)
	}
	p.tool("t", "rm big touched x.rot")
	p.sh("rm -rf ../.git")
	p.revert("t")
	equal(t, p.state(), before)
	if _, err := os.Stat(filepath.Join(top, "ran")); err == nil {
		t.Error("a configured program ran")
	}
}

func TestWithoutGitTheRepositorySuppliesNothing(t *testing.T) {
	p := newProject(t, "seq 20000 > big; sleep 0.05"+commit)
	p.log.WithoutGit = true
	p.log.Prepare(context.Background())
	before := p.sh("cat big; rm -rf .git")
	p.tool("t", "rm big")
	p.revert("t")
	equal(t, p.sh("cat big"), before)
}

func TestRevertDoesNotFollowALinkOutOfTheProject(t *testing.T) {
	p := newProject(t, "mkdir d; echo old > d/f")
	outside := t.TempDir()
	p.tool("t", "echo new > d/f")
	p.sh(fmt.Sprintf("mv d/f %s; rmdir d; ln -s %[1]s d", outside))
	equal(t, p.revert("t").Kept, []string{"d/f"})
	equal(t, p.sh("cat d/f"), "new\n")
}

func TestAKilledRunIsRecovered(t *testing.T) {
	if root := os.Getenv("UNDO_TEST_ROOT"); root != "" {
		p := &project{TB: t, root: root, log: undo.Open(root, os.Getenv("UNDO_TEST_DIR"))}
		p.tool("t", "echo tool > a; rm b; echo new > c; kill -9 $PPID")
	}
	p := newProject(t, "echo a > a; echo b > b; echo u > u")
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), "UNDO_TEST_ROOT="+p.root, "UNDO_TEST_DIR="+p.dir)
	if err := child.Run(); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Fatalf("err = %v", err)
	}
	time.Sleep(300 * time.Millisecond) // past the last heartbeat
	p.sh("echo user > u; printf 'torn record' >> " + filepath.Join(p.dir, "steps"))
	p.log.Prepare(context.Background())
	equal(t, p.log.Turns(), []string{"t"})
	p.revert("t")
	equal(t, p.sh("cat *"), "a\nb\nuser\n")
}

func TestAStoppedRunIsRecorded(t *testing.T) {
	p := newProject(t, "echo a > a")
	ctx, cancel := context.WithCancel(context.Background())
	equal(t, p.log.Track(ctx, "t", func() { p.sh("echo b > a"); cancel() }), nil)
	equal(t, p.revert("t").Files, []string{"a"})
}

func TestRunIsCalledWhenNothingCanBeRecorded(t *testing.T) {
	p := newProject(t, "touch file")
	ran := false
	if err := undo.Open(p.root, filepath.Join(p.root, "file", "undo")).Track(context.Background(), "t", func() { ran = true }); err == nil || !ran {
		t.Errorf("ran = %v, err = %v", ran, err)
	}
}
