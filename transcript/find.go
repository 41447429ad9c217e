package transcript

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/transcript/layout"
	"github.com/staple/staple/wire"
)

// A finder counts matches in the source of what is shown, which needs no
// layout, and marks them in the lines on screen.
type finder struct {
	query   string // in lower case
	blocks  []found
	total   int
	inRow   map[*row][]found // kept, so that an older page costs only its own rows
	counted int              // how many rows, from the first, blocks and total are right for
	current position         // the block of the current match
	nth     int              // which of that block's matches it is
}

type found struct {
	block  position
	count  int
	before int // matches in earlier blocks
}

// Find marks every occurrence of query, in any case, and shows the last one that
// is not below the screen. It returns their number. An empty query ends the search.
func (m *Model) Find(query string) int {
	m.refresh()
	m.finder, m.fresh = finder{query: strings.ToLower(query), inRow: map[*row][]found{}}, false
	if m.count(); m.finder.total == 0 || len(m.frame) == 0 {
		return m.finder.total
	}
	bottom := m.frame[len(m.frame)-1].position
	n := m.finder.total
	if i := slices.IndexFunc(m.finder.blocks, func(f found) bool { return f.block.compare(bottom) > 0 }); i >= 0 {
		n = m.finder.blocks[i].before
	}
	m.goToMatch(max(0, n-1))
	return m.finder.total
}

// FindNext shows the next match for 1 and the one before for -1, going round at the ends.
func (m *Model) FindNext(direction int) {
	if current, total := m.Matches(); total > 0 {
		m.goToMatch(((current-1+direction)%total + total) % total)
	}
}

// Matches is which match is the current one, from 1, and how many there are.
func (m *Model) Matches() (current, total int) {
	f := &m.finder
	if m.count(); f.total == 0 || f.current.row == nil {
		return 0, f.total
	}
	i, _ := slices.BinarySearchFunc(f.blocks, f.current, func(f found, p position) int { return f.block.compare(p) })
	return min(f.blocks[min(i, len(f.blocks)-1)].before+f.nth+1, f.total), f.total
}

func (m *Model) count() {
	f := &m.finder
	if f.query == "" || f.counted == len(m.rows) {
		return
	}
	first := m.rows[f.counted]
	if i := slices.IndexFunc(f.blocks, func(f found) bool { return f.block.row.index >= first.index }); i >= 0 {
		f.blocks, f.total = f.blocks[:i], f.blocks[i].before
	}
	for _, r := range m.rows[f.counted:] {
		for _, block := range m.matchesIn(r) {
			block.before = f.total
			f.blocks, f.total = append(f.blocks, block), f.total+block.count
		}
	}
	f.counted = len(m.rows)
}

func (m *Model) matchesIn(r *row) []found {
	blocks, known := m.finder.inRow[r]
	if known {
		return blocks
	}
	for p, ok := (position{row: r}), len(m.sections(r)) > 0; ok && p.row == r; p, ok = m.nextBlock(p) {
		if n := strings.Count(strings.ToLower(searchable(m.id(p))), m.finder.query); n > 0 {
			blocks = append(blocks, found{block: p, count: n})
		}
	}
	m.finder.inRow[r] = blocks
	return blocks
}

// recount has r searched again.
func (f *finder) recount(r *row) {
	f.counted = min(f.counted, r.index)
	delete(f.inRow, r)
}

func (f *finder) recountAll() {
	f.counted = 0
	clear(f.inRow)
}

func searchable(id blockID) string {
	s := id.section
	switch part := s.content(); {
	case id.block > 0:
		return s.body.Block(id.block - 1).Source
	case part.IsTool():
		return part.Tool() + " " + title(part)
	case s.isTail() && s.row.Role == wire.User:
		var names strings.Builder
		for _, file := range s.row.Files() {
			names.WriteString(file.Filename + "\n")
		}
		return names.String()
	default:
		return Remark(part)
	}
}

func (m *Model) goToMatch(n int) {
	f := &m.finder
	i, exact := slices.BinarySearchFunc(f.blocks, n, func(f found, n int) int { return f.before - n })
	if !exact {
		i--
	}
	f.current, f.nth, m.fresh = f.blocks[i].block, n-f.blocks[i].before, false
	at := f.current
	if marks := f.marks(m.lines(at)); len(marks) > 0 {
		at.line = marks[min(f.nth, len(marks)-1)][0].line
	}
	m.refresh()
	if at, ok := m.settle(at); ok && !slices.ContainsFunc(m.frame, func(line shown) bool { return line.position == at }) {
		top, _ := m.step(at, -m.height/3)
		m.show(top)
	}
}

// A stretch is the cells of one line that a match covers.
type stretch struct{ line, from, to int }

// marks finds the query in a block's lines, also where it wraps from one to the next.
func (f *finder) marks(lines []layout.Line) [][]stretch {
	var joined strings.Builder
	starts, ends := make([]int, len(lines)), make([]int, len(lines))
	for i, line := range lines {
		joined.WriteString(line.Join.String())
		starts[i] = joined.Len()
		joined.WriteString(strings.ToLower(ansi.Strip(ansi.TruncateLeft(line.Text, line.Margin, ""))))
		ends[i] = joined.Len()
	}
	var marks [][]stretch
	for text, from := joined.String(), 0; ; from += len(f.query) {
		skip := strings.Index(text[from:], f.query)
		if skip < 0 {
			return marks
		}
		from += skip
		var mark []stretch
		first, _ := slices.BinarySearch(ends, from+1)
		for i, to := first, from+len(f.query); i < len(lines) && starts[i] < to; i++ {
			column := func(at int) int { return lines[i].Margin + ansi.StringWidth(text[starts[i]:at]) }
			mark = append(mark, stretch{i, column(max(from, starts[i])), column(min(to, ends[i]))})
		}
		if len(mark) > 0 {
			marks = append(marks, mark)
		}
	}
}

// markMatches is the text of a line with its matches marked, the current one most strongly.
func (m *Model) markMatches(line shown) string {
	f, d := &m.finder, line.drawing
	text := d.lines[line.line].Text
	if f.query == "" {
		return text
	}
	if d.query != f.query {
		d.query, d.marks = f.query, f.marks(d.lines)
	}
	block := line.position
	block.line = 0
	for n, mark := range d.marks {
		style := m.palette.Selected
		if block == f.current && n == min(f.nth, len(d.marks)-1) {
			style = style.With(m.palette.Warn).With(layout.Bold)
		}
		for _, s := range mark {
			if s.line == line.line {
				text = layout.Mark(text, s.from, s.to, style)
			}
		}
	}
	return text
}
