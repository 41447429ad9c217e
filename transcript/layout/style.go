// Package layout breaks styled text into terminal lines. It does not make text
// harmless; pass it through package plain first.
package layout

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/internal/theme"
)

// A Style is the parameters of one SGR escape. Styling a word with it is a
// concatenation, where lipgloss would measure and copy the word several times.
type Style string

// The styles that need no colour.
const (
	Bold      Style = "1"
	Italic    Style = "3"
	Underline Style = "4"
	Struck    Style = "9"
)

// With is s and then t, whose colour wins.
func (s Style) With(t Style) Style {
	if s == "" || t == "" {
		return s + t
	}
	return s + ";" + t
}

// Paint styles text.
func (s Style) Paint(text string) string {
	if s == "" || text == "" {
		return text
	}
	return "\x1b[" + string(s) + "m" + text + ansi.ResetStyle
}

// A Palette is a theme as Styles.
type Palette struct {
	Dim, Strong, Accent, Good, Warn, Bad, Code, Border, Selected Style
}

// NewPalette converts th.
func NewPalette(th theme.Theme) Palette {
	of := func(s lipgloss.Style) Style {
		opening, _, _ := strings.Cut(s.Render("x"), "x")
		return Style(strings.Trim(opening, "\x1b[m"))
	}
	return Palette{
		Dim: of(th.Dim), Strong: of(th.Strong), Accent: of(th.Accent), Good: of(th.Good), Warn: of(th.Warn),
		Bad: of(th.Bad), Code: of(th.Code), Border: of(th.Border), Selected: of(th.Selected),
	}
}

// Mark redraws the cells of a styled line from one column up to another in style.
func Mark(line string, from, to int, style Style) string {
	return ansi.Truncate(line, from, "") + ansi.ResetStyle +
		style.Paint(ansi.Strip(ansi.Cut(line, from, to))) + ansi.TruncateLeft(line, to, "")
}

// Pad adds spaces to a styled line until it is width cells wide.
func Pad(line string, width int) string {
	return line + Spaces(width-ansi.StringWidth(line))
}

// Spaces is n spaces, or none if n is negative.
func Spaces(n int) string { return strings.Repeat(" ", max(0, n)) }
