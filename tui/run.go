package tui

import (
	"context"

	tea "charm.land/bubbletea/v2"
)

// Run shows the screen until the user quits or ctx ends.
func Run(ctx context.Context, cfg Config) error {
	_, err := tea.NewProgram(app{cfg}, tea.WithContext(ctx), tea.WithEnvironment(cfg.Environ)).Run()
	return err
}

type app struct{ cfg Config }

func (a app) Init() tea.Cmd { return nil }

func (a app) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	if _, ok := msg.(tea.KeyPressMsg); ok {
		return a, tea.Quit
	}
	return a, nil
}

func (a app) View() tea.View { return tea.NewView("staple  " + a.cfg.Directory) }
