package composer

import (
	"fmt"
	"strings"
	"testing"

	"github.com/staple/staple/wire"
)

func logOf(bytes int) string {
	var log strings.Builder
	for i := 0; log.Len() < bytes; i++ {
		fmt.Fprintf(&log, "%05d\tWARN запрос failed?  \n", i)
	}
	return log.String()
}

func TestShortPasteIsTextAndKeepsItsTabs(t *testing.T) {
	r := newRig(t)
	r.pasteText("a\tb\r\nc\rd")
	r.see("a→b", "│ c ", "│ d ")
	equal(t, "words", r.deliver().Words, "a\tb\nc\nd")
}

func TestPasteExpandsVerbatimWhereverItIs(t *testing.T) {
	long := "\n\t  indented\n" + logOf(2000) + "\n\n"
	for name, c := range map[string]struct{ before, paste, after, want string }{
		"in the middle":      {"see ", long, " ok", "see " + long + " ok"},
		"alone":              {"", long, "", startMark + long + endMark},
		"among typed blanks": {"  ", long, "  ", startMark + long + endMark},
		"with solid ends":    {" ", "a" + long + "z", " ", "a" + long + "z"},
		"short and indented": {"", "    if x:\n        y", "", startMark + "    if x:\n        y"},
		"an empty last cell": {"", "a\tb\t", "", "a\tb\t" + endMark},
		"hiding a command":   {" ", "!rm" + long + "z", "", startMark + "!rm" + long + "z"},
		"in a command":       {"!echo ", long + "z\n", "", "!echo " + long + "z"},
		"a word":             {"", " word ", "", "word"},
		"controls":           {"x", "\x1b[2J\u202e\uFFFD\U00104001\x00", "y", "x\x1b[2J\u202e\uFFFD\U00104001\x00y"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.write(c.before)
			r.pasteText(c.paste)
			r.write(c.after)
			if view := r.View(); strings.Contains(view, "\x1b[2J") || strings.ContainsAny(view, "\u202e\x00") {
				t.Fatalf("the view holds %q", view)
			}
			words := r.deliver().Words
			equal(t, "words", words, c.want)
			equal(t, "after the wire's trim", wire.Trim(words), words)
		})
	}
}

func TestPasteInPiecesIsOnePaste(t *testing.T) {
	for _, size := range []int{9_000, 60_000, 300_000} {
		r, log := newRig(t), logOf(size)
		for rest := strings.ReplaceAll(log, "\n", "\r\n"); rest != ""; {
			piece := wire.Cut(rest, 1021)
			r.pasteText(piece)
			rest = rest[len(piece):]
		}
		r.write("explain")
		msg := r.deliver()
		if size < wire.MaxWords {
			equal(t, "words", msg.Words, log+"explain")
			continue
		}
		equal(t, "message", fmt.Sprint(msg.Words, len(msg.Files), msg.Files[0].Name), "explain1pasted-1.txt")
		equal(t, "file", string(content(t, msg.Files[0])), log)
	}
}

func TestPasteThatFitsExactlyStaysWords(t *testing.T) {
	r := newRig(t)
	r.pasteText(strings.Repeat("x", wire.MaxWords))
	equal(t, "files", len(r.deliver().Files), 0)

	r.write("a")
	r.pasteText(strings.Repeat("x", wire.MaxWords))
	r.write("b")
	r.pasteText(strings.Repeat("y", wire.MaxWords))
	r.see("pasted-1.txt", "pasted-2.txt")
	equal(t, "words", r.Words(), "ab")
}

func TestPasteWithoutBracketsNeverSends(t *testing.T) {
	for _, text := range []string{"a\nb", "one\n\ntwo\tthree @x\\\n", logOf(60_000)} {
		r := newRig(t)
		r.flood(strings.ReplaceAll(text, "\n", "\r"))
		r.until("the paste to end", func() bool { return !r.Busy() })
		equal(t, "waiting", r.Waiting(), 0)
		r.write("why?")
		msg := r.deliver()
		if len(msg.Files) > 0 {
			msg.Words = string(msg.Files[0].Data) + msg.Words
		}
		equal(t, "message", msg.Words, text+"why?")
	}
}

func TestQuickEnterWithNothingAfterItSends(t *testing.T) {
	r := newRig(t)
	r.flood("hello there\r")
	equal(t, "words", r.sent().Words, "hello there")
}

func TestDropWithoutBracketsAttaches(t *testing.T) {
	r := newRig(t)
	r.write("see ")
	r.flood("'" + r.file("my notes.txt", []byte("n")) + "' ")
	r.see("▤ my notes.txt")
	equal(t, "words", r.Words(), "see ")
}

func TestFoldOpensAndIsRemovedFromItsChip(t *testing.T) {
	r, log := newRig(t), logOf(2000)
	r.write("a")
	r.pasteText(log)
	r.write("b")
	r.see("a[pasted 59 lines]b")
	r.keys("tab", "enter")
	r.until("the viewer", func() bool { return len(r.opens) == 1 })
	equal(t, "opened", string(r.opens[0].Data), log)
	r.keys("delete")
	equal(t, "words", r.Words(), "ab")
}

func TestFoldThatTypingTakesPastTheLimitCanBecomeAFile(t *testing.T) {
	r, paste := newRig(t), strings.Repeat("x", wire.MaxWords)
	r.pasteText(paste)
	r.write("why")
	r.see("Send: cut 3 characters")
	r.keys("tab", "f")
	msg := r.deliver()
	equal(t, "message", msg.Words+string(msg.Files[0].Data), "why"+paste)
}
