// Package plain is the one place where text from users, files, tools and
// models is made harmless for a terminal.
package plain

import (
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"
)

// Text removes escape sequences and control characters, keeping newlines and
// tabs. Of a line that carriage returns redraw, it keeps the last drawing.
func Text(s string) string {
	if !strings.ContainsFunc(s, harmful) {
		return s
	}
	lines := strings.Split(strings.ToValidUTF8(s, "\uFFFD"), "\n")
	for i, line := range lines { // by line, so that an unclosed escape hides no more than its own
		line = strings.TrimRight(line, "\r")
		line = line[strings.LastIndexByte(line, '\r')+1:]
		lines[i] = strings.Map(dropControl, ansi.Strip(line))
	}
	return strings.Join(lines, "\n")
}

// Line is Text on one line, for names and titles.
func Line(s string) string {
	return Text(strings.Map(func(r rune) rune {
		if r == '\n' || r == '\r' || r == '\t' {
			return ' '
		}
		return r
	}, s))
}

// Exact shows what Text would remove, as ␛ and the like. It is for text that
// the user is asked to approve, where nothing may be hidden.
func Exact(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case !harmful(r):
			return r
		case r < ' ':
			return '␀' + r
		}
		return unicode.ReplacementChar
	}, s)
}

// harmful includes U+FFFD because bad UTF-8 reads as that, and may hide a C1 control.
func harmful(r rune) bool { return r == unicode.ReplacementChar || dropControl(r) < 0 }

func dropControl(r rune) rune {
	reorders := r >= '\u202A' && r <= '\u202E' || r >= '\u2066' && r <= '\u2069'
	if reorders || unicode.IsControl(r) && r != '\n' && r != '\t' {
		return -1
	}
	return r
}
