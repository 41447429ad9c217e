package harness_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/staple/staple/harness"
	"github.com/staple/staple/harness/model"
	mt "github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/harness/stage"
	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/wire"
)

// countWrites counts the files that the default hook writes.
func (c *chat) countWrites() *int {
	writes := new(int)
	c.StageMessage = func(ctx context.Context, in stage.Input) (stage.Output, error) {
		out, err := stage.Default(ctx, in)
		*writes += len(out.Files)
		return out, err
	}
	return writes
}

func (c *chat) sessionPath(path ...string) string {
	return filepath.Join(c.local.Sessions, "session", "session", filepath.Join(path...))
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestAMessageIsStagedOnce(t *testing.T) {
	c := newChat(t, model.Anthropic)
	writes := c.countWrites()
	c.offer(tool{name: "act", ask: &tools.Ask{Reason: "may I?"}, run: gives("", tools.Result{}).run})
	c.srv.Reply(mt.Think("Hm."), mt.Call("act", `{}`))
	c.send("look", c.shot(1), c.file("a.txt", []byte("as sent")))
	equal(t, "writes", *writes, 2)
	copied := c.sessionPath("user-input", "user-1", "a.txt")
	if err := os.WriteFile(copied, []byte("changed by a tool"), 0o600); err != nil {
		t.Fatal(err)
	}

	c.restart()
	c.succeeded(c.answer(true, ""))
	equal(t, "writes after resuming", *writes, 2)
	c.rows = c.rows[:1]
	c.succeeded(c.run(t.Context(), harness.Request{}))
	equal(t, "writes after regenerating", *writes, 2)
	before := c.say("next")
	equal(t, "writes after another message", *writes, 2)
	equal(t, "the copy", read(t, copied), "changed by a tool")

	c.add(wire.User, false, said("again")...)
	c.succeeded(c.run(t.Context(), harness.Request{Restage: true}))
	equal(t, "writes after restaging", *writes, 4)
	equal(t, "the copy", read(t, copied), "as sent")
	extends(t, c.srv.Last(), before)

	for i, gone := range []string{c.sessionPath(), c.local.Sessions} {
		c.restart()
		if err := os.RemoveAll(gone); err != nil {
			t.Fatal(err)
		}
		extends(t, c.say("once more"), before)
		equal(t, "writes after the folder went", *writes, 6+2*i)
		equal(t, "the copy", read(t, copied), "as sent")
	}
}

func TestAnEditedMessageIsStagedAgain(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.say("look", c.file("a.txt", []byte("first")))
	c.rows = nil
	c.say("look", c.file("a.txt", []byte("second")))
	equal(t, "the copy", read(t, c.sessionPath("user-input", "user-1", "a.txt")), "second")
}

func TestAFailingHookLosesNothingAndIsRetried(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.StageMessage = func(context.Context, stage.Input) (stage.Output, error) { return stage.Output{}, errors.New("no room") }
	equal(t, "ending", c.send("look", c.shot(1)).Ending, wire.EndedFailed)
	c.note(wire.ErrorPart, "no room")
	equal(t, "requests", len(c.srv.Requests()), 0)

	contains(t, c.say("hello").Text(), "could not be saved")
	c.note(wire.NoticePart, "no room")

	c.StageMessage = nil
	req := c.say("now?")
	contains(t, req.Text(), c.sessionPath("user-input", "user-1", "shot-1.png"))
	equal(t, "images", len(req.Files()), 1)
}

func TestAHookGetsItsContextAndCannotChangeTheTranscript(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.StageMessage = func(_ context.Context, in stage.Input) (stage.Output, error) {
		in.Message.Parts[0].Text = "changed"
		return stage.Output{Notice: fmt.Sprintf("%s %s %s %s", in.Extra, in.Session.ID, in.Message.ID, in.Files[0].Name)}, nil
	}
	c.add(wire.User, false, said("look", c.shot(1))...)
	c.succeeded(c.run(t.Context(), harness.Request{Extra: []byte(`{"team":7}`)}))
	equal(t, "view", c.srv.Last().Text(), "look\n"+`{"team":7} session user-1 shot-1.png`)
}

// endless is storage whose every file is 100 MB of lines.
type endless struct{ harness.Files }

func (endless) Open(context.Context, string) (io.ReadCloser, error) {
	block := bytes.Repeat([]byte("a log line of 20 b.\n"), 5000)
	readers := make([]io.Reader, 1000)
	for i := range readers {
		readers[i] = bytes.NewReader(block)
	}
	return io.NopCloser(io.MultiReader(readers...)), nil
}

func TestAHugeFileIsStreamedAndKeptOutOfThePrompt(t *testing.T) {
	for _, route := range []wire.Route{wire.Staged, ""} {
		c := newChat(t, model.Anthropic)
		c.Files = endless{}
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		req := c.say("grep", wire.Part{Type: wire.FilePart, Filename: "big.log", MediaType: wire.Text, URL: "big", Route: route})
		runtime.ReadMemStats(&after)

		contains(t, req.Text(), "big.log (text/plain, 100 MB, 5,000,000 lines)")
		equal(t, "log lines in the prompt", strings.Count(req.Text(), "log line"), 0)
		if allocated := after.TotalAlloc - before.TotalAlloc; allocated > 10<<20 {
			t.Fatalf("allocated %d bytes", allocated)
		}
	}
}

func TestRemoveDeletesOnlyItsSession(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.say("look", c.shot(1))
	for _, id := range []string{"..", ".", "../sessions", "other"} {
		if err := c.local.Remove(id); err != nil {
			t.Fatal(err)
		}
	}
	read(t, c.sessionPath("user-input", "user-1", "shot-1.png"))
	if err := c.local.Remove("session"); err != nil {
		t.Fatal(err)
	}
	left, _ := os.ReadDir(c.local.Sessions)
	equal(t, "entries left", len(left), 0)
}
