package transcript

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/internal/theme"
	"github.com/staple/staple/wire"
)

const sampleDiff = "--- a/a.css\n+++ b/a.css\n@@ -1 +1,2 @@\n-old rule\n+new rule\n+another\n"

func TestToolCallsAreOneLineUntilExpanded(t *testing.T) {
	s := newScreen(t, 60, 30, reply("a",
		call("edit", "a.css", wire.Result{Diff: sampleDiff}),
		call("shell", "go test", wire.Result{Text: "FAIL TestTotals", ExitCode: 1}),
		wire.Part{Type: "tool-read", Title: "b.go", State: wire.OutputError, ErrorText: "no such file"},
		wire.Part{Type: "tool-shell", Title: "rm x", State: wire.ApprovalRequested},
		wire.Part{Type: wire.ReasoningPart, Text: "**The plan**\n\nFirst look."},
	))
	s.shows(" ● edit a.css  +2 −1\n ✗ shell go test  exit 1\n ✗ read b.go  failed\n     no such file\n ○ shell rm x  needs approval\n ● thought  The plan\n")
	s.clickOn("go test")
	s.shows("FAIL TestTotals")
	s.hides("new rule")
	s.ToggleDetail()
	s.shows("-old rule", "+new rule", "FAIL TestTotals", "First look.")
	s.ToggleDetail()
	s.hides("FAIL")
}

func TestRunningCommandShowsItsTail(t *testing.T) {
	running := call("shell", "make", wire.Result{Text: "first\n2\n3\n4\n5\n10%\r90%\n"})
	running.Preliminary = true
	m := reply("a", running)
	s := newScreen(t, 60, 20, m)
	s.shows("○ shell make\n     2\n", "5\n     90%")
	m.Ending = wire.EndedAbandoned
	s.Apply(wire.Page{Messages: []wire.Message{m}})
	s.shows("make  did not finish", "Interrupted", "Send a message")
}

func TestAnotherServicesTools(t *testing.T) {
	s := newScreen(t, 60, 20, reply("a",
		wire.Part{Type: "tool-bash", State: wire.OutputAvailable, Input: []byte(`{"command":"ls -l"}`), Output: []byte(`"total 0"`)},
		wire.Part{Type: "dynamic-tool", ToolName: "weather", State: wire.OutputAvailable, Input: []byte(`{"city":"Oslo"}`), Output: []byte(`{"c":3}`)},
		wire.Part{Type: "tool-write_todos", State: wire.InputAvailable, Input: []byte(`{"todos":[{"content":"Test","status":"done"}]}`)},
		wire.Part{Type: "data-unknown", Data: []byte(`{"text":"skipped"}`)},
	))
	s.shows("● bash ls -l", "● weather", "[x] Test")
	s.ToggleDetail()
	s.shows("total 0", `{"city":"Oslo"}`, `{"c":3}`)
	s.hides("skipped")
}

func TestSteerMovesToTheStepThatTookIt(t *testing.T) {
	steer := user("s", "use flexbox")
	steer.Queued = true
	s := newScreen(t, 60, 20, reply("a", words("before")), steer)
	s.shows("before", "you  use flexbox", "queued")
	receipt, after := wire.Note{IDs: []string{"s"}}.Part(wire.ReceiptPart), words("after")
	s.stream("a", wire.Delta{Index: 1, Part: &receipt}, wire.Delta{Index: 2, Part: &after})
	s.shows("before", "you  use flexbox", "after")
	s.hides("queued")
	if n := strings.Count(s.text(), "flexbox"); n != 1 {
		t.Errorf("it shows %d times", n)
	}
}

func TestFilesOfEveryKind(t *testing.T) {
	s := newScreen(t, 80, 40, user("u", "look", shot(1),
		wire.Part{Type: wire.FilePart, MediaType: wire.PNG, Filename: "inline.png", URL: wire.DataURL(wire.PNG, sample.PNG(8, 8))},
		wire.Part{Type: wire.FilePart, MediaType: wire.PNG, Filename: "bad.png", URL: wire.DataURL(wire.PNG, []byte("no"))},
		wire.Part{Type: wire.FilePart, MediaType: wire.PNG, Filename: "gone.png"},
		wire.Part{Type: wire.FilePart, Filename: "big.log", URL: shot(2).URL, Bytes: 38e6, Route: wire.Staged, Reason: "too long"},
	))
	s.work()
	s.shows("▀", "shot1.png", "inline.png", "2000×1000 · 212 KB", "no preview", "▣ gone.png  name only", "▤ big.log  38 MB  staged: too long")
	for text, want := range map[string]string{"▀": "shot1.png", "inline.png": "inline.png", "big.log": "big.log"} {
		if open, _ := s.clickOn(text).(OpenMsg); open.File.Filename != want {
			t.Errorf("a click on %s opened %q", text, open.File.Filename)
		}
	}
	s.Apply(wire.Page{Messages: []wire.Message{reply("a", wire.Note{Text: "It was refused.", URLs: []string{shot(1).URL}}.Part(wire.DroppedPart))}})
	s.shows("shot1.png", "hidden from the model", "It was refused.")
}

func TestWithoutColourAnImageIsItsNameAndSize(t *testing.T) {
	s := newScreen(t, 60, 10, user("u", "look", shot(1)))
	s.pictures.Update(tea.ColorProfileMsg{Profile: colorprofile.ASCII})
	s.work()
	s.shows("look\n      ▣ shot1.png  2000×1000 · 212 KB")
	if len(s.fetched) > 0 {
		t.Errorf("fetched %v", s.fetched)
	}
}

func TestRetryCountsDownThenGoes(t *testing.T) {
	now := time.UnixMilli(1_000_000)
	s := newScreen(t, 60, 10, reply("a", wire.Note{Text: "Overloaded", Until: now.UnixMilli() + 2005}.Part(wire.RetryPart)))
	s.now = func() time.Time { return now }
	s.shows("Overloaded", "in 3 s")
	tick := s.Cmd()
	if s.Cmd() != nil {
		t.Error("two ticks are due")
	}
	now = now.Add(time.Second)
	s.Update(tick())
	s.shows("in 2 s")
	answer := words("Here.")
	s.stream("a", wire.Delta{Index: 1, Part: &answer})
	s.hides("Overloaded")
	if s.Update(tickMsg{s.Model}); s.Cmd() != nil {
		t.Error("it still ticks")
	}
}

func TestNotesAndEndings(t *testing.T) {
	failed := reply("a", wire.Note{Text: "The key was refused."}.Part(wire.ErrorPart))
	failed.Ending = wire.EndedFailed
	stopped := reply("b", wire.Note{Text: "the summary"}.Part(wire.CompactionPart), wire.Note{}.Part(wire.ForgetPart))
	stopped.Ending = wire.EndedStopped
	undo := wire.Message{ID: "c", Role: wire.System, Parts: []wire.Part{wire.Note{Text: "Undid a.css."}.Part(wire.UndoPart)}}
	s := newScreen(t, 70, 20, failed, stopped, undo)
	s.shows("✗ The key was refused.", "try again", "sees a summary", "Stopped. Send a message", "Undid a.css.")
	s.hides("the summary")
	s.clickOn("sees a summary")
	s.shows("the summary")
}

func TestOutsideTextCannotControlTheTerminal(t *testing.T) {
	const evil = "a\x1b[2J\x1b]0;title\a\x1b]52;c;eA==\x1b\\\x9b2J\u009b2J\x1b[5mb\rc\u202e"
	file := wire.Part{Type: wire.FilePart, Filename: evil, Route: wire.Staged, Reason: evil}
	image := shot(1)
	image.Filename = evil
	running := call(evil, evil, wire.Result{Text: evil})
	running.Preliminary = true
	parts := []wire.Part{
		words(evil + " &#27;[2J [a](http://b/&#27;c)\n```" + evil + "\n" + evil), {Type: wire.ReasoningPart, Text: evil}, file, running,
		call("edit", evil, wire.Result{Diff: evil, Files: []wire.Part{image}}),
		{Type: "tool-x", State: wire.OutputError, ErrorText: evil, Input: wire.Marshal(map[string]string{"command": evil + "\n"})},
		{Type: "tool-x", State: wire.OutputDenied, Approval: &wire.Approval{Reason: evil}},
	}
	for _, kind := range []string{wire.NoticePart, wire.ErrorPart, wire.DroppedPart, wire.CompactionPart, wire.UndoPart, wire.RetryPart} {
		parts = append(parts, wire.Note{Text: evil}.Part(kind))
	}
	s := newScreen(t, 80, 200, user("u", evil, file, image), reply("a", parts...), reply("live", words("")))
	ours := regexp.MustCompile("\x1b\\[([0-9;]{2,}|[0134])?m|\x1b]8;;(http://b/)?\a")
	check := func() {
		if bare := ours.ReplaceAllString(s.View(), ""); plain.Text(bare) != bare {
			t.Fatalf("%q", bare)
		}
	}
	for i := range len(evil) {
		s.stream("live", wire.Delta{Text: evil[i : i+1]})
		check()
	}
	s.ToggleDetail()
	check()
}

func TestDiffHidesNothing(t *testing.T) {
	got := ansi.Strip(strings.Join(Diff(theme.New(true), "+rm -rf x\r# harmless\x1b[2K and a long tail\r\n", 20), ""))
	if want := "+rm -rf x␍# harmless␛[2K and a long tail"; got != want {
		t.Errorf("got %q", got)
	}
}

func TestCodeIsHighlightedOutsideView(t *testing.T) {
	s := newScreen(t, 60, 10, reply("a", wire.Part{Type: wire.TextPart, State: wire.Streaming, Text: "```go\nfunc f() {\n"}))
	s.now = func() time.Time { return time.UnixMilli(0) }
	keyword := s.palette.Code.Paint("func")
	if s.work(); strings.Contains(s.View(), keyword) {
		t.Error("code that has only begun to arrive was lexed")
	}
	s.stream("a", wire.Delta{Text: "}\n```\n"})
	if s.work(); !strings.Contains(s.View(), keyword) {
		t.Errorf("%q", s.View())
	}
}

func TestSelectionCopiesTextAsWritten(t *testing.T) {
	const text = "Start of a sentence that wraps over lines."
	s := newScreen(t, 30, 20, reply("a", words(text+"\n```\nif a_long_name && another_long_name {\n    end\n```")))
	got := s.dragged(s.at("end"), s.at("Start"))
	if want := (CopyMsg{text + "\n\nif a_long_name && another_long_name {\n    e"}); got != want {
		t.Errorf("got %q", got)
	}
	if !strings.Contains(s.View(), s.palette.Selected.Paint("    e")) {
		t.Errorf("the selection is not marked: %q", s.View())
	}
}

func TestFindCountsMarksAndVisits(t *testing.T) {
	s := newScreen(t, 40, 10, history(1, 40)...)
	if n := s.Find("ANSWER 1"); n != 5 {
		t.Fatalf("found %d", n)
	}
	for _, want := range []int{5, 4, 3, 2, 1, 5} {
		s.shows(fmt.Sprintf("answer %d.", 8+2*want))
		if current, _ := s.Matches(); current != want || !strings.Contains(s.View(), "answer 1\x1b[m") {
			t.Fatalf("at match %d, want %d, marked:\n%q", current, want, s.View())
		}
		s.FindNext(-1)
	}
	s.Find("shot7.")
	s.shows("shot7.png")
	if s.Find(""); strings.Contains(s.View(), "\x1b[7") {
		t.Error("marks outlive the search")
	}
}

func TestStreamedCodeEndsUpColouredAsAWhole(t *testing.T) {
	code := "```go\n/*\n" + strings.Repeat("func in a comment\n", 5) + "*/\nvar x\n```\n"
	s := newScreen(t, 60, 20, reply("a", wire.Part{Type: wire.TextPart, State: wire.Streaming}))
	for i := range code {
		s.now = func() time.Time { return time.UnixMilli(int64(30 * i)) }
		s.stream("a", wire.Delta{Text: code[i : i+1]})
		s.work()
	}
	whole := newScreen(t, 60, 20, reply("a", words(code)))
	if whole.work(); s.View() != whole.View() {
		t.Errorf("got  %q\nwant %q", s.View(), whole.View())
	}
}
