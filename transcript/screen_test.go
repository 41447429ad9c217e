package transcript

import (
	"context"
	"fmt"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/internal/picture"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/internal/theme"
	"github.com/staple/staple/wire"
)

// A screen is a Model with the loop that a program would give it.
type screen struct {
	*Model
	t       testing.TB
	fetched []string
}

func newScreen(t testing.TB, width, height int, messages ...wire.Message) *screen {
	s := &screen{t: t}
	pictures := picture.New([]string{"TERM=xterm-256color"})
	s.Model = New(theme.New(true), pictures, func(_ context.Context, file wire.Part) ([]byte, error) {
		s.fetched = append(s.fetched, file.Filename)
		if strings.HasPrefix(file.URL, "data:") {
			return wire.ReadDataURL(file.URL)
		}
		return sample.PNG(64, 32), nil
	})
	s.SetSize(width, height)
	s.Apply(wire.Page{Messages: messages})
	return s
}

// work runs commands until there are none.
func (s *screen) work() {
	var run func(tea.Cmd)
	run = func(cmd tea.Cmd) {
		msg := cmd()
		if batch, ok := msg.(tea.BatchMsg); ok {
			for _, cmd := range batch {
				run(cmd)
			}
		}
		s.pictures.Update(msg)
		s.Update(msg)
	}
	for cmd := s.Cmd(); cmd != nil; cmd = s.Cmd() {
		run(cmd)
	}
}

func (s *screen) text() string { return ansi.Strip(s.View()) }

func (s *screen) shows(texts ...string) {
	s.t.Helper()
	rest := s.text()
	for _, text := range texts {
		var ok bool
		if _, rest, ok = strings.Cut(rest, text); !ok {
			s.t.Fatalf("%q is missing or out of order:\n%s", text, s.text())
		}
	}
}

func (s *screen) hides(text string) {
	s.t.Helper()
	if strings.Contains(s.text(), text) {
		s.t.Fatalf("%q shows:\n%s", text, s.text())
	}
}

func (s *screen) at(text string) tea.Mouse {
	s.t.Helper()
	s.shows(text)
	before, _, _ := strings.Cut(s.text(), text)
	return tea.Mouse{X: ansi.StringWidth(before[strings.LastIndex(before, "\n")+1:]), Y: strings.Count(before, "\n"), Button: tea.MouseLeft}
}

// dragged is the message that a drag, or a click if from is to, gives.
func (s *screen) dragged(from, to tea.Mouse) tea.Msg {
	s.Update(tea.MouseClickMsg(from))
	s.Update(tea.MouseMotionMsg(to))
	if cmd := s.Update(tea.MouseReleaseMsg(to)); cmd != nil {
		return cmd()
	}
	return nil
}

func (s *screen) clickOn(text string) tea.Msg { return s.dragged(s.at(text), s.at(text)) }

func (s *screen) stream(id string, deltas ...wire.Delta) {
	s.Apply(wire.Page{Growth: []wire.Growth{{ID: id, Deltas: deltas}}})
}

func words(text string) wire.Part { return wire.Part{Type: wire.TextPart, Text: text} }

func user(id, text string, files ...wire.Part) wire.Message {
	return wire.Message{ID: id, Role: wire.User, Parts: append([]wire.Part{words(text)}, files...)}
}

func reply(id string, parts ...wire.Part) wire.Message {
	return wire.Message{ID: id, Role: wire.Assistant, Parts: parts}
}

func call(tool, title string, result wire.Result) wire.Part {
	return wire.Part{Type: "tool-" + tool, Title: title, State: wire.OutputAvailable, Output: wire.Marshal(result)}
}

func shot(n int) wire.Part {
	return wire.Part{
		Type: wire.FilePart, MediaType: wire.PNG, Filename: fmt.Sprintf("shot%d.png", n),
		URL: wire.FileURL(fmt.Sprintf("%064x", n)), Width: 2000, Height: 1000, Bytes: 212_000,
	}
}

// history is messages from..to, by Seq: questions with a screenshot, and answers.
func history(from, to int) []wire.Message {
	var messages []wire.Message
	for n := from; n <= to; n++ {
		m := reply(fmt.Sprint(n), words(fmt.Sprintf("answer %d.\n\n- one\n- two\n\n```go\nvar x = 1\n```", n)))
		if n%2 == 1 {
			m = user(fmt.Sprint(n), fmt.Sprintf("question %d.", n), shot(n))
		}
		m.Seq = int64(n)
		messages = append(messages, m)
	}
	return messages
}
