package tui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/tui/widget"
)

// A welcome fills the place of a conversation that has not begun.
type welcome struct {
	canvas widget.Canvas
	lines  []string
}

func (w *welcome) view(c widget.Canvas) []string {
	if c == w.canvas {
		return w.lines
	}
	tip := func(key, does string) string { return c.Accent.Render(widget.Pad(key, 11)) + c.Dim.Render(does) }
	block := []string{
		c.Strong.Render("What shall we work on?"),
		"",
		tip("drop", "any file on this window"),
		tip("ctrl+v", "pastes a screenshot"),
		tip("ctrl+r", "finds a past conversation"),
		tip("shift+tab", "sets what needs approval"),
	}
	width := 0
	for _, line := range block {
		width = max(width, ansi.StringWidth(line))
	}
	var f widget.Frame
	if len(block) <= c.Height && width <= c.Width {
		f.Fill((c.Height - len(block)) / 2)
		for _, line := range block {
			f.Add(strings.Repeat(" ", (c.Width-width)/2) + line)
		}
	}
	f.Fill(c.Height)
	w.canvas, w.lines = c, f.Lines
	return w.lines
}
