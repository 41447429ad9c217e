package mcp

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/staple/staple/harness/internal/group"
	"github.com/staple/staple/harness/sandbox"
)

const (
	// exitGrace is how long a program has to exit after its input closes, and
	// again after SIGTERM.
	exitGrace  = 250 * time.Millisecond
	maxPrinted = 400 // bytes kept from the end of a program's stderr
)

// transport prepares the way to the server. Finish ends whatever is left of
// its program, and returns the last that it printed.
func (l *link) transport() (t sdk.Transport, finish func() string, err error) {
	finish = func() string { return "" }
	switch {
	case l.Name == "":
		return nil, finish, errors.New("it needs a name")
	case (l.Command == "") == (l.URL == ""):
		return nil, finish, errors.New("give it either a command or a url")
	case l.Command != "":
		path, dir, err := locate(l.Command)
		if err == nil {
			t, finish = l.program(path, dir)
		}
		return t, finish, err
	}
	address, err := url.Parse(l.URL)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, finish, errors.New("its url must begin with http:// or https://")
	}
	// Without the standing stream an idle connection causes no traffic.
	client := &http.Client{Transport: site{address, l.Headers}}
	return &sdk.StreamableClientTransport{Endpoint: l.URL, HTTPClient: client, DisableStandaloneSSE: true}, finish, nil
}

func (l *link) program(path, dir string) (sdk.Transport, func() string) {
	// The SDK ends a program politely, which one that has stopped reading can
	// hold up. Some time after the Set closes, it is killed whatever it does.
	doomed, kill := context.WithCancel(context.Background())
	spare := context.AfterFunc(l.life, func() { time.AfterFunc(3*exitGrace, kill) })

	cmd := exec.CommandContext(doomed, path, l.Args...)
	cmd.Dir = dir
	cmd.Env = append(slices.Clone(l.environ), "PWD="+cmd.Dir)
	for name, value := range l.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	printed := &tail{}
	cmd.Stderr, cmd.WaitDelay = printed, exitGrace
	cmd.Cancel = func() error { return group.Kill(cmd.Process) }
	cmd.SysProcAttr = group.Own()
	return &sdk.CommandTransport{Command: cmd, TerminateDuration: exitGrace}, func() string {
		spare()
		kill()
		if cmd.Process != nil {
			_ = group.Kill(cmd.Process) // usually nothing is left
		}
		return printed.String()
	}
}

// locate finds a command, and the folder to start it in. In the project,
// launchers such as npx and uv would obey its files; in the temp folder, anyone's.
func locate(command string) (path, dir string, err error) {
	here, _ := os.Getwd()
	home := sandbox.Home()
	homely := home == "" || sandbox.Within(sandbox.Real(here), home) // the project holds the user's own programs
	if dir = home; homely {
		dir = string(filepath.Separator)
	}
	rest, underHome := strings.CutPrefix(command, "~/")
	switch {
	case underHome:
		return filepath.Join(home, rest), dir, nil
	case homely || filepath.Base(command) != command:
		return command, dir, nil
	}
	path, err = sandbox.Program(command, sandbox.Real(here))
	return path, dir, err
}

// A tail keeps the end of what is written to it.
type tail struct {
	mu   sync.Mutex
	last []byte
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.last = append(t.last, p...)
	t.last = t.last[max(0, len(t.last)-maxPrinted):]
	return len(p), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.Join(strings.Fields(string(t.last)), " ")
}

// A site adds a server's headers to its requests, and lets none go elsewhere.
type site struct {
	address *url.URL
	headers map[string]string
}

func (s site) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.URL.Scheme != s.address.Scheme || req.URL.Host != s.address.Host {
		return nil, errors.New("it redirects to " + req.URL.Scheme + "://" + req.URL.Host + "; if that is right, change its url")
	}
	req = req.Clone(req.Context())
	for name, value := range s.headers {
		req.Header.Set(name, value)
	}
	return http.DefaultTransport.RoundTrip(req)
}
