package composer

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/staple/staple/composer/drafts"
	"github.com/staple/staple/internal/sample"
)

func TestUpAndDownLoseNothing(t *testing.T) {
	r := newRig(t)
	r.do(r.AttachData("old.png", sample.PNG(20, 20)))
	r.write("sent")
	r.deliver()
	r.do(r.AttachData("new.png", sample.PNG(30, 30)))
	r.keys("a", "ctrl+j", "b", "up")
	equal(t, "Up below the first row", r.Words(), "a\nb")
	r.keys("up", "up")
	equal(t, "recalled", r.Words()+" "+r.names(), "sent old.png")
	r.keys("down")
	equal(t, "back", r.Words()+" "+r.names(), "a\nb new.png")

	r.keys("up", "up")
	r = r.reopen()
	r.see("new.png")
	equal(t, "after a quit while looking", r.Words(), "a\nb")

	r.until("the recall", func() bool { return len(r.past) > 0 })
	r.keys("up", "up", "!")
	equal(t, "sent again", r.deliver().Files[0].Name, "old.png")
	r.keys("up", "up")
	equal(t, "the draft that it displaced", r.Words()+" "+r.names(), "a\nb new.png")
}

func TestClearedDraftIsRecalledWithItsFilesAndFolds(t *testing.T) {
	r, log := newRig(t), logOf(2000)
	path := r.file("a.txt", []byte("file"))
	r.pasteText(path)
	r.pasteText(log)
	r.write("x")
	r.do(r.Clear())
	equal(t, "empty", r.Empty(), true)
	r = r.reopen()
	must(t, os.Remove(path))
	r.until("the recall", func() bool { return len(r.past) > 0 })
	r.keys("up")
	r.see("[pasted 59 lines]x")
	msg := r.deliver()
	equal(t, "message", msg.Words+string(msg.Files[0].Data), log+"xfile")
}

func TestKeysTypedBeforeTheDraftIsRestoredAreKept(t *testing.T) {
	r := newRig(t)
	r.write("old")
	r = r.reopen()
	r.write("new")
	r.see("old")
	r.write("er")
	equal(t, "words", r.Words(), "old\nnewer")
}

func TestUnacknowledgedMessagesReturnWithTheirKeysAndWaitForEnter(t *testing.T) {
	r := newRig(t)
	r.do(r.AttachData("a.txt", []byte("a")))
	r.keys("1", "enter", "2", "enter", "3")
	one, two := r.sent(), r.sent()
	r = r.reopen()
	r.see("↑ 1  unsent: enter sends", "↑ 2  unsent", "│ 3")
	equal(t, "sent unasked", len(r.sends), 0)
	r.keys("enter")
	again := r.sent()
	equal(t, "first", again.Key+string(again.Files[0].Data), one.Key+"a")
	equal(t, "second", r.sent().Key, two.Key)
	equal(t, "third", r.sent().Words, "3")

	r.do(r.Sent(one.Key))
	r.do(r.Sent(two.Key))
	r = r.reopen()
	r.see("↑ 3")
	r.keys("up")
	equal(t, "taken back", r.Words(), "3")
	equal(t, "waiting", r.Waiting(), 0)
}

func TestTwoTerminalsKeepTheirOwnDraftsAndBothAreAdopted(t *testing.T) {
	a := newRig(t)
	a.write("from a")
	a.until("the save", func() bool { return a.holds([]byte("from a")) })
	b := openRig(t, a.config)
	b.write("from b")
	b.until("the save", func() bool { return b.holds([]byte("from b")) })
	equal(t, "b", b.Words(), "from b")
	must(t, a.Close())

	c := b.reopen()
	c.see("from b")
	d := openRig(t, a.config)
	d.see("from a")
	equal(t, "both", c.Words()+", "+d.Words(), "from b, from a")
}

func TestEachConversationHasItsOwnDraft(t *testing.T) {
	r := newRig(t)
	r.write("first")
	r.keys("enter")
	msg := r.sent()
	r.do(r.Switch("two"))
	r.write("second")
	r.do(r.Failed(msg.Key, os.ErrClosed))
	equal(t, "two", r.Words(), "second")
	r = r.reopen()
	r.see("│ first")
	r.do(r.Switch("two"))
	r.see("│ second")
}

func TestDeletedConversationLeavesNothingBehind(t *testing.T) {
	for name, forget := range map[string]func(*rig){
		"from the screen":       func(r *rig) { r.do(r.Forget("id")); r.keys("up"); must(t, r.Close()) },
		"from the command line": func(r *rig) { must(t, r.Close()); must(t, drafts.Folder(r.config.Drafts).Forget("id")) },
	} {
		r := newRig(t)
		r.do(r.AttachData("a.png", sample.PNG(20, 20)))
		r.write("began it")
		r.deliver()
		r.Rekey("id")
		r.do(r.AttachData("b.txt", []byte("unsent")))
		r.settle()
		forget(r)
		for path, data := range r.stored() {
			if len(data) > 0 {
				t.Errorf("%s: %s is left", name, path)
			}
		}
	}
}

func TestFolderThatCannotBeWrittenIsShownAndStopsNothing(t *testing.T) {
	blocker := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(blocker, nil, 0o600))
	r := openRig(t, Config{Directory: t.TempDir(), Drafts: filepath.Join(blocker, "drafts"), Key: "one"})
	r.pasteText(r.file("a.txt", []byte("a")))
	r.write("still")
	r.see("The draft is not being saved: ", "a.txt is attached but not saved")
	equal(t, "file", string(r.deliver().Files[0].Data), "a")

	must(t, os.Remove(blocker))
	r.write("mended")
	r.until("the warning to go", func() bool { return !strings.Contains(r.screen(), "not being saved") })
	equal(t, "saved", r.holds([]byte("mended")), true)
}

func TestDraftsArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no file modes")
	}
	r := newRig(t)
	r.pasteText(r.file("a.png", sample.PNG(20, 20)))
	r.write("one")
	r.deliver()
	r.write("two")
	must(t, r.Close())
	for path := range r.stored() {
		for _, path := range []string{path, filepath.Dir(path), r.config.Drafts} {
			if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s: %v, %v", path, info.Mode(), err)
			}
		}
	}
}
