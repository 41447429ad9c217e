package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/internal/termtest"
)

// answerable is on the screen once an approval takes an answer.
const answerable = "[ yes ]"

func runs(command string) modeltest.Step {
	return modeltest.Call("shell", `{"command":`+strconv.Quote(command)+`}`)
}

func (w *world) exists(name string) bool {
	_, err := os.Stat(filepath.Join(w.project, name))
	return err == nil
}

func (w *world) lastResult() model.Block {
	w.t.Helper()
	results := w.model.Last().Blocks(model.Result)
	if len(results) == 0 {
		w.t.Fatal("the model has seen no tool's result")
	}
	return results[len(results)-1]
}

func TestAgentRepairsATestIsSteeredAndIsUndone(t *testing.T) {
	t.Parallel()
	const broken = "package shop\n\nfunc Total(a, b int) int { return a - b }\n"
	w := newWorld(t)
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	if err != nil {
		t.Fatal(err)
	}
	w.env = append(w.env, "GOCACHE="+strings.TrimSpace(string(cache)), "GOTOOLCHAIN=local", "TEST_TELEMETRY_DIR="+os.DevNull)
	w.write("go.mod", []byte("module shop\n\ngo 1.21\n"))
	w.write("total.go", []byte(broken))
	w.write("total_test.go", []byte("package shop\n\nimport \"testing\"\n\nfunc TestTotal(t *testing.T) {\n\tif Total(2, 3) != 5 {\n\t\tt.Fatal(\"wrong total\")\n\t}\n}\n"))
	steered := make(chan struct{})
	w.model.Reply(runs("go test -vet=off"))
	w.model.Reply(modeltest.Say("It fails."), modeltest.Wait(steered), modeltest.Call("read", `{"path":"total.go"}`))
	w.model.Reply(modeltest.Call("edit", `{"path":"total.go","old":"a - b","new":"a + b"}`))
	w.model.Reply(runs("go test -vet=off && echo passed > result.txt"))
	w.model.Reply(modeltest.Say("The total now adds."))

	term := w.screenOn(termtest.Options{Width: 100, Height: 50}, "--approve", "all")
	enter(term, "Fix the failing test")
	term.WaitFor("It fails.")
	if result := w.lastResult(); !strings.Contains(result.Text, "wrong total") {
		t.Fatalf("the first run gave %q", result.Text)
	}
	term.Paste(w.write("../receipt.png", sample.Screenshot(2, 800, 500)))
	term.WaitFor("1 of 10 files")
	enter(term, "It should match this receipt")
	term.WaitFor("queued")
	close(steered)
	term.WaitFor("The total now adds.", "edit total.go", "+1", idle)

	next := w.model.Requests()[2]
	if len(next.Files()) != 1 || strings.Count(next.Text(), "It should match this receipt") != 1 || w.read("result.txt") != "passed\n" {
		t.Errorf("the step after the steer got %d files and %q", len(next.Files()), next.Text())
	}
	enter(term, "/diff")
	term.WaitFor("Changes to 2 files", "+func Total(a, b int) int { return a + b }")
	term.Press("esc")
	enter(term, "/undo")
	term.WaitFor("took back")
	if w.read("total.go") != broken || w.exists("result.txt") {
		t.Errorf("after the undo total.go is %q, and result.txt exists: %v", w.read("total.go"), w.exists("result.txt"))
	}
}

func TestRewindTakesBackSeveralTurns(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	term := w.screen()
	for _, name := range []string{"a", "b", "c"} {
		w.model.Reply(modeltest.Call("write", `{"path":"`+name+`.txt","content":"text\n"}`))
		w.exchange(term, "make "+name, "Made "+name+".")
	}
	term.Press("esc", "esc")
	term.WaitFor("› make c")
	term.Press("down", "enter")
	term.WaitFor("Take back the changes to 2 files?")
	term.Type("y")
	term.WaitFor("took back")
	if !w.exists("a.txt") || w.exists("b.txt") || w.exists("c.txt") {
		t.Errorf("a, b and c exist: %v, %v, %v", w.exists("a.txt"), w.exists("b.txt"), w.exists("c.txt"))
	}
}

func TestApprovalSurvivesARestart(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.model.Reply(modeltest.Call("write", `{"path":"new.txt","content":"fresh words\n"}`))
	w.model.Reply(modeltest.Say("Written."))
	term := w.screen("make a file", "--approve", "ask")
	term.WaitFor(answerable, "+fresh words")
	term.WaitRaw("\a")
	term.Kill()

	term = w.screen("-c")
	term.WaitFor(answerable, "+fresh words", "asks first")
	if w.exists("new.txt") {
		t.Fatal("the file was written before the answer")
	}
	term.Press("enter")
	term.WaitFor("Written.", idle)
	if got := w.read("new.txt"); got != "fresh words\n" {
		t.Errorf("the file holds %q", got)
	}
}

func TestTypingNeverAnswersAnApproval(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.model.Reply(runs("touch first\n" + numbered("# line %d", 1, 40) + "\ntouch hidden"))
	w.model.Reply(runs("touch second"))
	w.model.Reply(modeltest.Say("Left alone."))
	term := w.screen("go", "--approve", "ask")
	term.WaitFor("Run this command?", "$ touch first", "lines 1–")
	term.Press("pgdown", "pgdown", "pgdown")
	term.WaitFor("touch hidden", answerable)
	term.Paste(w.write("notes.txt", []byte("a file with no words is no answer\n")))
	term.WaitFor("1 of 10 files")
	term.Press("enter")
	term.WaitFor("A message needs words")
	enter(term, "yes and no, ask again")

	term.WaitFor("$ touch second", answerable)
	term.Type("n")
	term.WaitFor("[ no ]")
	term.Press("enter")
	term.WaitFor("Left alone.", idle)
	if w.exists("first") || w.exists("second") {
		t.Error("a command ran")
	}
	w.wantAsked("go", "yes and no, ask again")
}

func TestAlwaysIsNotAskedAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.model.Reply(runs("mkdir -p out"))
	w.model.Reply(runs("mkdir -p out"))
	w.model.Reply(modeltest.Say("Twice."))
	term := w.screen()
	term.Press("shift+tab", "shift+tab")
	term.WaitFor("asks first")
	enter(term, "go")
	term.WaitFor(answerable)
	term.Press("right")
	term.WaitFor("[ always ]")
	term.Press("enter")
	term.WaitFor("Twice.", idle)
}

func TestMessageWorksAfterAKillDuringATool(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.model.Reply(runs("echo $((6*7)) begun; while echo; do sleep 0.2; done"))
	term := w.screen("wait", "--approve", "all")
	term.Press("ctrl+o")
	term.WaitFor("42 begun")
	term.Kill()

	term = w.screen("-c")
	term.WaitFor("Interrupted", idle)
	w.exchange(term, "hello", "Here again.")
	if result := w.lastResult(); !result.Failed {
		t.Errorf("the model was told %q", result.Text)
	}
}

func TestEscapeStopsATurnAndTheUsersOwnCommand(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.model.Reply(modeltest.Fail(429, "slow down", "Retry-After", "50"))
	term := w.screen("go")
	term.WaitFor("Trying again in")
	term.Press("esc")
	term.WaitFor("Stopped.", idle)

	enter(term, "!echo $((6*6)) ended")
	term.WaitFor("● shell", "36 ended", idle)
	enter(term, "!echo $((6*7)) begun; sleep 600")
	term.WaitFor("42 begun")
	term.Press("esc")
	term.WaitFor(idle)
	w.exchange(term, "and?", "It printed a number.")
	if text := w.model.Last().Text(); !strings.Contains(text, "6*7") {
		t.Errorf("the model did not see the command: %q", text)
	}
}

func TestSecondTerminalWatchesAndSteers(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	release := make(chan struct{})
	w.model.Reply(modeltest.Say("First half, "), modeltest.Wait(release), modeltest.Say("second half."))
	w.model.Reply(modeltest.Say("Heard you both."))
	owner := w.screen("begin")
	owner.WaitFor("First half,", "Working")
	watcher := w.screen("-c")
	watcher.WaitFor("First half,", "Watching")
	enter(watcher, "me too")
	owner.WaitFor("me too")
	close(release)
	for _, term := range []*termtest.Term{owner, watcher} {
		term.WaitFor("second half.", "Heard you both.", idle)
	}

	w.exchange(owner, "later", "Only one was following.")
	watcher.Press("focus")
	watcher.WaitFor("Only one was following.")
	w.wantAsked("begin", "me too", "later")
}

func TestUserWhoLookedAwayIsCalledBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "TERM_PROGRAM=iTerm.app")
	term := w.screen()
	w.exchange(term, "one", "Seen at once.")
	if strings.Contains(term.Raw(), "\x1b]9;") {
		t.Error("a user who may be looking was notified")
	}
	term.Press("blur")
	w.exchange(term, "two", "Not seen yet.")
	term.WaitRaw("\x1b]9;Staple has finished")
}

func TestCompactAndDropChangeWhatTheModelSees(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.model.Reply(modeltest.Say("A chart."))
	term := w.screen("what is it?", "-a", w.write("chart.png", sample.PNG(64, 48)))
	term.WaitFor("A chart.", idle)
	enter(term, "/drop")
	term.WaitFor("› chart.png")
	term.Press("enter")
	term.WaitFor("chart.png was taken out")
	w.exchange(term, "and now?", "Gone.")
	if files := w.model.Last().Files(); len(files) > 0 {
		t.Errorf("the model still sees %d files", len(files))
	}

	w.model.Reply(modeltest.Say("They spoke of a picture."))
	enter(term, "/compact")
	term.WaitFor("summary of everything above", idle)
	w.exchange(term, "go on", "Carrying on.")
	if text := w.model.Last().Text(); !strings.Contains(text, "They spoke of a picture.") || strings.Contains(text, "A chart.") {
		t.Errorf("after compaction the model sees %q", text)
	}
}
