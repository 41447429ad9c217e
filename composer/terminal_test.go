//go:build unix

package composer

import (
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/staple/staple/composer/drafts"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/internal/termtest"
)

const overSSH = "SSH_CONNECTION=127.0.0.1 1 127.0.0.1 22"

func b64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func TestDraftAndUnacknowledgedMessageSurviveAKill(t *testing.T) {
	t.Parallel()
	folder, png := t.TempDir(), sample.PNG(90, 60)
	path := filepath.Join(t.TempDir(), "a.png")
	must(t, os.WriteFile(path, png, 0o600))
	term := launch(t, folder)
	term.Paste(path)
	term.Paste("first")
	term.Press("enter")
	key := sentKey(term.WaitFor("a.png " + digest(png)))
	must(t, os.Remove(path))
	term.Type("second")
	saved := func(path string) bool {
		data, _ := os.ReadFile(path) // it may have just been replaced
		return strings.Contains(string(data), "second")
	}
	eventually(t, "the save", func() bool {
		sheets, _ := filepath.Glob(filepath.Join(folder, "open", "*.json")) // one that is still being written has another ending
		return slices.ContainsFunc(sheets, saved)
	})
	if slot, _ := drafts.Folder(folder).Adopt("one"); slot != nil {
		t.Fatal("a running terminal's draft was adopted")
	}
	term.Kill()

	term = launch(t, folder)
	term.WaitFor("↑ first", "│ second")
	term.Press("enter")
	term.WaitFor("key "+key, "a.png "+digest(png), "words "+digest([]byte("second")))
}

func TestLongPasteWithoutBracketsArrivesWhole(t *testing.T) {
	t.Parallel()
	term, log := launch(t, t.TempDir()), logOf(12_000)
	term.Type(strings.ReplaceAll(log, "\n", "\r") + "end")
	if screen := term.WaitFor("[pasted 354 lines]"); strings.Contains(screen, "key ") {
		t.Fatalf("a line break sent a message:\n%s", screen)
	}
	term.Press("enter")
	term.WaitFor("words " + digest([]byte(log+"end")))
}

func TestExternalEditorEditsTheWordsAndAFold(t *testing.T) {
	t.Parallel()
	script, log := filepath.Join(t.TempDir(), "editor"), logOf(2000)
	must(t, os.WriteFile(script, []byte(`#!/bin/sh
echo >> "$0.runs"; printf 'edit %d? ' $(wc -l < "$0.runs"); read more; [ "$more" != fail ] || exit 3; echo "$more" >> "$1"`), 0o700))
	term := launch(t, t.TempDir(), "EDITOR="+script)
	runs := 0
	answer := func(text string) {
		runs++ // earlier prompts are still on the screen
		term.WaitFor(fmt.Sprintf("edit %d?", runs))
		term.Type(text + "\r")
	}
	term.Paste(log)
	term.Press("tab")
	term.WaitFor("e edit")
	term.Type("e")
	answer("one more line")
	term.WaitFor("[pasted 60 lines]")
	term.Type("x")
	term.WaitFor("lines]x")
	term.Press("ctrl+g")
	answer("yz")
	term.WaitFor("[pasted 60 lines]xyz")
	term.Press("ctrl+g")
	answer("fail")
	term.WaitFor("words are unchanged")
	term.Press("enter")
	term.WaitFor("words " + digest([]byte(log+"one more line\nxyz")))
}

func TestScreenshotIsTheNewestInItsFolder(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	term := launch(t, t.TempDir(), "XDG_SCREENSHOTS_DIR="+folder)
	term.Press("ctrl+r")
	term.WaitFor("no screenshot in")
	for age, name := range []string{".being-written.png", "notes.txt", "new.PNG", "old.png"} {
		path, at := filepath.Join(folder, name), time.Now().Add(-time.Duration(age)*time.Hour)
		must(t, os.WriteFile(path, sample.PNG(9, 9), 0o600))
		must(t, os.Chtimes(path, at, at))
	}
	term.Press("ctrl+r")
	term.WaitFor("▣ new.PNG", "1 of 10")
}

// offer answers the request for the list of types as kitty does, and returns
// the replies that carry data.
func offer(term *termtest.Term, id int, types, wanted, mime string, data []byte) []string {
	packet := func(rest string) string { return fmt.Sprintf("\x1b]5522;type=read:id=staple%d%s\x1b\\", id, rest) }
	term.WaitRaw(packet(";" + b64(".")))
	term.Type(packet(":status=OK") + packet(":status=DATA:mime="+b64(".")+";"+b64(types+"\n")) + packet(":status=DONE"))
	term.WaitRaw(packet(";" + b64(wanted)))
	replies := []string{packet(":status=OK")}
	for chunk := range slices.Chunk(data, 4096) {
		replies = append(replies, packet(":status=DATA:mime="+b64(mime)+";"+b64(string(chunk))))
	}
	return append(replies, packet(":status=DONE"))
}

func TestImageIsPastedThroughTheTerminalOverASlowLink(t *testing.T) {
	t.Parallel()
	term, png := launch(t, t.TempDir(), overSSH), sample.Noise(1, 500, 500)
	term.Press("ctrl+v")
	replies := offer(term, 1, "text/html image/bmp image/png", "image/png", "image/png", png)
	term.Type("what is this?")
	term.WaitFor("what is this?", "Pasting…")
	term.Press("enter")
	// The link stalls inside a reply, inside a terminator and inside an introducer.
	for i, cut := range []int{0, 900, len(replies[2]) - 1, 4} {
		term.Type(replies[i][:cut])
		time.Sleep(120 * time.Millisecond)
		term.Type(replies[i][cut:])
	}
	term.Type(strings.Join(replies[4:], ""))
	term.WaitFor("image-1.png "+digest(png), "words "+digest([]byte("what is this?")))
}

func TestTerminalThatRefusesOrIgnoresTheRequestGetsAHint(t *testing.T) {
	t.Parallel()
	term := launch(t, t.TempDir(), overSSH)
	term.Paste("")
	term.Type("kept")
	term.WaitFor("does not share its clipboard", "--server", "│ kept")

	term.Press("alt+v")
	offer(term, 2, "text/plain", "text/plain", "", nil)
	term.Type("\x1b]5522;type=read:id=staple2:status=EPERM\x1b\\")
	term.WaitFor("did not allow")

	term.Press("ctrl+o")
	term.WaitRaw("\x1b]52;c;" + b64("kept"))
}
