package composer

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

func TestSendIsDisabledUntilThereAreWords(t *testing.T) {
	r := newRig(t)
	r.do(r.AttachData("a.png", sample.PNG(40, 30)))
	r.write("  ")
	r.pasteText(strings.Repeat(" \n", 500))
	r.settle()
	r.keys("enter")
	r.see("Send: add a few words", "A message needs words", "a.png", "1 of 10 files")
	equal(t, "waiting", r.Waiting(), 0)
	r.write("x")
	r.see("enter send")
}

func TestEnterWhileEncodingSendsWhenDoneAndLaterKeysAreTheNextMessage(t *testing.T) {
	r := newRig(t)
	r.pasteText(r.file("shot.png", sample.Noise(1, 900, 700)))
	r.write("look")
	r.keys("enter")
	if !r.Empty() || !strings.Contains(r.screen(), "look  preparing files") {
		t.Fatalf("the box is not free:\n%s", r.screen())
	}
	r.write("second")
	r.keys("enter")
	r.write("Ждём")
	first, second := r.sent(), r.sent()
	equal(t, "first", first.Words+" "+first.Files[0].MediaType, "look image/webp")
	equal(t, "second", fmt.Sprint(second.Words, len(second.Files)), "second0")
	equal(t, "the box", r.Words(), "Ждём")
}

func TestAFileRefusedAfterEnterSendsNothing(t *testing.T) {
	r := newRig(t)
	r.do(r.Attach(r.file("good.txt", []byte("fine")), r.file("cut.png", sample.PNG(200, 200)[:300])))
	r.write("look")
	r.keys("enter")
	r.write("more")
	r.see("Not attached: cut.png")
	r.settle()
	equal(t, "the box", r.Words()+"|"+r.names(), "look\nmore|good.txt")
	equal(t, "sent", len(r.sends)+r.Waiting(), 0)
}

func TestFailedSendComesBackWholeWithItsKeyUntilItIsEdited(t *testing.T) {
	r := newRig(t)
	r.do(r.AttachData("a.txt", []byte("a")))
	r.write("hello")
	r.keys("enter")
	first := r.sent()
	r.do(r.Failed(first.Key, errors.New("the server said \x1b[2Jno")))
	r.see("Not sent: the server said no", "hello", "a.txt")
	r.keys("enter")
	equal(t, "the key of a retry", r.sent().Key, first.Key)

	r.do(r.Failed(first.Key, context.Canceled))
	r.write("!")
	if edited := r.deliver(); edited.Key == first.Key || edited.Words != "hello!" || len(edited.Files) != 1 {
		t.Fatalf("an edited message went as %+v", edited)
	}
}

func TestWaitingMessagesShowInOrderAndComeBackInOrder(t *testing.T) {
	r := newRig(t)
	var keys []string
	for _, text := range []string{"one", "two", "three"} {
		r.write(text)
		r.keys("enter")
	}
	for _, text := range []string{"one", "two", "three"} {
		msg := r.sent()
		equal(t, "order", msg.Words, text)
		keys = append(keys, msg.Key)
	}
	r.write("typing")
	r.Sending(keys[0], "uploading big.log", 30, 60)
	r.see("one  uploading big.log", "50%")
	r.Sending(keys[0], "waiting for the server", 0, 0)
	r.see("↑ one  waiting for the server\n ↑ two  next\n ↑ three  next")
	r.do(r.Sent(keys[0]))
	r.do(r.Failed(keys[1], errors.New("no")))
	r.do(r.Failed(keys[2], errors.New("no")))
	r.write("!")
	equal(t, "the box", r.Words(), "two\nthree\ntyping!")
}

func TestTypedWordsPastTheLimitDisableSend(t *testing.T) {
	r := newRig(t)
	r.SetWords(strings.Repeat("😀", wire.MaxWords/2))
	r.write("ab")
	r.keys("enter")
	r.see("Send: cut 2 characters", "over the limit of 16000")
	r.keys("backspace", "backspace")
	equal(t, "length", wire.Length(r.deliver().Words), wire.MaxWords)
}

func TestNewlineKeys(t *testing.T) {
	r := newRig(t)
	r.keys("a", "ctrl+j", "b", "shift+enter", "c", "alt+enter", "d", `\`, "enter", "e")
	equal(t, "words", r.deliver().Words, "a\nb\nc\nd\ne")
}

func TestRecallHandsASentMessageBack(t *testing.T) {
	r := newRig(t)
	r.do(r.AttachData("a.pdf", sample.PDF("hi")))
	r.write("read")
	first := r.deliver()
	r.write("next")
	r.do(r.Recall(""))
	again := r.deliver()
	equal(t, "message", again.Words+"|"+again.Files[0].Name, "read\nnext|a.pdf")
	if again.Key == first.Key {
		t.Fatal("the service would take it for a repeat")
	}
}
