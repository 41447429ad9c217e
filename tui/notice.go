package tui

import (
	"context"
	"errors"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/tui/widget"
)

// noticeRows keeps a long error from pushing the conversation off the screen.
const noticeRows = 4

// A notice is the outcome of what the user last did. It stays until the next
// key, so it needs no timer and cannot be missed.
//
// Its methods return a nil command, so that a handler can end with one.
type notice struct {
	text string
	bad  bool
}

func (n *notice) say(text string) tea.Cmd { return n.report(text, nil) }

func (n *notice) fail(err error) tea.Cmd { return n.report("", err) }

// report shows err, or without one the news. What the user cancelled is neither.
func (n *notice) report(news string, err error) tea.Cmd {
	switch {
	case errors.Is(err, context.Canceled):
	case err != nil:
		*n = notice{text: plain.Text(err.Error()), bad: true}
	case news != "":
		*n = notice{text: plain.Text(news)}
	}
	return nil
}

func (n *notice) view(c widget.Canvas) []string {
	lines := c.Wrap(c.Accent, n.text)
	if n.bad {
		lines = c.Wrap(c.Bad, "✗ "+n.text)
	}
	return lines[:min(len(lines), noticeRows)]
}
