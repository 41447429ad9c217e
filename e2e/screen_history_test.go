package e2e

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/staple/staple/internal/sample"
)

// holds reports whether a file in Staple's folder, of those whose name has
// this ending, has this text.
func (w *world) holds(ending, text string) (found bool) {
	_ = filepath.WalkDir(w.data, func(path string, _ fs.DirEntry, _ error) error {
		data, _ := os.ReadFile(path) // a folder, or a file that was just replaced
		found = found || strings.HasSuffix(path, ending) && bytes.Contains(data, []byte(text))
		return nil
	})
	return found
}

// awaitDraft waits until a draft has its final name, which a half-written one has not.
func (w *world) awaitDraft(words string) {
	w.t.Helper()
	w.awaitDisk("the draft", func() bool { return w.holds(".json", words) })
}

// awaitDisk waits for what the screen cannot show: a write in the background.
func (w *world) awaitDisk(what string, ok func() bool) {
	w.t.Helper()
	for deadline := time.Now().Add(time.Minute); !ok(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func TestDraftIsBackAfterAKill(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	shot := w.write("shot.png", sample.PNG(320, 200))
	term := w.screen()
	term.Paste(shot)
	term.WaitFor("1 of 10 files")
	term.WaitGone("preparing")
	term.Type("ten minutes of thought")
	w.awaitDraft("ten minutes of thought")
	term.Kill()
	if err := os.Remove(shot); err != nil {
		t.Fatal(err)
	}

	term = w.screen()
	term.WaitFor("│ ten minutes of thought", "shot.png")
	term.Press("enter")
	term.WaitFor("OK.", idle)
	if files := w.model.Last().Files(); len(files) != 1 {
		t.Errorf("the model got %d files", len(files))
	}

	term.Type("a second thought")
	w.awaitDraft("a second thought")
	term.Kill()
	w.screen("-c").WaitFor("OK.", "│ a second thought")
}

func TestSearchJumpsToAnOldMessage(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	term := w.screen()
	w.exchange(term, "About the shop", "Go on.")
	w.exchange(term, "Where is 東京の倉庫 kept?", "In the warehouse table.")
	for n := range 12 {
		w.exchange(term, fmt.Sprint("filler ", n), numbered("- row %d", 1, 5)+fmt.Sprintf("\n\nAnswer %d.", n))
	}
	enter(term, "/new")
	term.WaitFor("What shall we work on?")
	w.exchange(term, "Something else", "Quite.")

	term.Press("ctrl+r")
	term.WaitFor("› Something else", "About the shop", "Quite.", "just now", "claude-sonnet-5-5")
	term.Type(`"(* OR`)
	term.WaitFor("Nothing matches")
	term.Press("ctrl+u")
	term.Type("倉庫")
	term.Press("enter") // before the results are there
	if screen := term.WaitFor("東京の倉庫", "In the warehouse table.", "↓ more"); strings.Contains(screen, "Answer 11.") {
		t.Errorf("the end is in sight:\n%s", screen)
	}

	w.quit(term)
	term = w.screen("-r", strings.Fields(term.Screen())[5])
	term.WaitFor("Answer 11.")
	term.Press("ctrl+f")
	term.Type("WAREHOUSE")
	term.WaitFor("1 of 1", "In the warehouse table.")
}

func TestRenameArchiveForkAndDelete(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	term := w.screen()
	w.exchange(term, "first question", "First answer.")
	w.exchange(term, "a private remark", "Second answer.")
	enter(term, "/fork")
	term.WaitFor("› staple  Second answer.")
	term.Press("down", "down", "enter")
	term.WaitFor("This is the fork", "First answer.")
	term.WaitGone("Second answer.")

	term.Press("ctrl+r")
	term.WaitFor("› first question (fork)")
	term.Press("ctrl+t", "ctrl+u")
	term.Type("Branch")
	term.Press("enter")
	term.WaitFor("Renamed.", "› Branch")
	term.Press("ctrl+s")
	term.WaitFor("Archived.", "1 · this project")

	term.Press("enter")
	term.WaitFor("Second answer.", idle)
	term.Type("an unsent secret")
	w.awaitDraft("an unsent secret")
	term.Press("ctrl+r")
	term.WaitFor("› first question")
	term.Press("ctrl+x")
	term.WaitFor("Delete this conversation?")
	term.Press("enter")
	term.Type("y")
	term.WaitFor("Deleted, but a copy", "No conversation here yet")
	term.Press("tab", "tab")
	term.WaitFor("› Branch", "archived")
	term.Press("esc")
	term.WaitFor("What shall we work on?")
	w.awaitDisk("the words to go", func() bool { return !w.holds("", "a private remark") && !w.holds("", "an unsent secret") })
}

func TestGalleryLeadsBackToAnImage(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.output("run", "the older one", "-a", w.write("older.png", sample.PNG(320, 200)))
	w.output("run", "the newer one", "-a", w.write("newer.png", sample.PNG(300, 200)))
	term := w.screen()
	enter(term, "/gallery")
	term.WaitFor("› newer.png", "older.png", "▀")
	term.Press("right")
	term.Type("c")
	term.WaitFor("the older one", idle)

	enter(term, "/files")
	term.WaitFor("› older.png")
	term.Press("enter")
	term.WaitFor("zoom", "▀")
	term.Type("a")
	term.WaitFor("1 of 10 files")
}
