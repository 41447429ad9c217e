package markdown

import (
	"strings"

	"github.com/staple/staple/transcript/layout"
)

// DiffLines colours a unified diff that is already harmless. Long lines are
// folded, never cut.
func DiffLines(p *layout.Palette, unified string, width int) []layout.Line {
	var lines []layout.Line
	source := strings.Split(unified, "\n")
	for i, line := range source {
		var style layout.Style
		switch {
		case namesFile(source, i):
			style = p.Strong
		case strings.HasPrefix(line, "+"):
			style = p.Good
		case strings.HasPrefix(line, "-"):
			style = p.Bad
		case !strings.HasPrefix(line, " "):
			style = p.Dim
		}
		lines = append(lines, layout.Fold(width, layout.Span{Text: line, Style: style})...)
	}
	return lines
}

// DiffCounts is how many lines a unified diff adds and removes.
func DiffCounts(unified string) (added, removed int) {
	source := strings.Split(unified, "\n")
	for i, line := range source {
		switch {
		case namesFile(source, i):
		case strings.HasPrefix(line, "+"):
			added++
		case strings.HasPrefix(line, "-"):
			removed++
		}
	}
	return added, removed
}

// namesFile tells the two lines before a file's first hunk from a removed
// "-- comment" or an added "++ x".
func namesFile(lines []string, i int) bool {
	if strings.HasPrefix(lines[i], "+++ ") {
		i--
	}
	return i >= 0 && i+2 < len(lines) &&
		strings.HasPrefix(lines[i], "--- ") && strings.HasPrefix(lines[i+1], "+++ ") && strings.HasPrefix(lines[i+2], "@@")
}
