// Package theme holds the screen's few colours, for light and dark terminals.
package theme

import "charm.land/lipgloss/v2"

// A Theme styles text by what it means. With NO_COLOR the colours are dropped
// on output, so no meaning may rest on colour alone.
type Theme struct {
	Dark bool

	Dim      lipgloss.Style // hints and metadata
	Strong   lipgloss.Style
	Accent   lipgloss.Style // Staple itself, the user's name, keys
	Good     lipgloss.Style // success, added lines
	Warn     lipgloss.Style
	Bad      lipgloss.Style // errors, removed lines
	Code     lipgloss.Style // inline code and paths
	Border   lipgloss.Style
	Selected lipgloss.Style
}

// New is the theme for a dark or a light background. Its colours come from the
// 256-colour cube, which terminals do not redefine.
func New(dark bool) Theme {
	colour := func(onLight, onDark string) lipgloss.Style {
		return lipgloss.NewStyle().Foreground(lipgloss.LightDark(dark)(lipgloss.Color(onLight), lipgloss.Color(onDark)))
	}
	return Theme{
		Dark:     dark,
		Dim:      colour("242", "246"),
		Strong:   lipgloss.NewStyle().Bold(true),
		Accent:   colour("25", "75"),
		Good:     colour("28", "114"),
		Warn:     colour("130", "215"),
		Bad:      colour("160", "203"),
		Code:     colour("90", "182"),
		Border:   colour("248", "240"),
		Selected: lipgloss.NewStyle().Reverse(true),
	}
}
