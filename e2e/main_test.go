// Package e2e tests the real binary, as a user runs it. Only the model is
// scripted.
package e2e

import (
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/termtest"
)

// binary is the path of staple, built once for all tests.
var binary string

func TestMain(m *testing.M) { os.Exit(buildAndRun(m)) }

func buildAndRun(m *testing.M) int {
	if binary = os.Getenv("STAPLE_TEST_BINARY"); binary != "" { // an installed one, say
		return m.Run()
	}
	dir, err := os.MkdirTemp("", "staple-e2e")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	defer os.RemoveAll(dir)
	binary = filepath.Join(dir, "staple")
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "..").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "build staple: %v\n%s", err, out)
		return 1
	}
	return m.Run()
}

// A world is one user's machine: an empty home, a project and a model.
type world struct {
	t       *testing.T
	home    string // HOME
	data    string // STAPLE_HOME
	project string // where commands run
	model   *modeltest.Server
	env     []string // of every command; a later entry wins
}

// newWorld has Anthropic's API set up. The test fails if the model refuses a request.
func newWorld(t *testing.T) *world {
	w := newBareWorld(t)
	w.env = append(w.env, w.model.Env(model.Anthropic)...)
	t.Cleanup(func() {
		if refused := w.model.Refusals(); len(refused) > 0 {
			t.Errorf("the model refused requests: %q", refused)
		}
	})
	return w
}

// newBareWorld has no provider set up, and no desktop.
func newBareWorld(t *testing.T) *world {
	home, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	w := &world{t: t, home: home, data: filepath.Join(home, "staple"), project: filepath.Join(home, "shop"), model: modeltest.New(t)}
	w.env = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "STAPLE_HOME=" + w.data, "TERM=xterm-256color", "LANG=C.UTF-8",
		// The keyring of whoever runs the tests must stay out of reach.
		"DBUS_SESSION_BUS_ADDRESS=unix:path=" + filepath.Join(home, "no-bus"),
	}
	if err := os.Mkdir(w.project, 0o700); err != nil {
		t.Fatal(err)
	}
	return w
}

// write makes a file in the project and returns its path.
func (w *world) write(name string, data []byte) string {
	w.t.Helper()
	path := filepath.Join(w.project, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		w.t.Fatal(err)
	}
	if err := os.WriteFile(path, data, 0o600); err != nil {
		w.t.Fatal(err)
	}
	return path
}

// read returns a file of the project.
func (w *world) read(name string) string {
	w.t.Helper()
	data, err := os.ReadFile(filepath.Join(w.project, name))
	if err != nil {
		w.t.Fatal(err)
	}
	return string(data)
}

// command is staple with these arguments, not yet started.
func (w *world) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = w.project, slices.Clone(w.env)
	return cmd
}

// output runs a command that must succeed, and returns its stdout.
func (w *world) output(args ...string) string {
	w.t.Helper()
	var stderr bytes.Buffer
	cmd := w.command(args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		w.t.Fatalf("staple %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return string(out)
}

// screen runs staple on a terminal, and returns once it takes keys.
func (w *world) screen(args ...string) *termtest.Term {
	w.t.Helper()
	return w.screenOn(termtest.Options{}, args...)
}

func (w *world) screenOn(opts termtest.Options, args ...string) *termtest.Term {
	w.t.Helper()
	term := termtest.Start(w.t, w.command(args...), opts)
	term.WaitFor(" staple ")
	return term
}

// A server is `staple serve` with a store of its own.
type server struct {
	w       *world
	address string
	data    string
	term    *termtest.Term
}

// serve starts a server, and points the world's later commands at it.
func (w *world) serve() *server {
	w.t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		w.t.Fatal(err)
	}
	s := &server{w: w, address: listener.Addr().String(), data: w.t.TempDir()}
	listener.Close()
	w.env = append(w.env, "STAPLE_TOKEN=a-token-that-only-this-test-knows", "STAPLE_SERVER="+s.url())
	s.start()
	return s
}

func (s *server) url() string { return "http://" + s.address }

// start runs the server, again at the same address after a kill.
func (s *server) start() {
	s.w.t.Helper()
	cmd := s.w.command("serve", "--listen", s.address, "--root", s.w.project)
	cmd.Env = append(cmd.Env, "STAPLE_HOME="+s.data, "STAPLE_SERVER=")
	s.term = termtest.Start(s.w.t, cmd, termtest.Options{Width: 400, Height: 10}) // so that no line wraps
	s.term.WaitFor(s.address)
}

func (s *server) kill() { s.term.Kill() }
