package e2e

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

// Each testdata/home-VERSION.zip is the STAPLE_HOME that a version wrote, with
// what it then showed as shown.json. They are never written again.

func TestTheHomesOfEarlierVersionsOpenWholeAndCarryOn(t *testing.T) {
	t.Parallel()
	homes, _ := filepath.Glob("testdata/home-*.zip")
	if len(homes) == 0 {
		t.Fatal("there are no homes to open")
	}
	for _, path := range homes {
		t.Run(filepath.Base(path), func(t *testing.T) {
			w := newWorld(t)
			home, err := zip.OpenReader(path)
			if err != nil {
				t.Fatal(err)
			}
			defer home.Close()
			var want wire.Page
			if err := errors.Join(os.CopyFS(w.data, home), wire.Unmarshal([]byte(w.read("../staple/shown.json")), &want)); err != nil {
				t.Fatal(err)
			}
			found := decodeOutput[[]wire.Found](w, "history", "--all", "--json", "aardvark") // a word of an attached file
			if len(found) != 1 {
				t.Fatalf("found %+v", found)
			}
			if diff := cmp.Diff(want.Messages, w.stored(found[0].ID)); diff != "" {
				t.Errorf("the conversation has changed:\n%.3000s", diff)
			}

			term := w.screen("-r", found[0].ID)
			term.WaitFor("Both are blue now.", "│ an unsent draft", "draft.png")
			term.Press("enter")
			term.WaitFor("OK.", idle)
			last := w.model.Last()
			for _, text := range []string{"Fix the colours", "an aardvark", "big.log", "color: red", "and the footer", "Both are **blue** now.", "an unsent draft"} {
				if !strings.Contains(last.Text(), text) {
					t.Errorf("the model did not read %q in %q", text, last.Text())
				}
			}
			if len(last.Files()) != 4 {
				t.Errorf("the model got %d files", len(last.Files()))
			}
		})
	}
}

func TestWriteTheHomeOfThisVersion(t *testing.T) {
	version := os.Getenv("STAPLE_TEST_NEW_VERSION")
	if version == "" {
		t.Skip("set STAPLE_TEST_NEW_VERSION to write one")
	}
	w := newWorld(t)
	home, err := os.MkdirTemp("/tmp", "home") // its path is stored, so it must tell nothing of this machine
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(home)
	w.data, w.project = filepath.Join(home, "staple"), filepath.Join(home, "shop")
	w.env = append(w.env, "HOME="+home, "STAPLE_HOME="+w.data)
	w.write("a.css", []byte("p { color: red }\n"))

	steered := make(chan struct{})
	w.model.Reply(modeltest.Think("The style sheet will tell."), modeltest.Say("Let me look."), modeltest.Wait(steered), modeltest.Call("read", `{"path":"a.css"}`))
	w.model.Reply(modeltest.Call("edit", `{"path":"a.css","old":"red","new":"blue"}`), modeltest.Call("shell", `{"command":"cat a.css"}`))
	w.model.Reply(modeltest.Say("Both are **blue** now."))
	term := w.screen("Fix the colours", "-a", w.write("shot.png", sample.PNG(40, 30)), "-a", w.write("demo.gif", sample.GIF(2)),
		"-a", w.write("spec.pdf", sample.PDF("Blue")), "-a", w.write("notes.md", []byte("an aardvark\n")),
		"-a", w.write("big.log", bytes.Repeat([]byte("a line\n"), 20_000)))
	term.WaitFor("Let me look.")
	term.Type("and the footer")
	term.WaitFor("│ and the footer")
	term.Press("enter")
	term.WaitFor("queued")
	close(steered)
	term.WaitFor("Both are blue now.", idle)
	term.Type("an unsent draft")
	term.Paste(w.write("draft.png", sample.PNG(20, 20)))
	term.WaitFor("│ an unsent draft", "draft.png", "1 of 10")
	term.Signal(os.Interrupt)
	term.Wait()
	w.write("../staple/shown.json", []byte(w.output("show", "--json")))

	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	if err := errors.Join(archive.AddFS(os.DirFS(w.data)), archive.Close(), os.MkdirAll("testdata", 0o755),
		os.WriteFile("testdata/home-"+version+".zip", packed.Bytes(), 0o644)); err != nil {
		t.Fatal(err)
	}
}
