package composer

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/composer/drafts"
	"github.com/staple/staple/encode"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

// accepted makes the checks that the service makes.
func accepted(t *testing.T, msg SendMsg) {
	t.Helper()
	send := wire.Send{Text: msg.Words, ClientKey: msg.Key}
	for _, file := range msg.Files {
		attachment := file.Attachment()
		var err error
		if file.Route == wire.Staged {
			attachment.Upload, err = drafts.Sum(strings.NewReader(string(content(t, file))))
		} else {
			_, err = encode.Check(t.Context(), attachment.MediaType, attachment.Data)
		}
		must(t, err)
		send.Attachments = append(send.Attachments, attachment)
	}
	body := wire.Marshal(send)
	var got wire.Send
	must(t, wire.Decode(body, &got))
	equal(t, "the words that arrive", got.Text, msg.Words)
	equal(t, "within the body's limit", len(body) <= wire.MaxSendBody, true)
}

func fits(t *testing.T, r *rig, width, height int) {
	t.Helper()
	lines := strings.Split(r.View(), "\n")
	if len(lines) > height || len(lines) != r.Height() {
		t.Fatalf("%d lines in %d:\n%s", len(lines), height, r.screen())
	}
	for _, line := range lines {
		if wide := ansi.StringWidth(line); wide > width || wide < width && !strings.HasPrefix(ansi.Strip(line), " ↑") {
			t.Fatalf("%d columns in %d: %q", wide, width, line)
		}
		if strings.ContainsFunc(ansi.Strip(line), func(r rune) bool { return r < ' ' || r >= 0x100000 }) || strings.Contains(line, "[2J") {
			t.Fatalf("the view holds %q", line)
		}
	}
	if at := r.Cursor(); at != nil && (at.X < margin || at.X > width-margin || at.Y < 1 || at.Y > len(lines)-2) {
		t.Fatalf("the cursor is at %v:\n%s", at.Position, r.screen())
	}
}

func TestWhateverIsLetThroughIsAcceptedAndTheBoxKeepsItsShape(t *testing.T) {
	files := [][]byte{
		sample.PNG(50, 50), sample.JPEG(300, 20), sample.GIF(2), sample.PNG(50, 50)[:90], sample.PadPNG(sample.PNG(9, 9), 1_400_000),
		sample.PDF("a", "b"), sample.PadPDF(sample.PDF("a"), 2_900_000), sample.EncryptedPDF(), sample.Workbook("Q1"),
		{}, []byte("\uFEFF"), []byte("caf\xe9"), []byte("\xff\xfea\x00"), []byte(strings.Repeat("a", wire.MaxTextBytes)),
	}
	names := []string{"a.png", "", " ", "two\nlines", "\x1b[2J", "日本語の名前.PDF", strings.Repeat("😀", 200) + ".txt", "bad\xff"}
	texts := []string{
		"word ", " ", "\t", "\r\n", "\uFEFF", "\u0085", "日本語", "👩‍👩‍👧", "\x00\x1b[2J", "\xff", "\U00104005",
		logOf(1000), strings.Repeat("\x01", 7990), strings.Repeat("😀", 3999), strings.Repeat(" ", 16_001),
	}
	keys := strings.Fields("a 日 @ left right up down backspace delete ctrl+w ctrl+u ctrl+k ctrl+a ctrl+y ctrl+j alt+b alt+d tab esc enter enter")
	delivered := 0
	for seed := range uint64(12) {
		random, r := rand.New(rand.NewPCG(seed, 1)), newRig(t)
		width, height := 100, 16
		for range 150 {
			switch n := random.IntN(20); {
			case n < 3:
				r.do(r.AttachData(names[random.IntN(len(names))], files[random.IntN(len(files))]))
			case n < 7:
				r.pasteText(texts[random.IntN(len(texts))])
			case n == 7:
				width, height = 40+random.IntN(80), 3+random.IntN(16)
				r.SetWidth(width)
				r.SetMaxHeight(height)
			case n == 8:
				r.settle()
			default:
				r.keys(keys[random.IntN(len(keys))])
			}
			for len(r.msgs) > 0 {
				r.send(<-r.msgs)
			}
			for len(r.sends) > 0 {
				msg := r.sent()
				accepted(t, msg)
				if delivered++; random.IntN(4) == 0 {
					r.do(r.Failed(msg.Key, fmt.Errorf("refusal %d", seed)))
				} else {
					r.do(r.Sent(msg.Key))
				}
			}
			fits(t, r, width, height)
		}
		must(t, r.Close())
	}
	if delivered < 20 {
		t.Errorf("only %d messages were let through", delivered)
	}
}

func BenchmarkKey(b *testing.B) {
	for _, size := range []int{80, 400, 1000, 4000} {
		for _, name := range []string{"x", "backspace"} {
			b.Run(fmt.Sprintf("%s in %d characters", name, size), func(b *testing.B) {
				r := newRig(b)
				r.do(r.AttachData("a.png", sample.PNG(400, 300)))
				r.see("▀")
				paragraph := strings.Repeat("some words of prose ", 19) + "and here it ends..\n "
				for i := 0; b.Loop(); i++ {
					if i%20 == 0 {
						b.StopTimer()
						r.SetWords(fmt.Sprint(strings.Repeat(paragraph, 10)[:size-30], i, " and the end of it all"))
						r.View()
						b.StartTimer()
					}
					r.keys(name)
					r.View()
					r.Cursor()
				}
			})
		}
	}
}
