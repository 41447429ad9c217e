package transcript

import (
	"fmt"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/staple/staple/wire"
)

func TestScrolledViewStaysPutWhileAnAnswerStreams(t *testing.T) {
	s := newScreen(t, 60, 12, append(history(11, 20), reply("live", words(strings.Repeat("a line\n\n", 20))))...)
	for _, up := range []int{3, 70} { // within the answer, then above it
		s.Scroll(-up)
		before := s.View()
		for range 50 {
			s.stream("live", wire.Delta{Text: "more **words**\n"})
		}
		s.Apply(wire.Page{Messages: history(1, 10)})
		if s.View() != before || s.Following() {
			t.Fatalf("the view moved:\n%s\nwas:\n%s", s.text(), ansi.Strip(before))
		}
	}
	s.Scroll(10_000)
	s.stream("live", wire.Delta{Text: "the end"})
	s.shows("the end")
}

func TestOlderPagesGoInOrder(t *testing.T) {
	s := newScreen(t, 60, 20, history(41, 80)...)
	if s.NearTop() {
		t.Error("near the top while at the end")
	}
	if s.Top(); !s.NearTop() {
		t.Error("not near the top while at it")
	}
	s.Apply(wire.Page{Messages: history(1, 41)})
	s.shows("question 41.")
	for i, m := range s.Messages() {
		if m.Seq != int64(i+1) {
			t.Fatalf("message %d has seq %d", i, m.Seq)
		}
	}
	if !s.JumpTo("7") || s.JumpTo("none") {
		t.Error("JumpTo misreports what is held")
	}
	s.shows("question 7.", "answer 8.")
}

func TestOnlyWhatIsVisibleIsDrawnOrFetched(t *testing.T) {
	s := newScreen(t, 60, 20, history(1, 10_000)...)
	before := s.text()
	s.NearTop()
	s.work()
	if len(s.fetched) != 1 || s.fetched[0] != "shot9999.png" {
		t.Errorf("fetched %v", s.fetched)
	}
	if drawn := len(s.drawings.young); drawn > 30 {
		t.Errorf("drew %d blocks", drawn)
	}
	if s.text() != strings.ReplaceAll(before, "░", "▀") || s.text() == before {
		t.Errorf("the thumbnail did not take the place kept for it:\n%s\nwas:\n%s", s.text(), before)
	}
}

// Whatever happens, the screen is a window on what a fresh, tall transcript shows.
func TestViewIsAlwaysAWindowOnTheWhole(t *testing.T) {
	parts := []wire.Part{
		words("text "), {Type: wire.StepPart}, {Type: wire.ReasoningPart, Text: "hm"}, shot(1),
		call("shell", "ls", wire.Result{Text: "a\nb\nc", ExitCode: 1}), wire.Note{Text: "note"}.Part(wire.NoticePart),
	}
	rapid.Check(t, func(rt *rapid.T) {
		s := newScreen(t, 40, 8, append(history(5, 8), reply("live", words("")))...)
		live := func() []wire.Part { return s.byID["live"].Parts }
		mouse := func(rt *rapid.T) tea.Mouse {
			return tea.Mouse{X: rapid.IntRange(0, 50).Draw(rt, "x"), Y: rapid.IntRange(-2, 20).Draw(rt, "y"), Button: tea.MouseLeft}
		}
		rt.Repeat(map[string]func(*rapid.T){
			"scroll": func(rt *rapid.T) { s.Scroll(rapid.IntRange(-30, 30).Draw(rt, "lines")) },
			"resize": func(rt *rapid.T) { s.SetSize(rapid.IntRange(1, 70).Draw(rt, "w"), rapid.IntRange(1, 20).Draw(rt, "h")) },
			"text": func(rt *rapid.T) {
				text := rapid.SampledFrom([]string{"word ", "\n\n", "\n```\n", "- a\n", "漢字"}).Draw(rt, "text")
				s.stream("live", wire.Delta{Index: len(live()) - 1, Text: text})
			},
			"part": func(rt *rapid.T) {
				part := rapid.SampledFrom(parts).Draw(rt, "part")
				s.stream("live", wire.Delta{Index: rapid.IntRange(0, len(live())).Draw(rt, "at"), Part: &part})
			},
			"cut": func(rt *rapid.T) { s.stream("live", wire.Delta{Index: rapid.IntRange(0, 9).Draw(rt, "at"), Cut: true}) },
			"steer": func(*rapid.T) {
				id := fmt.Sprint("steer", len(s.rows))
				receipt := wire.Note{IDs: []string{id}}.Part(wire.ReceiptPart)
				s.Apply(wire.Page{Messages: []wire.Message{user(id, id)}})
				s.View()
				s.stream("live", wire.Delta{Index: len(live()), Part: &receipt})
			},
			"older":  func(*rapid.T) { s.Apply(wire.Page{Messages: history(3, 5)}) },
			"detail": func(*rapid.T) { s.ToggleDetail() },
			"find":   func(*rapid.T) { s.Find("a"); s.FindNext(-1) },
			"next":   func(*rapid.T) { s.FindNext(1) },
			"select": func(rt *rapid.T) {
				s.Update(tea.MouseClickMsg(mouse(rt)))
				s.Update(tea.MouseMotionMsg(mouse(rt)))
				if s.selection.active {
					s.Update(tea.MouseReleaseMsg{})
				}
			},
			"": func(rt *rapid.T) {
				lines := strings.Split(s.View(), "\n")
				for _, line := range lines {
					if len(lines) != s.height || ansi.StringWidth(line) > s.width {
						rt.Fatalf("the view is not %d by %d:\n%s", s.width, s.height, s.text())
					}
				}
				tall := newScreen(t, s.width, 1500, s.Messages()...)
				if s.detail {
					tall.ToggleDetail()
				}
				if !strings.Contains(tall.text(), s.text()) {
					rt.Fatalf("%s\nis not in:\n%s", s.text(), strings.TrimRight(tall.text(), "\n"))
				}
				if _, total := s.Matches(); total != tall.Find(s.finder.query) {
					rt.Fatalf("the running count of %d matches is off", total)
				}
			},
		})
	})
}

func BenchmarkResume(b *testing.B) {
	messages := history(1, 10_000)
	for b.Loop() {
		newScreen(b, 120, 40, messages...).View()
	}
}

func BenchmarkScrollAndResize(b *testing.B) {
	s := newScreen(b, 120, 40, history(1, 10_000)...)
	s.JumpTo("9000")
	for i := 0; b.Loop(); i++ {
		s.SetSize(100+i%20, 40)
		s.Scroll(-7)
		s.View()
	}
}

// BenchmarkStream plays an answer as 100 bytes every 25 ms, highlighting included.
func BenchmarkStream(b *testing.B) {
	const section = "## Step\n\nThe **reader** takes each `record` once, and keeps an *offset* into the file, so that nothing " +
		"long is ever held in memory by the caller.\n\n- check the header\n- skip blanks\n\n```typescript\n" +
		"function count(text: string): number {\n  let n = 0;\n  for (const line of text.split(sep)) {\n" +
		"    if (line !== \"\") { // count it\n      n++;\n    }\n  }\n  return Math.min(n, limit);\n}\n```\n\n"
	for name, answer := range map[string]string{
		"40KB":       strings.Repeat(section, 40_000/len(section)),
		"400KB":      strings.Repeat(section, 400_000/len(section)),
		"500 lines":  "```go\n" + strings.Repeat("\ttotal += price(item, 42) // with tax\n", 500),
		"5000 lines": "```go\n" + strings.Repeat("\ttotal += price(item, 42) // with tax\n", 5000),
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				s := newScreen(b, 120, 40, reply("live", wire.Part{Type: wire.TextPart, State: wire.Streaming}))
				for at := 0; at < len(answer); at += 100 {
					s.now = func() time.Time { return time.UnixMilli(int64(at / 4)) }
					s.stream("live", wire.Delta{Text: answer[at:min(at+100, len(answer))]})
					s.work()
				}
			}
		})
	}
}
