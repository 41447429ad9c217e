package harness_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/staple/staple/harness"
	"github.com/staple/staple/harness/model"
	mt "github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

func (c *chat) projectFile(name string, data []byte) string {
	c.Helper()
	path := filepath.Join(c.local.Project, name)
	if err := os.WriteFile(path, data, 0o600); err != nil {
		c.Fatal(err)
	}
	return path
}

func TestAnApprovedEditIsMadeAndCanBeUndone(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.mode = wire.ApproveAsk
	c.projectFile("AGENTS.md", []byte("Always use tabs."))
	path := c.projectFile("a.txt", []byte("old\n"))
	c.srv.Reply(mt.Call("read", `{"path":"a.txt"}`), mt.Call("edit", `{"path":"a.txt","old":"old","new":"new"}`))
	equal(t, "outcome", c.send("change it"), harness.Outcome{Asking: true})
	contains(t, c.srv.Last().System, "You are Staple", "Always use tabs.", c.local.Project)
	contains(t, c.calls()[1].Approval.Diff, "+new")
	c.restart()
	c.succeeded(c.answer(true, ""))
	equal(t, "the file", read(t, path), "new\n")

	turns, err := c.ChangedTurns(t.Context(), "session")
	equal(t, "turns", fmt.Sprint(turns, err), fmt.Sprint([]string{c.reply.ID}, nil))
	changes, _ := c.Changes(t.Context(), "session", turns)
	contains(t, changes.Diff, "+new")
	if _, err := c.Undo(t.Context(), "session", turns); err != nil {
		t.Fatal(err)
	}
	equal(t, "the file", read(t, path), "old\n")
}

func TestToolsReachStagedFilesButNotTheSessionsState(t *testing.T) {
	eachAPI(t, func(t *testing.T, c *chat) {
		c.projectFile("a.png", sample.PNG(40, 30))
		readCall := func(path string) mt.Step { return mt.Call("read", fmt.Sprintf(`{"path":%q}`, path)) }
		c.srv.Reply(readCall(c.sessionPath("user-input", "user-1", "a.txt")), readCall(c.sessionPath("..", "state.json")), readCall("a.png"))
		req := c.say("look", c.file("a.txt", []byte("staged words")))
		contains(t, c.calls()[0].Result().Text, "staged words")
		equal(t, "reading the state", c.calls()[1].State, wire.OutputError)
		equal(t, "the image's width", c.calls()[2].Result().Files[0].Width, 40)
		equal(t, "images", len(req.Files()), 1)
		c.neverRefused()
	})
}

func TestTheUsersCommandIsReadAsTheUsers(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell")
	}
	c := newChat(t, model.Anthropic)
	c.mode = wire.ApprovePlan
	c.succeeded(c.run(t.Context(), harness.Request{Command: "echo $((6*7)); exit 3"}))
	equal(t, "exit code", c.calls()[0].Result().ExitCode, 3)
	equal(t, "requests", len(c.srv.Requests()), 0)

	req := c.say("why?")
	equal(t, "messages", len(req.Messages), 1)
	contains(t, req.Text(), "The user ran", "$ echo", "42", "why?")
	c.neverRefused()
}
