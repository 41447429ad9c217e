package tui

import (
	"strings"
	"unicode"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/tui/widget"
)

// menuRows keeps the conversation in sight above the menu.
const menuRows = 8

// parseCommand splits "/name argument". A path such as /tmp/x.png is no command.
func parseCommand(words string) (name, argument string, ok bool) {
	name, ok = strings.CutPrefix(words, "/")
	if i := strings.IndexFunc(name, unicode.IsSpace); i >= 0 {
		name, argument = name[:i], strings.TrimSpace(name[i:])
	}
	return name, argument, ok && !strings.ContainsFunc(name, func(r rune) bool { return r < 'a' || r > 'z' })
}

// A menu offers the commands that the draft's words are the start of.
type menu struct {
	words   string
	matches []binding
	list    widget.List
}

func (m *menu) open() bool { return len(m.matches) > 0 }

func (m *menu) chosen() binding { return m.matches[m.list.At] }

// close hides the menu until the words change.
func (m *menu) close() { m.matches = nil }

func (m *menu) follow(t table, words string) {
	if words == m.words {
		return
	}
	*m = menu{words: words}
	name, _, ok := parseCommand(words)
	if !ok || words != "/"+name {
		return
	}
	for _, b := range t {
		if b.command != "" && strings.HasPrefix(b.command, name) {
			m.matches = append(m.matches, b)
		}
	}
}

func (m *menu) move(msg tea.Msg) bool { return m.list.Update(msg, len(m.matches)) }

func (m *menu) view(c widget.Canvas) widget.Frame {
	rows := make([]widget.Row, len(m.matches))
	for i, b := range m.matches {
		rows[i] = widget.Row{Label: b.usage(), Note: b.does}
		if b.keys != nil {
			rows[i].Note += " · " + b.keys[0]
		}
	}
	in := c.Sized(c.Width, min(c.Height, menuRows+2)).Inside()
	lines := m.list.View(in, rows)
	return c.Box(c.Border, "Commands", m.list.Where(in, len(rows)), widget.Frame{Lines: lines})
}
