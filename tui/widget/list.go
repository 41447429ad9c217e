package widget

import (
	"cmp"
	"fmt"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

// A List is a cursor on one of several rows, and the window that follows it.
type List struct {
	At int

	top, height int
}

// Update moves the cursor among count rows, and reports whether msg was for that.
func (l *List) Update(msg tea.Msg, count int) bool {
	step := cmp.Compare(Wheel(msg), 0)
	switch Key(msg) {
	case "up", "ctrl+p":
		step = -1
	case "down", "ctrl+n":
		step = 1
	case "pgup":
		step = -l.height
	case "pgdown":
		step = l.height
	}
	l.Move(step, count)
	return step != 0
}

// Move takes the cursor step rows on, and keeps it among count rows.
func (l *List) Move(step, count int) { l.At = max(min(l.At+step, count-1), 0) }

// Window is the rows to draw when height of them fit.
func (l *List) Window(count, height int) (from, to int) {
	l.height = max(height, 1)
	l.top = max(min(l.top, l.At, count-l.height), l.At-l.height+1, 0)
	return l.top, min(l.top+l.height, count)
}

// A Row is one line of a list. Its texts must be harmless.
type Row struct{ Label, Note string }

// View draws the rows that fit, with their notes in a column.
func (l *List) View(c Canvas, rows []Row) []string {
	column := 0
	for _, row := range rows {
		column = max(column, ansi.StringWidth(row.Label))
	}
	var lines []string
	from, to := l.Window(len(rows), c.Height)
	for i := from; i < to; i++ {
		label, note := rows[i].Label, rows[i].Note
		if note != "" {
			label, note = Pad(label, min(column, c.Width*2/3)), "  "+c.Dim.Render(note)
		}
		lines = append(lines, Cut(c.Mark(label, i == l.At)+note, c.Width))
	}
	return lines
}

// Where says which row the cursor is on, if the last View could not show all.
func (l *List) Where(c Canvas, count int) string {
	if count <= l.height {
		return ""
	}
	return c.Dim.Render(fmt.Sprintf("%d of %d", l.At+1, count))
}

// Mark sets a list's label behind the cursor's column.
func (c Canvas) Mark(label string, chosen bool) string {
	if chosen {
		return c.Accent.Bold(true).Render("› " + label)
	}
	return "  " + label
}
