// Package theme holds the screen's few colours, for light and dark terminals.
package theme

import "charm.land/lipgloss/v2"

// A Theme styles text by what it means. With NO_COLOR the colours are dropped
// on output, so no meaning may rest on colour alone.
type Theme struct {
	Background Background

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

// A Background is what the text is drawn on.
type Background int

// The backgrounds. Some terminals, and tmux before 3.4, never say which they have.
const (
	Unknown Background = iota // gets mid-tones, which can be read on both
	Light
	Dark
)

// On is the theme for a background. Its colours come from the 256-colour cube,
// which terminals do not redefine.
func On(background Background) Theme {
	colour := func(byBackground ...string) lipgloss.Style {
		return lipgloss.NewStyle().Foreground(lipgloss.Color(byBackground[background]))
	}
	return Theme{
		Background: background,
		Dim:        colour("244", "242", "246"),
		Strong:     lipgloss.NewStyle().Bold(true),
		Accent:     colour("32", "25", "75"),
		Good:       colour("64", "28", "114"),
		Warn:       colour("166", "130", "215"),
		Bad:        colour("196", "160", "203"),
		Code:       colour("133", "90", "182"),
		Border:     colour("244", "248", "240"),
		Selected:   lipgloss.NewStyle().Reverse(true),
	}
}

// New is the theme for a background that is known to be dark, or light.
func New(dark bool) Theme {
	if dark {
		return On(Dark)
	}
	return On(Light)
}
