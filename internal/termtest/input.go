package termtest

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Press sends keys by name: "enter", "ctrl+r", "alt+v", "shift+tab" and so on.
func (term *Term) Press(keys ...string) {
	term.t.Helper()
	for _, key := range keys {
		sequence := encode(key)
		if sequence == "" {
			term.t.Fatalf("no key is named %q", key)
		}
		term.Type(sequence)
	}
}

func encode(key string) string {
	if letter, ok := strings.CutPrefix(key, "ctrl+"); ok && len(letter) == 1 {
		return string(rune(letter[0] & 0x1f))
	}
	if letter, ok := strings.CutPrefix(key, "alt+"); ok && len(letter) == 1 {
		return "\x1b" + letter
	}
	return map[string]string{
		// A bare ESC would join the next key as Alt, so it goes in kitty's encoding.
		"esc":   "\x1b[27u",
		"enter": "\r", "shift+enter": "\x1b[13;2u", "tab": "\t", "shift+tab": "\x1b[Z",
		"backspace": "\x7f", "delete": "\x1b[3~",
		"up": "\x1b[A", "down": "\x1b[B", "right": "\x1b[C", "left": "\x1b[D",
		"home": "\x1b[H", "end": "\x1b[F", "ctrl+home": "\x1b[1;5H", "ctrl+end": "\x1b[1;5F",
		"pgup": "\x1b[5~", "pgdown": "\x1b[6~",
		"focus": ansi.Focus, "blur": ansi.Blur,
	}[key]
}

// The buttons of an SGR mouse report.
const (
	leftButton = 0
	dragging   = 32
	wheelUp    = 64
	wheelDown  = 65
)

func mouse(button, x, y int, release bool) string {
	final := 'M'
	if release {
		final = 'm'
	}
	return fmt.Sprintf("\x1b[<%d;%d;%d%c", button, x+1, y+1, final)
}

// Wheel turns the mouse wheel over a cell: up for negative notches.
func (term *Term) Wheel(x, y, notches int) {
	term.t.Helper()
	term.Type(strings.Repeat(mouse(wheelUp, x, y, false), max(-notches, 0)) + strings.Repeat(mouse(wheelDown, x, y, false), max(notches, 0)))
}

// Click presses and releases the left button on a cell.
func (term *Term) Click(x, y int) {
	term.t.Helper()
	term.Type(mouse(leftButton, x, y, false) + mouse(leftButton, x, y, true))
}

// Drag moves the mouse from one cell to another with the left button held.
func (term *Term) Drag(fromX, fromY, toX, toY int) {
	term.t.Helper()
	term.Type(mouse(leftButton, fromX, fromY, false) + mouse(dragging, toX, toY, false) + mouse(leftButton, toX, toY, true))
}

// Locate waits for text and returns the cell that it starts at.
func (term *Term) Locate(text string) (x, y int) {
	term.t.Helper()
	before, _, _ := strings.Cut(term.WaitFor(text), text)
	return ansi.StringWidth(before[strings.LastIndexByte(before, '\n')+1:]), strings.Count(before, "\n")
}
