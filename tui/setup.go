package tui

import (
	"cmp"
	"context"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/tui/widget"
)

type setupStep int

const (
	pickProvider setupStep = iota
	enterURL
	enterKey
	saving
)

// setup is the screen that asks for a provider and its key or address.
type setup struct {
	ctx     context.Context
	login   *Login
	history func() tea.Cmd
	saved   func(provider, where string) tea.Cmd

	step     setupStep
	list     widget.List
	url, key *widget.Field
	problem  string
}

func (s *setup) provider() LoginProvider { return s.login.Providers[s.list.At] }

func (s *setup) Update(msg tea.Msg) (tea.Cmd, bool) {
	switch key := widget.Key(msg); {
	case key == "ctrl+r":
		return s.history(), false
	case widget.Leaves(msg) && (s.step == pickProvider || s.step == saving):
		return nil, true
	case widget.Leaves(msg):
		s.step, s.problem = pickProvider, ""
	case key == "enter" && s.step != saving:
		return s.advance(), false
	case s.step == pickProvider:
		s.list.Update(msg, len(s.login.Providers))
	case s.step != saving:
		cmd, _ := s.field().Update(msg)
		return cmd, false
	}
	return nil, false
}

func (s *setup) field() *widget.Field {
	if s.step == enterURL {
		return s.url
	}
	return s.key
}

// optional reports whether the field may stay empty: a local server needs no key.
func (s *setup) optional() bool { return s.step == enterKey && s.provider().WantsURL }

func (s *setup) advance() tea.Cmd {
	provider := s.provider()
	if s.step == pickProvider {
		s.url, s.key = widget.NewField("", "such as http://localhost:11434/v1"), widget.NewField("", "paste it here").Masked()
	} else if s.field().Value() == "" && !s.optional() {
		return nil
	}
	s.problem = ""
	switch {
	case s.step < enterURL && provider.WantsURL:
		s.step = enterURL
	case s.step < enterKey && provider.WantsKey:
		s.step = enterKey
	default:
		return s.save(provider)
	}
	return nil
}

func (s *setup) save(provider LoginProvider) tea.Cmd {
	s.step = saving
	key, url := s.key.Value(), s.url.Value()
	return widget.Do(func() (string, error) {
		return s.login.Save(s.ctx, provider.Name, key, url)
	}, func(where string, err error) tea.Cmd {
		if err == nil {
			return s.saved(provider.Name, where)
		}
		if s.step, s.problem = enterKey, plain.Text(err.Error()); provider.WantsURL {
			s.step = enterURL
		}
		return nil
	})
}

func (s *setup) View(c widget.Canvas) widget.Frame {
	f := widget.Frame{Lines: []string{c.Title("staple", "set-up"), ""}}
	hints := []widget.Hint{{Key: "enter", Does: "continue"}, {Key: "ctrl+r", Does: "history"}, {Key: "esc", Does: "back"}}
	switch s.step {
	case pickProvider:
		rows := make([]widget.Row, len(s.login.Providers))
		for i, provider := range s.login.Providers {
			rows[i] = widget.Row{Label: provider.Name, Note: provider.Label}
		}
		f.Add(c.Wrap(c.Strong, "Choose who runs the model")...)
		f.Add(c.Wrap(c.Dim, "Staple talks to this provider and to nobody else.")...)
		f.Add("")
		f.Stack(c.Box(c.Border, "Provider", "", widget.Frame{Lines: s.list.View(c.Sized(c.Width, c.Height-len(f.Lines)-1).Inside(), rows)}))
		hints[2].Does = "later"
	case saving:
		f.Add(c.Wrap(c.Dim, "Saving…")...)
		hints = hints[1:]
	default:
		f.Stack(s.question(c))
	}
	f.Fill(c.Height - 1)
	f.Add(c.Hints(hints...))
	return f
}

func (s *setup) question(c widget.Canvas) (f widget.Frame) {
	title, help := "API key", "Your key is kept in the system's keyring, or in a file that only you can read."
	switch {
	case s.step == enterURL:
		title, help = "Server address", "Ollama listens at http://localhost:11434/v1, and llama.cpp at http://localhost:8080/v1."
	case s.optional():
		help = "Leave it empty if the server needs none."
	}
	f.Add(c.Wrap(c.Strong, cmp.Or(s.provider().Label, s.provider().Name))...)
	f.Add(c.Wrap(c.Dim, help)...)
	f.Add("")
	f.Stack(c.Box(c.Border, title, "", s.field().View(c.Inside(), "")))
	f.Add(c.Wrap(c.Bad, s.problem)...)
	return f
}
