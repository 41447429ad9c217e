//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

const (
	modelName = "claude-sonnet-5-5"
	// startUp is time for a program to finish what it does after its first frame.
	startUp = time.Second
)

// An agent is a terminal coding agent with a home of its own, set up for the mock.
type agent struct {
	name, binary  string
	home, project string
	env           []string
	daemon        []string // arguments that start what it finds running on a user's machine
	resume        func() *terminal
}

func (b *bench) newAgent(name, binary string, env ...string) *agent {
	a := &agent{name: name, binary: binary, home: b.folder()}
	a.project = filepath.Join(a.home, "project")
	check(os.Mkdir(a.project, 0o700))
	env = append(env, "HOME="+a.home, "PATH="+os.Getenv("PATH"), "LANG=C.UTF-8", "TERM=xterm-256color", "COLORTERM=truecolor", "DO_NOT_TRACK=1",
		"DBUS_SESSION_BUS_ADDRESS=unix:path="+filepath.Join(a.home, "no-bus")) // the user's keyring stays out of reach
	a.env = env
	return a
}

func (b *bench) newStaple() *agent {
	a := b.newAgent("Staple", b.staple, "ANTHROPIC_BASE_URL="+b.model.url, "ANTHROPIC_API_KEY=none", "STAPLE_MODEL=anthropic/"+modelName)
	a.env = append(a.env, "STAPLE_HOME="+a.data())
	a.resume = func() *terminal { return a.launch("-c") }
	return a
}

// data is Staple's folder.
func (a *agent) data() string { return filepath.Join(a.home, "staple") }

// peer finds a file among the peers, or returns "".
func (b *bench) peer(pattern string) string {
	if found, _ := filepath.Glob(filepath.Join(b.peers, pattern)); b.peers != "" && found != nil {
		return found[0]
	}
	return ""
}

// newCodex is the native binary, without npm's launcher, and with its daemon running.
func (b *bench) newCodex() *agent {
	a := b.newAgent("Codex", b.peer("node_modules/@openai/codex-linux-*/vendor/*/bin/codex"), "BENCH_KEY=none")
	a.daemon = []string{"app-server", "daemon", "start"}
	a.resume = func() *terminal { return a.launch("resume", "--last") }
	a.write(".codex/app-server-daemon/settings.json", `{"updater":{"autoUpdateEnabled":false}}`)
	a.write(".codex/config.toml", fmt.Sprintf(`
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
features = { apps = false, plugins = false, in_app_updates = false, daemon_updates = false }
model = "bench"
model_provider = "bench"
model_context_window = 1_000_000
model_providers.bench = { name = "bench", wire_api = "responses", env_key = "BENCH_KEY", base_url = %q }
projects.%q.trust_level = "trusted"
`, b.model.url+"/v1", a.project))
	return a
}

func (b *bench) newCrush() *agent {
	a := b.newAgent("Crush", b.peer("crush/bin/crush"))
	a.resume = func() *terminal { // it has no flag for this, only a list
		t := a.launch()
		t.shows(t.started, "ctrl+p")
		t.shows(t.press("\x13"), "Noted")
		t.press("\r")
		return t
	}
	a.write("project/.crush/init", "")
	a.write(".config/crush/crush.json", fmt.Sprintf(`{
"providers": {"bench": {"base_url": %q, "type": "anthropic", "api_key": "none",
	"models": [{"id": "bench", "name": "bench", "supports_attachments": true, "context_window": 1000000, "default_max_tokens": 32000}]}},
"models": {"small": {"model": "bench", "provider": "bench"}, "large": {"model": "bench", "provider": "bench"}},
"options": {"disable_default_providers": true, "disable_provider_auto_update": true, "disable_metrics": true}}`, b.model.url))
	return a
}

func (a *agent) write(name, text string) {
	path := filepath.Join(a.home, name)
	check(os.MkdirAll(filepath.Dir(path), 0o700))
	check(os.WriteFile(path, []byte(text), 0o600))
}

func (a *agent) command(args ...string) *exec.Cmd {
	cmd := exec.Command(a.binary, args...)
	cmd.Dir, cmd.Env = a.project, slices.Clone(a.env)
	return cmd
}

func (a *agent) launch(args ...string) *terminal { return openTerminal(a.command(args...)) }

// open launches the agent and lets it come to rest.
func (a *agent) open(args ...string) *terminal {
	t := a.launch(args...)
	t.takesKeys()
	time.Sleep(startUp)
	return t
}

// uncache takes a program out of the page cache, so that its first run reads it
// as after a restart. A file that was just written lies there in 2 MB pieces,
// which count whole towards the memory of whoever touches a byte of them.
func uncache(path string) {
	file := must(os.Open(path))
	defer file.Close()
	check(file.Sync())
	check(unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED))
}

// race measures one agent, alone on the machine and with its first run behind
// it. An agent that is not installed gives the zero result.
func race[Result any](b *bench, a *agent, measure func(*agent) Result) (result Result) {
	if a.binary == "" {
		return result
	}
	defer endChildren()
	uncache(a.binary)
	if a.daemon != nil {
		check(a.command(a.daemon...).Run())
	}
	t := a.open()
	b.exchange(t, 100)
	t.close()
	return measure(a)
}

// exchange takes one turn whose answer has this many bytes and comes at once.
// It returns the answer's last word.
func (b *bench) exchange(t *terminal, bytes int) string {
	answer, end := b.ended(b.markdown(bytes))
	b.model.expect(answer, len(answer))
	t.shows(t.submit(b.question()), end)
	return end
}
