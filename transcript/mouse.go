package transcript

import (
	"image"
	"math"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/transcript/layout"
)

const wheelLines = 3

// A point is one cell of the transcript.
type point struct {
	position
	column int
}

type selection struct {
	from, to point
	pressed  bool // the button is down
	active   bool // it has been dragged
}

func (s selection) ordered() (first, last point) {
	if order := s.from.compare(s.to.position); order > 0 || order == 0 && s.from.column > s.to.column {
		return s.to, s.from
	}
	return s.from, s.to
}

// columns is the selected cells of a line, without its decoration.
func (s selection) columns(at position, line layout.Line) (from, to int) {
	first, last := s.ordered()
	if at.compare(first.position) < 0 || at.compare(last.position) > 0 {
		return 0, 0
	}
	from, to = line.Margin, ansi.StringWidth(line.Text)
	if at == first.position {
		from = max(from, first.column)
	}
	if at == last.position {
		to = min(to, last.column+1)
	}
	return from, to
}

func (m *Model) mouse(msg tea.MouseMsg) tea.Cmd {
	if m.refresh(); len(m.frame) == 0 {
		return nil
	}
	mouse, s := msg.Mouse(), &m.selection
	switch msg.(type) {
	case tea.MouseWheelMsg:
		switch mouse.Button {
		case tea.MouseWheelUp:
			m.Scroll(-wheelLines)
		case tea.MouseWheelDown:
			m.Scroll(wheelLines)
		}
	case tea.MouseClickMsg:
		inside := mouse.Button == tea.MouseLeft && mouse.Y >= 0 && mouse.Y < m.height
		*s, m.fresh = selection{from: m.pointAt(mouse), pressed: inside}, false
	case tea.MouseMotionMsg:
		if s.pressed {
			m.drag(mouse)
		}
	case tea.MouseReleaseMsg:
		if !s.pressed {
			break
		}
		if s.pressed = false; !s.active {
			return m.click(s.from)
		}
		if text := m.selected(); text != "" {
			return func() tea.Msg { return CopyMsg{text} }
		}
	}
	return nil
}

func (m *Model) pointAt(mouse tea.Mouse) point {
	if mouse.Y >= len(m.frame) {
		return point{m.frame[len(m.frame)-1].position, math.MaxInt32}
	}
	return point{m.frame[max(0, mouse.Y)].position, mouse.X}
}

// drag extends the selection, and scrolls when it leaves the screen.
func (m *Model) drag(mouse tea.Mouse) {
	if beyond := min(0, mouse.Y) + max(0, mouse.Y-m.height+1); beyond != 0 {
		m.Scroll(beyond)
		m.refresh()
	}
	s := &m.selection
	s.to = m.pointAt(mouse)
	s.active, m.fresh = s.active || s.to != s.from, false
}

func (m *Model) click(at point) tea.Cmd {
	if at.column >= m.width || len(m.lines(at.position)) == 0 {
		return nil
	}
	id := m.id(at.position)
	for _, f := range m.drawing(id).files {
		if image.Pt(at.column, at.line).In(f.area) {
			return func() tea.Msg { return OpenMsg{f.file} }
		}
	}
	if id.block == 0 && id.section.expands() {
		id.section.toggled = !id.section.toggled
		m.finder.recountAll()
		m.show(m.top) // what was clicked stays under the pointer
	}
	return nil
}

// selected is the selection as it was written: no margins, and wrapped lines joined.
func (m *Model) selected() string {
	first, last := m.selection.ordered()
	var text strings.Builder
	for p, ok := first.position, true; ok && p.compare(last.position) <= 0; p, ok = m.nextBlock(p) {
		for lines := m.lines(p); p.line < len(lines) && p.compare(last.position) <= 0; p.line++ {
			line := lines[p.line]
			if line.Margin >= m.width {
				continue
			}
			if p != first.position {
				text.WriteString(line.Join.String())
			}
			if from, to := m.selection.columns(p, line); from < to {
				text.WriteString(ansi.Strip(ansi.Cut(line.Text, from, to)))
			}
		}
	}
	return strings.Trim(text.String(), "\n")
}

func (m *Model) markSelection(line shown, text string) string {
	if m.selection.active {
		if from, to := m.selection.columns(line.position, line.drawing.lines[line.line]); from < to {
			return layout.Mark(text, from, to, m.palette.Selected)
		}
	}
	return text
}
