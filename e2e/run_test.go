package e2e

import (
	"bufio"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/internal/termtest"
	"github.com/staple/staple/wire"
)

func TestRunSendsWordsThenTextThenMediaOverEachAPI(t *testing.T) {
	t.Parallel()
	for _, api := range modeltest.APIs() {
		t.Run(string(api), func(t *testing.T) {
			w := newBareWorld(t)
			w.env = append(w.env, w.model.Env(api)...)
			w.model.Reply(modeltest.Say("Let me look."), modeltest.Call("read", `{"path":"a.gif"}`))
			w.model.Reply(modeltest.Say("It ", "blinks."))
			got := w.try("piped\r\n", "run", "why?", "-a", w.write("a.gif", sample.GIF(2)), "-a", w.write("日本語 .md", []byte("\ufeff```\r\nend")))
			if got.stdout != "Let me look.\n\nIt blinks.\n" || got.status != 0 {
				t.Fatalf("got %+v", got)
			}
			blocks := w.model.Requests()[0].Last().Blocks
			if blocks[0].Text != "why?" || blocks[1].Text != "Attached file: 日本語 .md\n````\n```\r\nend\n````" ||
				blocks[2].Text != "Attached file: stdin\n```\npiped\r\n\n```" || blocks[3].Kind != model.File {
				t.Errorf("the model got %q", w.model.Requests()[0].Text())
			}
			w.output("run", "-c", "thanks")
			if last := w.model.Last(); !last.Last().Plain || len(last.Files()) != 2 || len(w.model.Refusals()) > 0 {
				t.Errorf("the next turn has %d files, and was refused for %q", len(last.Files()), w.model.Refusals())
			}
		})
	}
}

func TestRunWritesJSONLines(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.output("run", "earlier")
	var roles []string
	for line := range strings.Lines(w.output("run", "-c", "--json", "now", "-a", w.write("a.txt", []byte("a")))) {
		var m wire.Message
		if err := wire.Unmarshal([]byte(line), &m); err != nil || m.Role == wire.User && m.Files()[0].URL != "data:text/plain;base64,YQ==" {
			t.Errorf("wrote %s", line)
		}
		roles = append(roles, string(m.Role)+": "+m.Words())
	}
	if got := strings.Join(roles, ", "); got != "user: now, assistant: OK." {
		t.Errorf("wrote %s", got)
	}
}

func TestRunNeverDoublesARetriedAnswerAndFailsLoudly(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.model.Reply(modeltest.SaySlowly(50*time.Millisecond, "The ans"), modeltest.Cut())
	w.model.Reply(modeltest.Say("The answer."))
	if got := w.try("", "run", "hi"); got.stdout != "The answer.\n" || got.status != 0 || !strings.Contains(got.stderr, "trying again") {
		t.Errorf("got %+v", got)
	}
	w.model.Reply(modeltest.NoCredit())
	w.fails(1, "anthropic", "run", "-c", "hi")
	if w.output("run", "-c", "hello") != "OK.\n" {
		t.Error("the conversation did not carry on")
	}
}

func TestARefusedFileCannotSpoilAConversation(t *testing.T) {
	t.Parallel()
	w := newBareWorld(t)
	w.env = append(w.env, w.model.Env(model.Anthropic)...)
	w.model.RefuseFile(func(file model.Block) bool { return file.MediaType == wire.JPEG })
	w.fails(1, "bad.jpg", "run", "look", "-a", w.write("good.png", sample.PNG(30, 30)), "-a", w.write("bad.jpg", sample.JPEG(30, 30)))
	if w.output("run", "-c", "hello") != "OK.\n" || len(w.model.Last().Files()) != 1 {
		t.Errorf("the model then got %d files", len(w.model.Last().Files()))
	}
}

func TestRunStreamsToATerminalAndStopsOnInterrupt(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.model.Reply(modeltest.Say("So far"), modeltest.Stall())
	cmd := w.command("run", "hi")
	term := termtest.Start(t, cmd, termtest.Options{})
	term.WaitFor("So far")
	term.Type("\x03")
	if status := term.Wait(); status != 130 {
		t.Errorf("the status is %d", status)
	}
	if reply := w.stored()[1]; reply.Words() != "So far" || reply.Ending != wire.EndedStopped {
		t.Errorf("stored %s", wire.Marshal(reply))
	}
}

func TestRunDeniesWhatNeedsApprovalAndSaysWhy(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.model.Reply(modeltest.Call("write", `{"path":"a.txt","content":"a"}`))
	got := w.fails(0, "denied write a.txt", "run", "hi", "--approve", "ask")
	if _, err := os.Stat(w.project + "/a.txt"); err == nil || got.stdout != "OK.\n" || !strings.Contains(w.model.Last().Text(), "no screen") {
		t.Errorf("got %+v, and the model read %q", got, w.model.Last().Text())
	}
}

func TestRunSaysThatItWaitsForStdin(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	cmd := w.command("run", "hi")
	stdin, _ := cmd.StdinPipe()
	stderr, _ := cmd.StderrPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	stdin.Close()
	if err := cmd.Wait(); err != nil || !strings.Contains(line, "waiting for stdin") || !w.model.Last().Last().Plain {
		t.Errorf("got %v and %q", err, line)
	}
}

func TestRunWorksThroughAServerAndNeedsItsToken(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.serve()
	workbook := sample.Workbook("Q1", "Q2")
	w.output("run", "sum it", "-a", w.write("book.xlsx", workbook))
	if w.output("show", "--save", "out"); w.read("out/book.xlsx") != string(workbook) || !strings.Contains(w.model.Last().Text(), "2 sheets") {
		t.Errorf("the model read %q", w.model.Last().Text())
	}
	w.env = append(w.env, "STAPLE_TOKEN=wrong")
	w.fails(1, "STAPLE_TOKEN", "history")
}
