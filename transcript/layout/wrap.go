package layout

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

const (
	tabWidth = 4
	minWidth = 2 // of a wide character, the least that can be put on a line
)

// A Span is a run of text in one style.
type Span struct {
	Text  string
	Style Style
	Link  string // a URL in printable ASCII, or empty
}

// A Line is one row of the screen, with what it takes to copy it as it was written.
type Line struct {
	Text   string
	Margin int // leading cells that are decoration
	Join   Join
}

// A Join says what stood between a line and the one before it.
type Join uint8

// The joins.
const (
	Newline Join = iota
	Space        // wrapped between words
	Nothing      // wrapped inside a word
)

func (j Join) String() string { return [...]string{"\n", " ", ""}[j] }

// Indent puts first before the first of lines and rest before the others, in place.
func Indent(lines []Line, first, rest string) []Line {
	width := ansi.StringWidth(rest)
	for i := range lines {
		lines[i].Text = first + lines[i].Text
		lines[i].Margin += width
		first = rest
	}
	return lines
}

// Wrap breaks spans into lines of at most width cells, between words where it
// can, and at each newline. It gives at least one line.
func Wrap(width int, spans ...Span) []Line { return wrap(spans, width, true) }

// Fold is Wrap for code: it fills each line and keeps every space.
func Fold(width int, spans ...Span) []Line { return wrap(spans, width, false) }

func wrap(spans []Span, width int, words bool) []Line {
	p := newPainter(spans)
	var lines []Line
	for at, join := 0, Newline; ; {
		end, next := fill(p.text, at, max(width, minWidth), words)
		lines = append(lines, Line{Text: p.paint(at, end), Join: join})
		switch {
		case end == len(p.text):
			return lines
		case next == end:
			join = Nothing
		case p.text[end] == ' ':
			join = Space
		default:
			join = Newline
		}
		at = next
	}
}

// fill finds where the line that starts at from ends, and where the next starts.
func fill(text string, from, width int, words bool) (end, next int) {
	end, next = from, from // the last place to break at
	for at, used := from, 0; at < len(text); {
		if text[at] == '\n' {
			return at, at + 1
		}
		size, cells := cluster(text[at:])
		switch {
		case words && size == 1 && text[at] == ' ':
			end, next = at, at+1
		case words && cells > 1: // Chinese and Japanese have no spaces to break at
			if at > next {
				end, next = at, at
			}
		}
		if used += cells; used > width && at > from {
			if end == from {
				return at, at
			}
			return end, next
		}
		at += size
	}
	return len(text), len(text)
}

// cluster measures the first character of s, in bytes and in cells.
func cluster(s string) (size, cells int) {
	if s[0] < utf8.RuneSelf && (len(s) == 1 || s[1] < utf8.RuneSelf) {
		return 1, 1
	}
	first, cells := ansi.FirstGraphemeCluster(s, ansi.GraphemeWidth)
	return len(first), cells
}

// A painter styles successive stretches of its spans' joined text.
type painter struct {
	text  string
	spans []Span
	ends  []int // where in text each of spans ends
}

func newPainter(spans []Span) painter {
	var text strings.Builder
	p := painter{spans: make([]Span, 0, len(spans)), ends: make([]int, 0, len(spans))}
	for _, span := range spans {
		text.WriteString(strings.ReplaceAll(span.Text, "\t", Spaces(tabWidth)))
		if last := len(p.spans) - 1; last >= 0 && p.spans[last].Style == span.Style && p.spans[last].Link == span.Link {
			p.ends[last] = text.Len()
		} else {
			p.spans, p.ends = append(p.spans, span), append(p.ends, text.Len())
		}
	}
	p.text = text.String()
	return p
}

func (p *painter) paint(from, to int) string {
	var line strings.Builder
	for from < to {
		for p.ends[0] <= from {
			p.spans, p.ends = p.spans[1:], p.ends[1:]
		}
		end := from // a style never changes inside a character, which would change its width
		for end < min(to, p.ends[0]) {
			size, _ := cluster(p.text[end:to])
			end += size
		}
		piece := p.spans[0].Style.Paint(p.text[from:end])
		if link := p.spans[0].Link; link != "" {
			piece = ansi.SetHyperlink(link) + piece + ansi.ResetHyperlink()
		}
		line.WriteString(piece)
		from = end
	}
	return line.String()
}
