// Package widget holds the small parts that Staple's screens are made of.
//
// A screen is a slice of lines, each no wider than the terminal. Widgets join
// and cut strings; nothing lays out the whole screen.
package widget

import (
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/internal/theme"
)

// A Canvas is the room that something may draw in.
type Canvas struct {
	*theme.Theme
	Width, Height int
}

// Sized is c with another size.
func (c Canvas) Sized(width, height int) Canvas {
	return Canvas{c.Theme, max(width, 1), max(height, 1)}
}

// A Frame is what was drawn, with the cursor relative to its first line.
type Frame struct {
	Lines  []string
	Cursor *tea.Cursor
}

// Add appends lines.
func (f *Frame) Add(lines ...string) { f.Lines = append(f.Lines, lines...) }

// Stack appends another frame and takes over its cursor, if it has one.
func (f *Frame) Stack(below Frame) {
	if below.Cursor != nil {
		cursor := *below.Cursor
		cursor.Y += len(f.Lines)
		f.Cursor = &cursor
	}
	f.Add(below.Lines...)
}

// Fill pads or cuts the frame to height lines.
func (f *Frame) Fill(height int) {
	height = max(height, 0)
	f.Add(make([]string, max(height-len(f.Lines), 0))...)
	f.Lines = f.Lines[:height]
}

// A Layer lies over the chat and takes the keyboard. One that draws fewer
// lines than the canvas has is a dialog, and takes the composer's place.
type Layer interface {
	// Update reports done in its result rather than by a message, so that the
	// very next key already goes to what lies beneath.
	Update(msg tea.Msg) (cmd tea.Cmd, done bool)
	View(c Canvas) Frame
}

// A Loader is a Layer that fetches things only once they are in sight. Load
// is called after each View.
type Loader interface{ Load() tea.Cmd }

// Then is a message that the program runs on the UI loop.
type Then func() tea.Cmd

// Do runs work off the UI loop, then done on it.
func Do[T any](work func() (T, error), done func(T, error) tea.Cmd) tea.Cmd {
	return func() tea.Msg {
		result, err := work()
		return Then(func() tea.Cmd { return done(result, err) })
	}
}

// After runs then on the UI loop once a while has passed.
func After(wait time.Duration, then Then) tea.Cmd {
	return tea.Tick(wait, func(time.Time) tea.Msg { return then })
}

// Key names the key in msg, or is empty for any other message.
func Key(msg tea.Msg) string {
	if key, ok := msg.(tea.KeyPressMsg); ok {
		return key.String()
	}
	return ""
}

// Leaves reports whether msg is a key that closes a layer.
func Leaves(msg tea.Msg) bool { return Key(msg) == "esc" || Key(msg) == "ctrl+c" }

// wheelLines is how far one notch scrolls text, as in most terminals.
const wheelLines = 3

// Wheel is how many lines msg scrolls down by: negative for up, and 0 for any
// message but the mouse wheel's.
func Wheel(msg tea.Msg) int {
	switch wheel, _ := msg.(tea.MouseWheelMsg); wheel.Button {
	case tea.MouseWheelUp:
		return -wheelLines
	case tea.MouseWheelDown:
		return wheelLines
	}
	return 0
}
