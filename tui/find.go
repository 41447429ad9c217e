package tui

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/tui/widget"
)

// A finder is the dialog that searches the open conversation.
type finder struct {
	chat  *chat
	field *widget.Field
}

func (c *chat) find(words string) tea.Cmd {
	f := &finder{c, widget.NewField(words, "words to find")}
	c.conv.wantedAll = true
	c.conv.view.Find(f.field.Value())
	c.layers.show(f)
	return nil
}

func (f *finder) Update(msg tea.Msg) (tea.Cmd, bool) {
	conv := f.chat.conv
	switch key := widget.Key(msg); {
	case widget.Leaves(msg):
		conv.wantedAll = false
		conv.view.Find("")
		return nil, true
	case key == "enter" || key == "up" || key == "ctrl+f":
		conv.view.FindNext(-1)
	case key == "down":
		conv.view.FindNext(1)
	case key == "pgup":
		return f.chat.pageUp(), false
	case key == "pgdown":
		return f.chat.pageDown(), false
	case widget.Wheel(msg) != 0:
		conv.view.Scroll(widget.Wheel(msg))
	default:
		cmd, changed := f.field.Update(msg)
		if changed {
			conv.view.Find(f.field.Value())
		}
		return cmd, false
	}
	return nil, false
}

func (f *finder) View(c widget.Canvas) widget.Frame {
	view, count := f.chat.conv.view, ""
	if current, total := view.Matches(); current == 0 && total > 0 { // the only matches came with an older page
		view.Find(f.field.Value())
	}
	switch current, total := view.Matches(); {
	case total > 0:
		count = fmt.Sprintf("%d of %d", current, total)
	case f.chat.conv.older != 0:
		count = c.Dim.Render("reading older messages…")
	case f.field.Value() != "":
		count = c.Warn.Render("no match")
	}
	frame := c.Box(c.Border, "Find", count, f.field.View(c.Inside(), ""))
	frame.Add(c.Hints(widget.Hint{Key: "enter ↑", Does: "earlier"}, widget.Hint{Key: "↓", Does: "later"}, widget.Hint{Key: "esc", Does: "close"}))
	return frame
}
