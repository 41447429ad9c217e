// Package probe asks the terminal what it can do, for `staple doctor`.
package probe

import (
	"context"
	"fmt"
	"os"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	"github.com/charmbracelet/x/term"

	"github.com/staple/staple/internal/picture"
)

// answerWait allows for a slow link. A terminal that lacks a feature says
// nothing, so there is no last answer to wait for.
const answerWait = 400 * time.Millisecond

// A Finding is one thing about the terminal, and if it is not Good how to mend it.
type Finding struct {
	Topic, Text string
	Good        bool
}

// Terminal questions the terminal on stdin and stdout, drawing nothing.
func Terminal(ctx context.Context, environ []string) []Finding {
	if !term.IsTerminal(os.Stdin.Fd()) || !term.IsTerminal(os.Stdout.Fd()) {
		return []Finding{{Topic: "terminal", Text: "not checked, since stdin or stdout is not one"}}
	}
	a := &answers{pictures: picture.New(environ)}
	if _, err := tea.NewProgram(a, tea.WithContext(ctx), tea.WithEnvironment(environ)).Run(); err != nil {
		return []Finding{{Topic: "terminal", Text: err.Error()}}
	}
	keys := "Shift+Enter and Ctrl+J make a new line"
	if !a.shiftEnter {
		keys = "Ctrl+J makes a new line; Shift+Enter is not reported here (tmux needs `set -g extended-keys on`)"
	}
	return []Finding{
		{Topic: "terminal", Text: fmt.Sprintf("%d×%d, colours: %s", a.size.Width, a.size.Height, a.profile), Good: true},
		{Topic: "keys", Text: keys, Good: a.shiftEnter},
		{Topic: "pictures", Text: a.pictures.Describe(), Good: a.pictures.Terminal().Colour()},
	}
}

type answers struct {
	pictures   *picture.Cache
	size       tea.WindowSizeMsg
	profile    colorprofile.Profile
	shiftEnter bool
}

func (a *answers) Init() tea.Cmd {
	return tea.Batch(a.pictures.Init(), tea.Tick(answerWait, func(time.Time) tea.Msg { return tea.Quit() }))
}

func (a *answers) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		a.size = msg
	case tea.ColorProfileMsg:
		a.profile = msg.Profile
	case tea.KeyboardEnhancementsMsg:
		a.shiftEnter = msg.SupportsKeyDisambiguation()
	}
	return a, a.pictures.Update(msg)
}

func (*answers) View() tea.View { return tea.NewView("") }
