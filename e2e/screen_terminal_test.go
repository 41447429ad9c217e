package e2e

import (
	"encoding/base64"
	"fmt"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/termtest"
)

func TestReaderWhoScrolledUpIsNotMoved(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	term := w.screen()
	w.exchange(term, "first", numbered("- old line %03d", 1, 100)+"\n\nThe end.")
	release := make(chan struct{})
	w.model.Reply(modeltest.Say("Starting.\n\n"), modeltest.Wait(release), modeltest.Say(strings.SplitAfter(numbered("- new line %03d", 1, 100), "\n")...))
	enter(term, "second")
	term.WaitFor("Starting.")
	term.Press("pgup")
	term.Wheel(10, 10, -2)
	term.Type("mark") // once it shows, so has the scrolling
	reading := func(screen string) string { return strings.Join(strings.Split(screen, "\n")[1:20], "\n") }
	before, written := reading(term.WaitFor("│ mark", "↓ more")), len(term.Raw())

	close(release)
	if after := reading(term.WaitGone("esc stop")); after != before {
		t.Errorf("the view moved from\n%s\nto\n%s", before, after)
	}
	if since := term.Raw()[written:]; strings.Contains(since, "old") || strings.Contains(since, ansi.EraseEntireScreen) {
		t.Errorf("the history was drawn again: %q", since)
	}
	term.Press("ctrl+end")
	term.WaitFor("new line 100")
}

func TestEscapesFromModelsToolsAndNamesStayText(t *testing.T) {
	t.Parallel()
	const hostile = "\x1b[2J\x1b]0;taken\a\x1b]52;c;c3RvbGVu\a\x1b[?1049l"
	w := newWorld(t)
	w.write("log.txt", []byte("10%\r100%"+hostile+" done\n"))
	w.model.Reply(modeltest.Call("read", `{"path":"log.txt"}`))
	w.model.Reply(modeltest.Say("Before ", hostile[:7], hostile[7:], " after."))
	live := w.screen("read it"+hostile, "-a", w.write("a"+hostile+"b.txt", []byte("text\n")))
	live.WaitFor("after.", idle)

	for _, term := range []*termtest.Term{live, w.screen("-c")} {
		term.WaitFor("after.")
		term.Press("ctrl+o")
		term.WaitFor("100% done", "b.txt")
		term.Press("ctrl+r")
		term.WaitFor("› read it", "after.")
		for _, sequence := range []string{"\x1b]0;taken", "\x1b]52;", "\x1b[?1049l"} {
			if strings.Contains(term.Raw(), sequence) {
				t.Errorf("%q reached the terminal", sequence)
			}
		}
	}
}

// wantRestored checks that each mode was last switched off.
func wantRestored(t *testing.T, output string) {
	t.Helper()
	for on, off := range map[string]string{
		ansi.SetModeAltScreenSaveCursor: ansi.ResetModeAltScreenSaveCursor,
		ansi.SetModeBracketedPaste:      ansi.ResetModeBracketedPaste,
		ansi.SetModeMouseButtonEvent:    ansi.ResetModeMouseButtonEvent,
		ansi.SetModeFocusEvent:          ansi.ResetModeFocusEvent,
		ansi.SetModifyOtherKeys2:        ansi.ResetModifyOtherKeys,
		ansi.PushKittyKeyboard(1):       ansi.PopKittyKeyboard(1),
		ansi.HideCursor:                 ansi.ShowCursor,
	} {
		if strings.LastIndex(output, off) <= strings.LastIndex(output, on) {
			t.Errorf("%q is not followed by %q", on, off)
		}
	}
}

func TestEveryWayOutRestoresTheTerminalAndKeepsTheDraft(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	draft := ""
	for i, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT} {
		term := w.screen()
		term.WaitFor("│ " + draft)
		term.Type(fmt.Sprint(i))
		draft += fmt.Sprint(i)
		term.WaitFor("│ " + draft)
		term.Signal(signal)
		term.Wait()
		wantRestored(t, term.Raw())
	}
	term := w.screen()
	term.WaitFor("│ 012")
	term.Press("ctrl+c")
	term.WaitFor("Cleared")
	term.Press("ctrl+d")
	if status := term.Wait(); status != 0 {
		t.Errorf("exit status %d", status)
	}
	wantRestored(t, term.Raw())
}

func TestEditorAndShellGetAPlainTerminal(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	editor := w.write("../editor", []byte("#!/bin/sh\necho editing; read words; echo \"$words\" > \"$1\"\n"))
	if err := os.Chmod(editor, 0o700); err != nil {
		t.Fatal(err)
	}
	shell := w.command("-i")
	shell.Path, shell.Args[0] = "/bin/sh", "sh"
	shell.Env = append(shell.Env, "EDITOR="+editor, "PS1=prompt> ")
	term := termtest.Start(t, shell, termtest.Options{})
	term.Type(binary + "\n")
	term.WaitFor(idle)

	term.Press("ctrl+g")
	term.WaitFor("editing")
	wantRestored(t, term.Raw())
	term.Type("from the editor\n")
	term.WaitFor("│ from the editor")

	term.Press("ctrl+z")
	term.WaitFor("Stopped")
	wantRestored(t, term.Raw())
	term.Type("fg\n")
	term.WaitFor("│ from the editor")
	term.Press("ctrl+c", "ctrl+c")
	term.WaitGone("╭")
}

func TestNewLinesAndSend(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	term := w.screen()
	term.Type("one")
	term.WaitFor("ctrl+j new line")
	term.Press("ctrl+j")
	term.Type("two")
	term.Press("shift+enter")
	w.exchange(term, "three", "Three lines.")
	w.wantAsked("one\ntwo\nthree")
}

func TestControlCStopsThenClearsThenQuits(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.model.Reply(modeltest.Say("Going on and"), modeltest.Stall())
	term := w.screen("go")
	term.WaitFor("Going on and")
	term.Type("a draft")
	term.Press("ctrl+c")
	term.WaitFor("Stopped.", "│ a draft")
	term.Press("ctrl+c")
	term.WaitGone("│ a draft")
	term.Press("up")
	term.WaitFor("│ a draft")
	term.Press("ctrl+c", "ctrl+c")
	if status := term.Wait(); status != 0 {
		t.Errorf("exit status %d", status)
	}
}

func TestFitsNarrowTerminalsAndFollowsAResize(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	term := w.screenOn(termtest.Options{Width: 40, Height: 16})
	w.model.Reply(modeltest.Say("This answer is too long for one line of a narrow terminal."))
	enter(term, "hello")
	term.WaitFor("terminal.", "claude-sonnet-5-5", "? keys", "─╯")
	term.Resize(5, 3)
	term.Resize(120, 30)
	term.WaitFor("This answer is too long for one line of a narrow terminal.", "~/shop", "tokens", idle)
}

func TestColoursFollowTheTerminal(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.screenOn(termtest.Options{Light: true}).WaitRaw("38;5;25")
	w.screen().WaitRaw("38;5;75")

	w.env = append(w.env, "NO_COLOR=1")
	term := w.screen()
	w.exchange(term, "code", "```go\nfunc main() {}\n```\n\nDone.")
	if colour := regexp.MustCompile(`\x1b\[([0-9]+;)*(3[0-8]|4[0-8]|9[0-7])([;:][0-9;:]*)?m`).FindString(term.Raw()); colour != "" {
		t.Errorf("with NO_COLOR the output has %q", colour)
	}
}

func TestCopiesCodeAndSelections(t *testing.T) {
	t.Parallel()
	copied := func(text string) string { return "]52;c;" + base64.StdEncoding.EncodeToString([]byte(text)) }
	w := newWorld(t)
	w.env = append(w.env, "SSH_TTY=/dev/pts/9", "SSH_CONNECTION=a b c d")
	term := w.screen()
	w.exchange(term, "how?", "```sh\nmake all\n```\n\nThat builds everything.")
	enter(term, "/copy")
	term.WaitFor("code  make all")
	term.Press("down", "enter")
	term.WaitRaw(copied("make all"))

	term.WaitFor("Copied")
	x, y := term.Locate("builds everything")
	term.Drag(x, y, x+len("builds")-1, y)
	term.WaitRaw(copied("builds"))
}

func TestCommandMenuAndHelp(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("notes.txt", []byte("a note\n"))
	term := w.screen()
	term.Type("?")
	term.WaitFor("Help", "ctrl+j")
	term.Press("esc")
	term.Type("/at")
	term.WaitFor("/attach PATH")
	term.Press("enter")
	term.WaitFor("│ /attach")
	term.Type("notes.txt")
	term.WaitFor("│ /attach notes.txt")
	term.Press("enter")
	term.WaitFor("1 of 10 files")

	enter(term, "/nonsense")
	term.WaitFor("there is no command /nonsense", "│ /nonsense")
	term.Press("ctrl+u")
	enter(term, "/model")
	term.WaitFor("anthropic/claude-haiku-4-5")
	term.Type("opus")
	term.Press("enter")
	term.WaitFor("The model is now anthropic/claude-opus-5-5")
	enter(term, "/effort high")
	term.WaitFor("high effort")
	w.exchange(term, "/tmp is full", "So it is.")
	if request := w.model.Last(); request.Model != "claude-opus-5-5" || request.Effort != "high" || !strings.Contains(request.Text(), "a note") {
		t.Errorf("%s was asked with the effort %q: %q", request.Model, request.Effort, request.Text())
	}
}
