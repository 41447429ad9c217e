package e2e

import (
	"bytes"
	"crypto/sha256"

	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/internal/termtest"
	"github.com/staple/staple/wire"
)

// said is the words of the user's messages in a conversation.
func said(messages []wire.Message) (words []string) {
	for _, m := range messages {
		if m.Role == wire.User {
			words = append(words, m.Words())
		}
	}
	return words
}

// contents is every file under a folder, by its path.
func contents(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	err := filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		files[path] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestLostAndDamagedFilesAreNamedAndAttachingThemAgainMendsThem(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	lost, damaged, sound := sample.PNG(30, 20), sample.PDF("invoice"), sample.JPEG(20, 20)
	w.output("run", "look", "-a", w.write("lost.png", lost), "-a", w.write("damaged.pdf", damaged), "-a", w.write("sound.jpg", sound))
	blob := func(data []byte) string { return fmt.Sprintf("../staple/store/blobs/%x", sha256.Sum256(data)) }
	w.write(blob(damaged), make([]byte, len(damaged)))
	for _, gone := range []string{blob(lost), "../staple/copies", "../staple/sessions"} {
		if err := os.RemoveAll(filepath.Join(w.project, gone)); err != nil {
			t.Fatal(err)
		}
	}

	w.fails(1, "lost.png: the file is missing", "show", "--save", "out")
	w.fails(0, "damaged.pdf: the file is damaged", "show", "--json")
	w.fails(0, "", "show", "--html")
	if w.read("out/sound.jpg") != string(sound) {
		t.Error("the sound file was not saved")
	}
	term := w.screen("-c")
	term.WaitFor("lost.png", "OK.")
	term.Kill()
	if w.output("run", "-c", "hello") != "OK.\n" || len(w.model.Last().Files()) != 1 {
		t.Errorf("the model got %d files", len(w.model.Last().Files()))
	}

	w.output("run", "-c", "again", "-a", "lost.png", "-a", "damaged.pdf")
	if w.output("show", "--save", "mended"); w.read("mended/lost.png") != string(lost) || w.read("mended/damaged.pdf") != string(damaged) {
		t.Error("the files were not mended")
	}
}

func TestAStoreThatCannotBeReadIsRefusedUntouched(t *testing.T) {
	t.Parallel()
	for cause, spoil := range map[string]func(db []byte){
		"newer Staple":   func(db []byte) { db[62] = 1 }, // SQLite's user_version
		"not a database": func(db []byte) { clear(db[:4096]) },
	} {
		t.Run(cause, func(t *testing.T) {
			w := newWorld(t)
			w.output("run", "hi", "-a", w.write("a.png", sample.PNG(9, 9)))
			db := []byte(w.read("../staple/store/staple.db"))
			spoil(db)
			w.write("../staple/store/staple.db", db)
			before := contents(t, filepath.Join(w.data, "store"))

			w.env = append(w.env, "STAPLE_TOKEN=a-token-that-only-this-test-knows")
			for _, args := range [][]string{{"run", "hi", "-a", "a.png"}, {"history"}, {"show"}, {"rm", "a"}, {"serve", "--listen", "127.0.0.1:0"}} {
				w.fails(1, cause, args...)
			}
			term := termtest.Start(t, w.command(), termtest.Options{Width: 400, Height: 20})
			if term.WaitFor(cause); term.Wait() != 1 {
				t.Error("the screen did not fail")
			}
			if after := contents(t, filepath.Join(w.data, "store")); fmt.Sprint(after) != fmt.Sprint(before) {
				t.Errorf("the store has changed, from %d files to %d", len(before), len(after))
			}
		})
	}
}

// They race to create the store, keep the same file, and then all write to one conversation.
func TestEightProcessesShareOneStore(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	log := bytes.Repeat([]byte("a line\n"), 50_000)
	w.write("big.log", log)
	together := func(args func(words string) []string) (sent []string) {
		var all sync.WaitGroup
		for i := range 8 {
			sent = append(sent, fmt.Sprintf("from %d.", i))
			all.Go(func() { w.fails(0, "", args(fmt.Sprintf("from %d.", i))...) })
		}
		all.Wait()
		return sent
	}
	together(func(words string) []string { return []string{"run", "first " + words, "-a", "big.log"} })
	found := decodeOutput[[]wire.Found](w, "history", "--json")
	if len(found) != 8 {
		t.Fatalf("there are %d conversations", len(found))
	}
	for _, f := range found {
		if messages := w.stored(f.ID); len(messages) != 2 || messages[0].Files()[0].URL != wire.DataURL(messages[0].Files()[0].MediaType, log) {
			t.Errorf("%s is not whole", f.Name())
		}
	}

	w.model.Script(func(modeltest.Request) []modeltest.Step {
		return []modeltest.Step{modeltest.SaySlowly(streamLength, "O", "K.")}
	})
	sent := together(func(words string) []string { return []string{"run", "-r", found[0].ID, "then " + words} })
	stored, read := said(w.stored(found[0].ID)), w.model.Last().Text()
	for _, words := range sent {
		if len(stored) != 9 || !slices.Contains(stored, "then "+words) || strings.Count(read, "then "+words) != 1 {
			t.Fatalf("stored %q, and the model read %q", stored, read)
		}
	}
}
