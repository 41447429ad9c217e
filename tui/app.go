package tui

import (
	"context"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/internal/picture"
	"github.com/staple/staple/internal/theme"
	"github.com/staple/staple/tui/widget"
)

// The size before the terminal has said its own, and the least that is laid
// out. A smaller terminal shows the top left of that.
const (
	usualWidth, usualHeight = 80, 24
	leastWidth, leastHeight = 24, 8
)

// app is the Bubble Tea model. It only routes:
//
//	keys, pastes, mouse ─→ the top layer, or with none the chat
//	everything else     ─→ pictures, the chat and the top layer
//
// Each update ends by drawing, since what is in sight decides what to load.
type app struct {
	canvas   widget.Canvas
	pictures *picture.Cache
	layers   *layers
	chat     *chat
	view     tea.View
}

func newApp(ctx context.Context, cfg Config) *app {
	a := &app{
		canvas:   widget.Canvas{Theme: new(theme.On(theme.Unknown)), Width: usualWidth, Height: usualHeight},
		pictures: picture.New(cfg.Environ),
		layers:   &layers{},
		view:     tea.View{AltScreen: true, ReportFocus: true, MouseMode: tea.MouseModeCellMotion},
	}
	a.chat = newChat(ctx, cfg, a.canvas.Theme, a.pictures, a.layers)
	return a
}

func (a *app) Init() tea.Cmd {
	return tea.Batch(a.chat.start(), tea.RequestBackgroundColor, a.pictures.Init(), a.chat.observe(), a.draw())
}

func (a *app) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	return a, tea.Batch(a.pictures.Update(msg), a.route(msg), a.chat.observe(), a.draw())
}

func (a *app) View() tea.View { return a.view }

func (a *app) route(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case widget.Then:
		return msg()
	case tea.KeyPressMsg, tea.PasteMsg, tea.MouseMsg:
		return a.input(msg)
	case tea.WindowSizeMsg:
		a.canvas = a.canvas.Sized(max(msg.Width, leastWidth), max(msg.Height, leastHeight))
	case tea.BackgroundColorMsg:
		if th := theme.New(msg.IsDark()); th.Background != a.canvas.Background {
			a.canvas.Theme = &th
			a.chat.setTheme(a.canvas.Theme)
		}
	case tea.FocusMsg: // the desktop may have turned dark or light meanwhile
		return tea.Batch(a.chat.update(msg), tea.RequestBackgroundColor)
	}
	return tea.Batch(a.chat.update(msg), a.layers.update(msg))
}

func (a *app) input(msg tea.Msg) tea.Cmd {
	if key := widget.Key(msg); key != "" {
		if b, ok := a.chat.table.byKey(key); ok && b.everywhere {
			return b.run(a.chat, "")
		}
	}
	if a.layers.any() {
		return tea.Batch(a.layers.update(msg), a.chat.turn.reappear())
	}
	return a.chat.input(msg)
}

func (a *app) draw() tea.Cmd {
	f := a.layers.view(a.canvas)
	cmd := a.layers.load()
	if len(f.Lines) < a.canvas.Height {
		f = a.chat.view(a.canvas, f)
		cmd = tea.Batch(cmd, a.chat.load())
	}
	a.view.Content, a.view.Cursor, a.view.WindowTitle = strings.Join(f.Lines, "\n"), f.Cursor, a.chat.windowTitle()
	return cmd
}
