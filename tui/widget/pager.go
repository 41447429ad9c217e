package widget

import (
	"fmt"

	tea "charm.land/bubbletea/v2"
)

// A Scroll is a window on lines, which are made again only when the width or
// the theme changes.
type Scroll struct {
	Lines func(c Canvas) []string

	drawn Canvas
	lines []string
	top   int
}

// Update scrolls, and reports whether msg was for that.
func (s *Scroll) Update(msg tea.Msg) bool {
	step := Wheel(msg)
	switch Key(msg) {
	case "up":
		step = -1
	case "down":
		step = 1
	case "pgup":
		step = -max(s.drawn.Height-1, 1)
	case "pgdown":
		step = max(s.drawn.Height-1, 1)
	case "home":
		step = -len(s.lines)
	case "end":
		step = len(s.lines)
	}
	s.top += step
	return step != 0
}

// View is the lines that fit, and where they are among the rest: "" if all do.
func (s *Scroll) View(c Canvas) (lines []string, where string) {
	if c.Width != s.drawn.Width || c.Theme != s.drawn.Theme {
		s.lines = s.Lines(c)
	}
	s.drawn = c
	s.top = max(min(s.top, len(s.lines)-c.Height), 0)
	end := min(s.top+c.Height, len(s.lines))
	if end-s.top < len(s.lines) {
		where = fmt.Sprintf("lines %d–%d of %d", s.top+1, end, len(s.lines))
	}
	return s.lines[s.top:end:end], where
}

// A Pager is a Layer that shows lines on the whole screen.
type Pager struct {
	Title string
	Scroll
}

// Update implements Layer.
func (p *Pager) Update(msg tea.Msg) (tea.Cmd, bool) {
	p.Scroll.Update(msg)
	return nil, Leaves(msg) || Key(msg) == "q" || Key(msg) == "enter"
}

// View implements Layer.
func (p *Pager) View(c Canvas) Frame {
	lines, where := p.Scroll.View(c.Sized(c.Width, c.Height-3))
	f := Frame{Lines: append([]string{c.Title(p.Title, where), c.Rule()}, lines...)}
	f.Fill(c.Height - 1)
	f.Add(c.Hints(Hint{"↑↓", "scroll"}, Hint{"pgup pgdn", "page"}, Hint{"esc", "back"}))
	return f
}
