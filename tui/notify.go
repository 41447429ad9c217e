package tui

import (
	"strings"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// A notifier calls the user back to a terminal that they have left.
type notifier struct {
	environ uv.Environ
	// Both are false in a terminal that does not report its focus.
	here, away bool
}

func (n *notifier) focus(here bool) { n.here, n.away = here, !here }

// needed is for when nothing goes on without the user.
func (n *notifier) needed(text string) tea.Cmd {
	if n.here {
		return nil
	}
	return tea.Raw(n.sequence(text))
}

// finished is for news, which is not worth a bell unless the user is known to be away.
func (n *notifier) finished(text string) tea.Cmd {
	if !n.away {
		return nil
	}
	return tea.Raw(n.sequence(text))
}

// sequence is a desktop notification where the terminal is known to show one,
// and the bell elsewhere. tmux passes on only the bell, and changes both variables.
func (n *notifier) sequence(text string) string {
	term, program := n.environ.Getenv("TERM"), n.environ.Getenv("TERM_PROGRAM")
	switch {
	case term == "xterm-kitty", term == "xterm-ghostty", program == "iTerm.app", program == "WezTerm":
		return ansi.Notify(text)
	case strings.HasPrefix(term, "foot"):
		return ansi.URxvtExt("notify", "Staple", text)
	}
	return "\a"
}
