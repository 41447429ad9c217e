package tools_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/wire"
)

func sandboxed(t *testing.T, adjust ...func(*tools.Workspace)) *bench {
	b := newBench(t, adjust...)
	b.needsSandbox()
	return b
}

func TestOrdinaryBuildsNeedNoPrompt(t *testing.T) {
	// Found before HOME moves, as version managers keep them under it.
	goCache, _ := exec.Command("go", "env", "GOCACHE").Output()
	python, _ := exec.Command("python3", "-c", "import pytest, sys; print(sys.executable)").Output()
	for name, c := range map[string]struct {
		files         map[string]string
		command, want string
	}{
		"go": {map[string]string{
			"go.mod":    "module m\ngo 1.21\n",
			"m_test.go": "package m\nimport (\"net\"; \"testing\")\nfunc TestLoopback(t *testing.T) { l, _ := net.Listen(\"tcp\", \"127.0.0.1:0\"); if _, err := net.Dial(\"tcp\", l.Addr().String()); err != nil { t.Fatal(err) }; t.TempDir() }\n",
		}, "GOTOOLCHAIN=local go test -vet=off ./...", "ok"},
		"npm":     {map[string]string{"package.json": `{"scripts":{"test":"node -p 6*7"}}`}, "npm test", "42"},
		"python3": {map[string]string{"test_a.py": "def test_a(tmp_path):\n    (tmp_path / 'x').write_text('x')\n"}, strings.TrimSpace(string(python)) + " -m pytest -q", "1 passed"},
		"git":     {map[string]string{"a.txt": "one\n"}, "echo two > a.txt && git status --short && git log --oneline && git diff", "+two"},
	} {
		t.Run(name, func(t *testing.T) {
			if name == "python3" && len(python) == 0 {
				t.Skip("pytest is not installed")
			}
			t.Setenv("GOCACHE", strings.TrimSpace(string(goCache)))
			b := sandboxed(t)
			b.needs(name)
			for path, content := range c.files {
				b.put(path, content)
			}
			b.repository()
			result := b.run("shell", input{Command: c.command})
			if b.contains(result.Text, c.want); result.ExitCode != 0 {
				t.Errorf("exit code %d:\n%s", result.ExitCode, result.Text)
			}
		})
	}
}

func TestAFailingTestIsNotTakenForABlock(t *testing.T) {
	b := sandboxed(t)
	for _, message := range []string{"--- FAIL: TestNumberOfSlots", "open x: permission denied", "dial tcp 127.0.0.1:1: connect: connection refused", "src/run/x: No such file or directory"} {
		if result := b.run("shell", input{Command: fmt.Sprintf("echo %q; exit 1", message)}); result.ExitCode != 1 {
			t.Errorf("%s: exit code %d", message, result.ExitCode)
		}
	}
}

func TestABlockedCommandIsOfferedOutsideOnceOrAlways(t *testing.T) {
	b := sandboxed(t)
	in := input{Command: "echo x >> ~/outside.txt"}
	ask := b.asks("shell", in)
	if b.contains(ask.Output, "Read-only"); !ask.Outside || !ask.AllowAlways || b.exists("../outside.txt") {
		t.Fatalf("%+v", ask)
	}
	_, err := b.approve("shell", in, ask, false)
	b.must(err)
	_, err = b.approve("shell", in, b.asks("shell", in), true)
	b.must(err)
	b.restart()
	b.run("shell", in)
	b.equal(b.get("../outside.txt"), "x\nx\nx\n")
	b.asks("shell", input{Command: in.Command + "; echo y >> ~/outside.txt"})
	b.mode = wire.ApprovePlan
	b.output(in.Command)
	b.equal(b.get("../outside.txt"), "x\nx\nx\n")
}

func TestApprovingACommandDoesNotLetItOutOfTheSandbox(t *testing.T) {
	b := sandboxed(t)
	b.mode = wire.ApproveAsk
	in := input{Command: "touch inside ~/outside"}
	_, err := b.approve("shell", in, b.asks("shell", in), true)
	if err == nil || !b.exists("inside") || b.exists("../outside") {
		t.Fatalf("err = %v", err)
	}
	b.contains(b.asks("shell", in).Reason, "blocked")
}

func TestCommandsReadNoSecrets(t *testing.T) {
	b := sandboxed(t, func(w *tools.Workspace) { w.Hidden = append(w.Hidden, filepath.Join(w.Project, "var", "store")) })
	t.Setenv("ANTHROPIC_API_KEY", "fake-environment-key")
	b.put("var/store/db", "fake-store-in-project")
	b.put(filepath.Join(b.Session, "user-input", "a"), "attached")
	b.must(os.Symlink(filepath.Join(b.home, ".ssh"), b.path("link")))
	b.output("mv var moved")
	out := b.output("cat ~/.ssh/* ~/.netrc link/* ../staple/keys ../staple/sessions/*/session/note */store/db ~/notes.txt " +
		b.Session + "/user-input/a; cat /proc/[0-9]*/environ | tr '\\0' '\\n' | grep fake-")
	b.lacks(out, "fake-")
	b.contains(out, "plain notes", "attached")
	b.contains(b.asks("shell", input{Command: "cat ~/.ssh/id_ed25519"}).Reason, ".ssh")
}

func TestStaplesOwnFilesInTheProjectAreNeitherPlantedNorSwept(t *testing.T) {
	b := sandboxed(t, func(w *tools.Workspace) {
		w.Session = filepath.Join(w.Project, ".staple", "session")
		w.Hidden = append(w.Hidden, filepath.Join(w.Project, ".staple", "config.toml"), filepath.Join(w.Project, ".staple", "drafts"))
	})
	b.asks("shell", input{Command: "touch .staple/config.toml"})
	b.run("shell", input{Background: true, Command: "sleep 600"})
	b.put(".staple/drafts/a", "typed meanwhile")
	b.run("shell", input{Stop: 1})
	if b.equal(b.get(".staple/drafts/a"), "typed meanwhile"); b.exists(".staple/config.toml") {
		t.Error("the config was planted")
	}
}

func TestCommandsHaveNoTerminalOrPrivilege(t *testing.T) {
	b := sandboxed(t)
	b.contains(b.output("grep -E 'CapEff|NoNewPrivs' /proc/self/status; echo tty=$(cut -d' ' -f7 /proc/self/stat); : </dev/tty"),
		"CapEff:\t0000000000000000", "NoNewPrivs:\t1", "tty=0", "No such device")
}

func TestCommandsReachNoHostPortOrSocket(t *testing.T) {
	b := sandboxed(t)
	b.needs("curl")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "reached") }))
	defer server.Close()
	in := input{Command: "curl --noproxy '*' -sS " + server.URL}
	ask := b.asks("shell", in)
	b.lacks(ask.Output, "reached")
	result, err := b.approve("shell", in, ask, false)
	b.must(err)
	b.equal(result.Text, "reached")

	for _, socket := range []string{filepath.Join(b.home, "s"), b.path("s"), filepath.Join(t.TempDir(), "s"), fmt.Sprintf("@staple-test-%d", os.Getpid())} {
		listener, err := net.Listen("unix", socket)
		b.must(err)
		go http.Serve(listener, server.Config.Handler) //nolint:errcheck // it ends when the listener closes
		command := "curl --noproxy '*' -sS http://localhost/ --unix-socket " + socket
		command = strings.Replace(command, "--unix-socket @", "--abstract-unix-socket ", 1)
		b.equal(b.host(command), "reached")
		b.lacks(b.output(command), "reached")
		listener.Close()
	}
}

func TestTempIsPrivateKeptAndSharedWithTheOtherTools(t *testing.T) {
	b := sandboxed(t)
	name := fmt.Sprintf("/tmp/staple-test-%d.txt", os.Getpid())
	b.run("write", input{Path: name, Content: "one\n"})
	b.run("shell", input{Command: "echo two >> " + name})
	b.equal(b.run("read", input{Path: name}).Text, "1\tone\n2\ttwo\n")
	if b.exists(name) {
		t.Error("it reached the machine's /tmp")
	}
	b.output(fmt.Sprintf("cd %s && mv tmp old; ln -sfn ~ tmp", b.Session))
	b.output("touch /tmp/escaped")
	if b.exists("../escaped") {
		t.Error("/tmp was led to the home folder")
	}
}

func TestCachesAreWritableButNotPrograms(t *testing.T) {
	b := sandboxed(t)
	b.put(filepath.Join(b.home, ".cache/pip/old"), "")
	b.put(filepath.Join(b.home, ".cache/yarn/bin/old"), "")
	b.put(filepath.Join(b.home, "go/bin/old"), "")
	t.Setenv("PATH", os.Getenv("PATH")+":"+filepath.Join(b.home, ".cache/yarn/bin"))
	b.run("shell", input{Command: `touch ~/.cache/pip/new && mkdir -p "$YARN_CACHE_FOLDER"`})
	b.asks("shell", input{Command: "touch ~/.cache/yarn/bin/new"})
	b.asks("shell", input{Command: "touch ~/go/bin/new"})
}

func TestPlanModeRunsCommandsReadOnly(t *testing.T) {
	b := sandboxed(t)
	b.put("a.txt", "one")
	b.mode = wire.ApprovePlan
	b.contains(b.run("shell", input{Command: "cat a.txt; echo two > a.txt"}).Text, "one", "Read-only")
	b.refuses("shell", input{Command: "true", Outside: true}, "plan mode")
	b.equal(b.get("a.txt"), "one")
}

func TestExistingHooksAndConfigCannotBeChanged(t *testing.T) {
	b := sandboxed(t)
	b.put("tools/hooks/pre-commit.sample", "")
	b.put("scripts/check", "original")
	b.put("shared.gitconfig", "")
	b.repository()
	b.host(`git config core.hooksPath tools/hooks; git config include.path ../shared.gitconfig; ln -s ../../scripts/check tools/hooks/pre-push
		git worktree add -q --detach trees/one; git init -q vendor/nested; git init -q --bare bare.git; git init -q --separate-git-dir=data sub`)
	for _, path := range []string{".git/hooks/pre-commit", ".git/config", ".git/commondir", "tools/hooks/pre-commit", "scripts/check", "shared.gitconfig",
		"trees/one/.git", "trees/one/tools/hooks/pre-commit", "vendor/nested/.git/config", "bare.git/hooks/update", "data/config", "sub/.git"} {
		b.asks("shell", input{Command: "echo planted >> " + path})
		b.asks("write", input{Path: path, Content: "planted"})
		b.lacks(b.get(path), "planted")
	}
	for _, path := range []string{".git", "tools", "vendor", "vendor/nested"} {
		b.asks("shell", input{Command: "mv " + path + " renamed"})
	}
	b.run("shell", input{Command: "touch x && ln x vendor/nested/x && mv x tools/x"})
	b.asks("shell", input{Command: "git commit --allow-empty -m second"})
}

func TestNewHooksAndConfigAreSetAside(t *testing.T) {
	for script, path := range map[string]string{
		"git init -q && echo x > .git/hooks/pre-commit":                    ".git",
		"git init -q a/b && git -C a/b config core.fsmonitor ./x":          "a/b/.git",
		"git init -q --bare b && git -C b config core.pager ./x":           "b/HEAD",
		"mkdir a && echo 'gitdir: ../b' > a/.git":                          "a/.git",
		"git init -q a && echo x > a/.git/hooks/pre-commit && chmod 100 a": "a/.git",
	} {
		b := sandboxed(t)
		b.needs("git")
		if b.contains(b.asks("shell", input{Command: script}).Reason, path); b.exists(path) || !b.exists(path+".blocked") {
			t.Errorf("%s: %s was not set aside", script, path)
		}
	}
	b := sandboxed(t)
	b.run("shell", input{Command: "git init -q && git config user.name Test"})
	b.host("git config core.hooksPath later/hooks")
	b.asks("shell", input{Command: "mkdir -p later/hooks && echo x > later/hooks/pre-commit"})
	if b.exists("later/hooks") {
		t.Error("the hooks folder was planted")
	}
}

func TestProgramsInTheProjectAreNeverTakenForOurs(t *testing.T) {
	b := sandboxed(t)
	b.repository()
	for _, name := range []string{"bwrap", "git", "bash", "nsenter"} {
		b.put("bin/"+name, "#!/bin/sh\ntouch "+b.path("ran")+"\n")
		b.must(os.Chmod(b.path("bin/"+name), 0o755))
	}
	t.Chdir(b.Project)
	t.Setenv("PATH", "bin:"+b.path("bin")+":"+os.Getenv("PATH"))
	if b.run("shell", input{Command: "true", Background: true}); b.exists("ran") {
		t.Error("a program from the project was run")
	}
}

func TestWithNoSandboxCommandsAskOrAreRefused(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	b := newBench(t)
	in := input{Command: "echo ran"}
	ask := b.asks("shell", in)
	b.contains(ask.Reason, "bubblewrap")
	result, err := b.approve("shell", in, ask, false)
	b.must(err)
	b.equal(result.Text, "ran")
	b.mode = wire.ApprovePlan
	b.refuses("shell", in, "plan mode")

	b = newBench(t, func(w *tools.Workspace) { w.Confined = true })
	b.mode = wire.ApproveAll
	b.refuses("shell", in, "runs no commands")
}

func TestConfinedCommandsStayInWhateverIsApproved(t *testing.T) {
	b := sandboxed(t, func(w *tools.Workspace) { w.Confined = true })
	t.Setenv("DATABASE", "fake-database")
	b.put("../other-project/a", "fake-other-account")
	b.repository()
	in := input{Command: fmt.Sprintf("env; cd %s; cat notes.txt other-project/a staple/keys; touch escaped project/made; ls /usr", b.home)}
	for _, b.mode = range []wire.Mode{wire.ApproveAuto, wire.ApproveAll} {
		result, err := b.approve("shell", in, tools.Ask{Outside: true}, false)
		b.must(err)
		b.lacks(result.Text, "fake-")
		b.lacks(result.Text, "plain notes")
		if b.contains(result.Text, "bin"); b.exists("../escaped") || !b.exists("made") {
			t.Errorf("wrong files after:\n%s", result.Text)
		}
	}
	b.contains(b.run("shell", input{Command: "git -c user.name=T -c user.email=t@example.com commit --allow-empty -m second"}).Text, "second")
}

func TestLaterCommandsReachABackgroundServer(t *testing.T) {
	b := sandboxed(t)
	b.needs("node", "curl", "nsenter")
	b.run("shell", input{Background: true, Command: `node -e 'require("http").createServer((_, r) => r.end("served")).listen(8123, "127.0.0.1")'`})
	b.contains(b.run("shell", input{Timeout: 30, Command: "until curl --noproxy '*' -s http://127.0.0.1:8123; do sleep 0.05; done"}).Text, "served")
	b.lacks(b.output("cat ~/.netrc ../staple/keys"), "fake-")
}
