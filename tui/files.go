package tui

import (
	"context"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/transcript"
	"github.com/staple/staple/tui/widget"
	"github.com/staple/staple/wire"
)

func (c *chat) attach(path string) tea.Cmd { return c.composer.Attach(path) }
func (c *chat) paste() tea.Cmd             { return c.composer.Paste() }
func (c *chat) screenshot() tea.Cmd        { return c.composer.Screenshot() }

// eachFile makes an option of each file of a message.
func eachFile(choose func(wire.Part) tea.Cmd) func(wire.Message) []widget.Option {
	return func(m wire.Message) (options []widget.Option) {
		for _, file := range m.Files() {
			row := widget.Row{Label: transcript.FileName(file), Note: transcript.FileFacts(file)}
			options = append(options, widget.Option{Row: row, Choose: func() tea.Cmd { return choose(file) }})
		}
		return options
	}
}

const noFiles = "This conversation has no files."

func (c *chat) files() tea.Cmd { return c.offer("View a file", noFiles, eachFile(c.viewFile)) }

func (c *chat) drop() tea.Cmd {
	return c.offer("Take out of the model's view", noFiles, eachFile(c.dropFile))
}

func (c *chat) dropFile(file wire.Part) tea.Cmd {
	return c.change("", func(ctx context.Context, agent wire.Agent) (wire.Agent, error) {
		return c.Client.Drop(ctx, agent.ID, file.URL)
	})
}

func (c *chat) chooseCopy() tea.Cmd {
	option := func(kind, text string) widget.Option {
		row := widget.Row{Label: kind + excerpt(text), Note: widget.Count(strings.Count(strings.TrimSpace(text), "\n")+1, "line")}
		return widget.Option{Row: row, Choose: func() tea.Cmd { return c.composer.Copy(text) }}
	}
	return c.offer("Copy", "There is no answer to copy yet.", func(m wire.Message) []widget.Option {
		if m.Role != wire.Assistant || m.Words() == "" {
			return nil
		}
		options := []widget.Option{option("answer  ", m.Words())}
		for _, code := range transcript.CodeBlocks(m) {
			options = append(options, option("  code  ", code))
		}
		return options
	})
}
