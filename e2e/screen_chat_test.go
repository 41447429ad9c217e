package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/internal/termtest"
	"github.com/staple/staple/wire"
)

// idle is on the screen while the draft is empty and no turn runs.
const idle = "ctrl+r history"

// enter types a line as a person would, and presses Enter.
func enter(term *termtest.Term, line string) {
	term.Type(line)
	term.WaitFor("│ " + line)
	term.Press("enter")
}

// exchange sends words, and waits for the turn to end with this answer.
func (w *world) exchange(term *termtest.Term, words, answer string) {
	w.t.Helper()
	w.model.Reply(modeltest.Say(answer))
	enter(term, words)
	term.WaitFor(answer[strings.LastIndexByte(answer, '\n')+1:], idle)
}

func (w *world) quit(term *termtest.Term) {
	w.t.Helper()
	enter(term, "/quit")
	if status := term.Wait(); status != 0 {
		w.t.Fatalf("exit status %d:\n%s", status, term.Screen())
	}
}

// journal is the latest conversation, as the service has it.
func (w *world) journal() []wire.Message {
	w.t.Helper()
	var page wire.Page
	if err := wire.Unmarshal([]byte(w.output("show", "--json")), &page); err != nil {
		w.t.Fatal(err)
	}
	return page.Messages
}

func (w *world) wantAsked(words ...string) {
	w.t.Helper()
	var got []string
	for _, m := range w.journal() {
		if m.Role == wire.User {
			got = append(got, m.Words())
		}
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", words) {
		w.t.Errorf("the journal holds the messages %q; want %q", got, words)
	}
}

func numbered(format string, from, to int) string {
	var lines []string
	for n := from; n <= to; n++ {
		lines = append(lines, fmt.Sprintf(format, n))
	}
	return strings.Join(lines, "\n")
}

func TestFilesAndAnswerAreThereAfterQuitting(t *testing.T) {
	t.Parallel()
	screenshot := sample.Screenshot(1, 3840, 2160)
	for _, place := range []string{"embedded", "served"} {
		t.Run(place, func(t *testing.T) {
			w := newWorld(t)
			if place == "served" {
				w.serve()
			}
			const source = "package shop\n\nconst columns = 2 // 幅\n"
			pdf := sample.PDF("Totals must wrap")
			paths := []string{w.write("my shot.png", screenshot), w.write("steps.gif", sample.GIF(3)), w.write("spec.pdf", pdf), w.write("grid.go", []byte(source))}
			release := make(chan struct{})
			w.model.Reply(modeltest.Say("The grid has "), modeltest.Wait(release), modeltest.Say("a **fixed** column."))

			term := w.screenOn(termtest.Options{Width: 120, Height: 50})
			term.Paste(strings.ReplaceAll(strings.Join(paths, " "), "my shot", `my\ shot`))
			term.WaitFor("my shot.png", "steps.gif", "spec.pdf", "grid.go", "WebP", "4 of 10 files", "Send: add a few words")
			enter(term, "Why do the totals overlap?")
			term.WaitFor("The grid has", "esc stop")
			close(release)
			term.WaitFor("The grid has a fixed column.", "of context", idle)
			w.quit(term)

			request := w.model.Last()
			if files := request.Files(); len(files) != 3 || !bytes.Equal(files[2].Data, pdf) || !strings.Contains(request.Text(), source) {
				t.Errorf("the model got %d files and the text %q", len(files), request.Text())
			}
			for _, path := range paths {
				if err := os.Remove(path); err != nil {
					t.Fatal(err)
				}
			}
			term = w.screenOn(termtest.Options{Width: 120, Height: 50}, "-c")
			term.WaitFor("Why do the totals overlap?", "my shot", "steps", "spec.pdf", "grid.go", "The grid has a fixed column.", "▀")
			term.Click(term.Locate("grid.go"))
			term.WaitFor("const columns = 2 // 幅")
		})
	}
}

func TestFirstRunSetsUpAProvider(t *testing.T) {
	t.Parallel()
	w := newBareWorld(t)
	term := w.screen()
	term.WaitFor("Choose who runs the model")
	term.Press("ctrl+r")
	term.WaitFor("No conversation here yet")
	term.Press("esc")

	_, first := term.Locate("› ")
	_, compat := term.Locate(" compat ")
	for range compat - first {
		term.Press("down")
	}
	term.Press("enter")
	term.WaitFor("Server address")
	term.Paste(w.model.URL + "/v1")
	term.Press("enter")
	term.WaitFor("API key")
	term.Paste(modeltest.Key + "\n")
	term.WaitFor("••••")
	term.Press("enter")
	name := w.model.Model(model.Chat).Name()
	term.WaitFor("Saved in", name)
	term.Press("enter")
	term.WaitFor("The model is now " + name)
	w.exchange(term, "hello", "Set up and ready.")
	w.quit(term)
	if strings.Contains(term.Raw(), modeltest.Key) {
		t.Error("the key was shown")
	}
	w.exchange(w.screen(), "again", "Still set up.")
}

func TestWordsAndFilesFromTheCommandLine(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.write("chart.png", sample.PNG(64, 48))
	term := w.screen("-a", "chart.png")
	term.WaitFor("chart.png", "Send: add a few words")
	term.Press("ctrl+c", "ctrl+c")
	term.Wait()

	w.model.Reply(modeltest.Say("A gradient."))
	term = w.screen("what is this?", "-a", "chart.png")
	term.WaitFor("A gradient.", idle)
	w.quit(term)

	w.model.Reply(modeltest.Say("Mostly red."))
	w.screen("-c", "which colour?", "--model", "anthropic/claude-opus-5-5").WaitFor("A gradient.", "Mostly red.", "claude-opus-5-5")
	if request := w.model.Last(); request.Model != "claude-opus-5-5" || len(request.Files()) != 1 {
		t.Errorf("the model %s got %d files", request.Model, len(request.Files()))
	}
}

func TestUnknownConversationEndsWithTheReason(t *testing.T) {
	t.Parallel()
	term := termtest.Start(t, newWorld(t).command("-r", "feed"), termtest.Options{})
	if status := term.Wait(); status != 1 || !strings.Contains(term.Screen(), `no conversation has the id "feed"`) {
		t.Errorf("exit status %d:\n%s", status, term.Screen())
	}
}

func TestLargeFilesAreStagedForTheTools(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	line := []byte("2027-01-04 12:00:00 INFO a request that went well enough....\n")
	log := w.write("../server.log", append(bytes.Repeat(line, 60_000_000/len(line)), "FATAL the needle\n"...))
	book := w.write("../sales.xlsx", sample.Workbook("North", "South"))
	w.model.Script(func(r modeltest.Request) []modeltest.Step {
		if results := r.Blocks(model.Result); len(results) > 0 {
			return []modeltest.Step{modeltest.Say("Found: " + results[0].Text)}
		}
		var folder string
		for word := range strings.FieldsSeq(r.Text()) {
			if strings.Contains(word, "/session/user-input/") {
				folder = filepath.Dir(strings.TrimLeft(word, "`\""))
			}
		}
		command := fmt.Sprintf("cd %s && grep FATAL server.log && head -c 2 sales.xlsx", folder)
		return []modeltest.Step{modeltest.Call("shell", fmt.Sprintf(`{"command":%q}`, command))}
	})

	term := w.screen("--approve", "all")
	term.Paste(log + " " + book)
	term.WaitFor("server.log", "sales.xlsx", "staged")
	enter(term, "What went wrong?")
	term.WaitFor("Found: FATAL the needle", "PK", "staged", idle)
	if size := len(w.model.Last().Body); size > 100_000 {
		t.Errorf("the request has %d bytes, so a file is in the prompt", size)
	}
}

func TestRefusedFileComesBackToTheComposer(t *testing.T) {
	t.Parallel()
	w := newBareWorld(t)
	w.env = append(w.env, w.model.Env(model.Anthropic)...)
	w.model.RefuseFile(func(model.Block) bool { return true })
	term := w.screen()
	term.Paste(w.write("odd.png", sample.PNG(64, 48)))
	term.WaitFor("1 of 10 files")
	enter(term, "look at this")
	if screen := term.WaitFor("Could not process image", "│ look at this", "1 of 10 files", "esc esc clear"); strings.Count(screen, "was refused") != 1 {
		t.Errorf("want the refusal once:\n%s", screen)
	}
	term.Press("ctrl+c")
	term.WaitFor(idle)
	w.exchange(term, "hello", "Hello again.")
}

func TestChipIsViewedAndCroppedWithTheMouse(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	term := w.screen("-a", w.write("wide.png", sample.PNG(1000, 560)))
	term.WaitFor("▣ wide.png")
	term.Click(term.Locate("wide.png"))
	term.WaitFor("1000×560")
	term.Press("enter")
	term.WaitFor("zoom", "▀")
	term.Press("esc")
	term.WaitFor("╭")
	term.Type("c")
	term.WaitGone("╭")
	term.Drag(30, 8, 60, 16)
	term.Type("c")
	term.Press("enter")
	term.WaitFor("╭", "▣ wide.png")
	w.exchange(term, "just this part", "Seen.")
	if file := w.journal()[0].Files()[0]; file.Width < 100 || file.Width > 500 {
		t.Errorf("the image that was sent is %d wide", file.Width)
	}
}
