package e2e

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/staple/staple/client"
	"github.com/staple/staple/service/store/storetest"
	"github.com/staple/staple/wire"
)

// A team is nodes that share a root, a database and a bucket, and one developer's account.
type team struct {
	*world
	ctx   context.Context // ends a test that would wait for ever
	root  string
	place storetest.Place
	token string
}

func newTeam(t *testing.T, place storetest.Place) *team {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	t.Cleanup(cancel)
	m := &team{world: newWorld(t), ctx: ctx, root: t.TempDir(), place: place}
	m.env = append(m.env, "STAPLE_DB="+place.Postgres, "AWS_ACCESS_KEY_ID="+os.Getenv("AWS_ACCESS_KEY_ID"), "AWS_SECRET_ACCESS_KEY="+os.Getenv("AWS_SECRET_ACCESS_KEY"))
	return m
}

// join makes the account, whose commands will be confined unless it is the owner.
func (m *team) join(account string) *team {
	if account != "owner" && runtime.GOOS != "linux" {
		m.t.Skip("only Linux runs commands for several accounts")
	}
	m.token = strings.TrimSpace(m.output("token", "create", account))
	return m
}

func (m *team) check(err error) {
	m.t.Helper()
	if err != nil {
		m.t.Fatal(err)
	}
}

func (m *team) eventually(what string, ok func() bool) {
	m.t.Helper()
	for !ok() {
		if time.Sleep(20 * time.Millisecond); m.ctx.Err() != nil {
			m.t.Fatal("it never came about that", what)
		}
	}
}

func (m *team) freePort() int {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	m.check(err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// A node is one `staple serve`. On Postgres it has a home of its own.
type node struct {
	*client.Client
	team *team
	url  string
	cmd  *exec.Cmd
	logs string
}

func (m *team) node(flags ...string) *node {
	m.t.Helper()
	address, home := fmt.Sprint("127.0.0.1:", m.freePort()), m.t.TempDir()
	n := &node{team: m, url: "http://" + address, logs: filepath.Join(home, "log")}
	n.cmd = m.command(append([]string{"serve", "--listen", address, "--root", m.root, "--blobs", m.place.Blobs}, flags...)...)
	if m.place.Postgres != "" {
		n.cmd.Env = append(n.cmd.Env, "STAPLE_HOME="+home)
	}
	log, err := os.Create(n.logs)
	m.check(err)
	n.cmd.Stdout, n.cmd.Stderr = log, log
	m.check(cmp.Or(n.cmd.Start(), log.Close()))
	m.t.Cleanup(func() {
		_, _ = n.cmd.Process.Kill(), n.cmd.Wait() // it may have gone already
		if m.t.Failed() {
			m.t.Logf("the log of %s:\n%s", address, n.log())
		}
	})
	m.eventually("the node listens", func() bool { return strings.Contains(n.log(), "listening") })
	n.Client, err = client.New(n.url, m.token, client.Options{})
	m.check(err)
	return n
}

func (n *node) log() string {
	text, err := os.ReadFile(n.logs)
	n.team.check(err)
	return string(text)
}

func (n *node) request(method, path, token, body string) (status int, answer string) {
	req, err := http.NewRequestWithContext(n.team.ctx, method, n.url+path, strings.NewReader(body))
	n.team.check(err)
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := http.DefaultClient.Do(req)
	n.team.check(err)
	defer resp.Body.Close()
	text, err := io.ReadAll(resp.Body)
	n.team.check(err)
	return resp.StatusCode, string(text)
}

func (n *node) ready() bool {
	status, _ := n.request(http.MethodGet, "/readyz", "", "")
	return status == http.StatusOK
}

// begin starts a conversation, and returns its id and its project's directory.
func (n *node) begin(mode wire.Mode, task string, files ...wire.Attachment) (id, directory string) {
	n.team.t.Helper()
	project, err := n.Project(n.team.ctx, "/laptop/shop")
	n.team.check(err)
	start := wire.Start{IdempotencyKey: task + "!", Approve: mode, Attachments: files}
	if task != "" {
		start.Task = &task
	}
	agent, err := n.Start(n.team.ctx, project.ID, start)
	n.team.check(err)
	return agent.ID, project.Directory
}

// follow reads a conversation until its JSON holds text, or with "" until its turn has ended.
func (n *node) follow(id, text string) []wire.Message {
	n.team.t.Helper()
	var log client.Log
	for page, err := range n.Follow(n.team.ctx, id, "") {
		if !client.Passing(err) {
			n.team.check(err)
		}
		if log.Apply(page); text != "" && strings.Contains(string(wire.Marshal(log.Messages())), text) {
			return log.Messages()
		}
	}
	if text != "" {
		n.team.t.Fatalf("the turn ended without %q: %s", text, wire.Marshal(log.Messages()))
	}
	return log.Messages()
}

// wordsOf lists what one side said.
func wordsOf(role wire.Role, messages []wire.Message) string {
	var words []string
	for _, m := range messages {
		if m.Role == role {
			words = append(words, m.Words())
		}
	}
	return strings.Join(words, "|")
}
