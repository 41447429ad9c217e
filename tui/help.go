package tui

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/key"
	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/composer"
	"github.com/staple/staple/tui/widget"
)

const (
	helpLabel  = 17 // cells for a key or a command; a longer one takes a line of its own
	helpColumn = 66 // a label and the longest description
)

// help lists the keys and the commands, side by side where there is room.
func (t table) help(c widget.Canvas) []string {
	column := c
	if c.Width >= 2*helpColumn {
		column.Width = helpColumn
	}
	section := func(title string, entries []widget.Hint) []string {
		lines := []string{" " + c.Strong.Render(title)}
		for _, entry := range entries {
			lines = append(lines, helpEntry(column, entry.Key, entry.Does)...)
		}
		return append(lines, "")
	}
	var keys, commands []widget.Hint
	for _, b := range t {
		if b.keys != nil {
			keys = append(keys, widget.Hint{Key: strings.Join(b.keys, " "), Does: b.does})
		}
		if b.command != "" {
			commands = append(commands, widget.Hint{Key: b.usage(), Does: b.does})
		}
	}
	commands = append(commands, widget.Hint{Key: "!COMMAND", Does: "run it yourself; the model sees its output"})
	groups := composer.Keys().FullHelp()
	left := widget.Frame{Lines: slices.Concat(section("Writing", hintsOf(groups[0])), section("Keys", keys))}
	right := slices.Concat(section("Commands", commands),
		section("Editing", hintsOf(groups[1])), section("On a selected file", hintsOf(groups[2])), section("Cropping", hintsOf(groups[3])))
	if column == c {
		return append(left.Lines, right...)
	}
	left.Fill(max(len(left.Lines), len(right)))
	for i, line := range right {
		left.Lines[i] = widget.Pad(left.Lines[i], helpColumn) + line
	}
	return left.Lines
}

func hintsOf(bindings []key.Binding) (hints []widget.Hint) {
	for _, b := range bindings {
		hints = append(hints, widget.Hint{Key: b.Help().Key, Does: b.Help().Desc})
	}
	return hints
}

func helpEntry(c widget.Canvas, label, does string) (lines []string) {
	label, room := " "+c.Accent.Render(label), min(helpLabel, c.Width/3)
	if ansi.StringWidth(label) > room {
		lines, label = append(lines, widget.Cut(label, c.Width)), ""
	}
	for _, line := range c.Sized(c.Width-room, 1).Wrap(c.Dim, does) {
		lines, label = append(lines, widget.Pad(label, room)+line), ""
	}
	return lines
}
