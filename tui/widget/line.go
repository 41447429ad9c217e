package widget

import (
	"fmt"
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// Cut shortens a line to width cells, with an ellipsis.
func Cut(line string, width int) string { return ansi.Truncate(line, max(width, 0), "…") }

// Pad makes a line exactly width cells wide.
func Pad(line string, width int) string {
	line = Cut(line, width)
	return line + strings.Repeat(" ", max(width-ansi.StringWidth(line), 0))
}

// Spread puts left and right at the two ends of a line. Left gives way.
func Spread(left, right string, width int) string {
	if right == "" {
		return Pad(left, width)
	}
	right = Cut(" "+right, width)
	return Pad(left, width-ansi.StringWidth(right)) + right
}

// Count writes a number with its noun, as in "1 file" and "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Wrap breaks harmless text into styled lines inside a margin of one cell.
func (c Canvas) Wrap(style lipgloss.Style, text string) []string {
	if text == "" {
		return nil
	}
	lines := strings.Split(ansi.Wrap(text, max(c.Width-2, 1), ""), "\n")
	for i, line := range lines {
		lines[i] = " " + style.Render(line)
	}
	return lines
}

// Title is the top line of a screen, with a harmless note at its right end.
func (c Canvas) Title(title, note string) string {
	return Spread(" "+c.Accent.Bold(true).Render(title), c.Dim.Render(note)+" ", c.Width)
}

// Rule is a line across the canvas.
func (c Canvas) Rule() string { return c.Border.Render(strings.Repeat("─", c.Width)) }

// A Hint says what a key does.
type Hint struct{ Key, Does string }

const hintGap = " · "

// fitting is how many of the hints go on one line of this width.
func fitting(hints []Hint, width int) int {
	width += ansi.StringWidth(hintGap) - 1
	for i, hint := range hints {
		if width -= ansi.StringWidth(hint.Key + " " + hint.Does + hintGap); width < 0 {
			return i
		}
	}
	return len(hints)
}

// Hints is a line of the hints that fit. The last, which says where the way out
// or the rest is, always shows; the others are dropped from the end.
func (c Canvas) Hints(hints ...Hint) string {
	last := len(hints) - 1
	others := max(fitting(append([]Hint{hints[last]}, hints[:last]...), c.Width)-1, 0)
	var parts []string
	for _, hint := range append(hints[:others:others], hints[last]) {
		parts = append(parts, hint.Key+" "+c.Dim.Render(hint.Does))
	}
	return Cut(" "+strings.Join(parts, c.Dim.Render(hintGap)), c.Width)
}

// AllHints takes as many lines as the hints need.
func (c Canvas) AllHints(hints ...Hint) (lines []string) {
	for len(hints) > 0 {
		n := max(fitting(hints, c.Width), 1)
		lines, hints = append(lines, c.Hints(hints[:n]...)), hints[n:]
	}
	return lines
}

// boxMargin is the cells that a box takes on each side.
const boxMargin = 2

// Inside is the canvas within a box drawn on c.
func (c Canvas) Inside() Canvas { return c.Sized(c.Width-2*boxMargin, c.Height-2) }

// Box draws a border round body, with labels set into its top and bottom.
func (c Canvas) Box(border lipgloss.Style, title, footer string, body Frame) Frame {
	edge := func(left, label, right string) string {
		if label != "" {
			label = " " + Cut(label, c.Width-6) + " "
		}
		return border.Render(left+"─") + label + border.Render(strings.Repeat("─", max(c.Width-3-ansi.StringWidth(label), 0))+right)
	}
	side := border.Render("│")
	box := Frame{Lines: []string{edge("╭", c.Strong.Render(title), "╮")}}
	box.Stack(body)
	for i, line := range body.Lines {
		box.Lines[i+1] = side + " " + Pad(line, c.Inside().Width) + " " + side
	}
	if box.Cursor != nil {
		box.Cursor.X += boxMargin
	}
	box.Add(edge("╰", footer, "╯"))
	return box
}
