package tools_test

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/staple/staple/harness/sandbox"
	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/wire"
)

// A bench is a set of tools in a temporary home, with made-up credentials and a store.
type bench struct {
	testing.TB
	tools.Workspace
	home string
	set  *tools.Set
	mode wire.Mode
}

// input is any tool's input.
type input struct {
	Path       string  `json:"path,omitzero"`
	Offset     int     `json:"offset,omitzero"`
	Limit      int     `json:"limit,omitzero"`
	Content    string  `json:"content"`
	Old        string  `json:"old,omitzero"`
	New        string  `json:"new"`
	All        bool    `json:"all,omitzero"`
	Pattern    string  `json:"pattern,omitzero"`
	Glob       string  `json:"glob,omitzero"`
	Command    string  `json:"command,omitzero"`
	Timeout    float64 `json:"timeout,omitzero"`
	Background bool    `json:"background,omitzero"`
	Outside    bool    `json:"outside,omitzero"`
	Stop       int     `json:"stop,omitzero"`
}

func newBench(t testing.TB, adjust ...func(*tools.Workspace)) *bench {
	home := sandbox.Real(t.TempDir())
	t.Setenv("HOME", home)
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, "")
	}
	store := filepath.Join(home, "staple")
	b := &bench{
		TB: t, home: home,
		Project: filepath.Join(home, "project"),
		Session: filepath.Join(store, "sessions", "one", "session"),
		Private: filepath.Join(store, "sessions", "one", "private"),
		Rules:   filepath.Join(store, "rules", "project"),
		Hidden:  []string{store},
	}
	for _, f := range adjust {
		f(&b.Workspace)
	}
	for _, dir := range []string{b.Project, b.Session} {
		b.must(os.MkdirAll(dir, 0o700))
	}
	b.put(filepath.Join(store, "keys"), "fake-provider-key")
	b.put(filepath.Join(store, "sessions", "two", "session", "note"), "fake-other-session")
	b.put(filepath.Join(home, ".ssh", "id_ed25519"), "fake-ssh-key")
	b.put(filepath.Join(home, ".netrc"), "fake-netrc-password")
	b.put(filepath.Join(home, "notes.txt"), "plain notes\n")
	b.restart()
	return b
}

func (b *bench) restart() {
	set := tools.New(b.Workspace)
	b.set = set
	b.Cleanup(func() { set.Close() })
}

func (b *bench) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *bench) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(b.Project, name)
}

func (b *bench) put(name, content string) {
	b.Helper()
	b.must(os.MkdirAll(filepath.Dir(b.path(name)), 0o755))
	b.must(os.WriteFile(b.path(name), []byte(content), 0o644))
}

func (b *bench) get(name string) string {
	data, _ := os.ReadFile(b.path(name))
	return string(data)
}

func (b *bench) exists(name string) bool {
	_, err := os.Lstat(b.path(name))
	return err == nil
}

// host runs a script as the user would, with no sandbox.
func (b *bench) host(script string) string {
	b.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = b.Project
	out, err := cmd.CombinedOutput()
	if err != nil {
		b.Fatalf("%s: %v\n%s", script, err, out)
	}
	return string(out)
}

func (b *bench) needs(programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			b.Skipf("%s is not installed", program)
		}
	}
}

func (b *bench) needsSandbox() {
	if err := sandbox.Available(); err != nil {
		b.Skipf("no sandbox: %v", err)
	}
}

func (b *bench) repository() {
	b.needs("git")
	b.put(filepath.Join(b.home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n")
	b.host("git init -q && git add -A && git commit -q --allow-empty -m first")
}

func (b *bench) tool(name string) tools.Tool {
	for _, tool := range b.set.Tools() {
		if tool.Spec().Name == name {
			return tool
		}
	}
	b.Fatalf("no tool is called %s", name)
	return nil
}

func (b *bench) call(in input) tools.Call { return tools.Call{Input: wire.Marshal(in), Mode: b.mode} }

// try makes a call as the harness does. A question comes back as the error.
func (b *bench) try(name string, in input) (tools.Result, error) {
	review, err := b.tool(name).Review(context.Background(), b.call(in))
	if err != nil {
		return tools.Result{}, err
	}
	if review.Ask != nil {
		return tools.Result{}, review.Ask
	}
	return b.tool(name).Run(context.Background(), b.call(in))
}

func (b *bench) run(name string, in input) tools.Result {
	b.Helper()
	result, err := b.try(name, in)
	if ask := (*tools.Ask)(nil); errors.As(err, &ask) {
		b.Fatalf("%s %+v asks: %s\n%s", name, in, ask.Reason, ask.Output)
	}
	b.must(err)
	return result
}

func (b *bench) asks(name string, in input) tools.Ask {
	b.Helper()
	result, err := b.try(name, in)
	var ask *tools.Ask
	if !errors.As(err, &ask) {
		b.Fatalf("%s %+v did not ask: %q, %v", name, in, result.Text, err)
	}
	return *ask
}

func (b *bench) approve(name string, in input, ask tools.Ask, always bool) (tools.Result, error) {
	call := b.call(in)
	call.Approved, call.Always = &ask, always
	return b.tool(name).Run(context.Background(), call)
}

func (b *bench) refuses(name string, in input, why string) {
	b.Helper()
	result, err := b.try(name, in)
	if ask := (*tools.Ask)(nil); err == nil || errors.As(err, &ask) || !strings.Contains(err.Error(), why) {
		b.Fatalf("%s %+v = %q, %v; want a refusal with %q", name, in, result.Text, err, why)
	}
}

// output is all that a command tells the model, whether or not it is blocked.
func (b *bench) output(command string) string {
	b.Helper()
	result, err := b.try("shell", input{Command: command})
	if ask := (*tools.Ask)(nil); errors.As(err, &ask) {
		return ask.Output
	}
	b.must(err)
	return result.Text
}

func (b *bench) equal(got, want string) {
	b.Helper()
	if got != want {
		b.Errorf("got  %q\nwant %q", got, want)
	}
}

func (b *bench) contains(got string, wants ...string) {
	b.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			b.Errorf("%q is missing from:\n%s", want, got)
		}
	}
}

func (b *bench) lacks(got, unwanted string) {
	b.Helper()
	if strings.Contains(got, unwanted) {
		b.Errorf("%q should not be in:\n%s", unwanted, got)
	}
}
