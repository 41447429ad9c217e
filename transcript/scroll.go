package transcript

import (
	"cmp"
	"strings"

	"github.com/staple/staple/transcript/layout"
)

// nearTop is how many screens before the first line an older page is wanted.
const nearTop = 3

// A position is one line of the transcript. It holds when rows are added or
// grow, and settle mends it when its own block has shrunk.
type position struct {
	row                  *row
	section, block, line int
}

func (p position) compare(q position) int {
	return cmp.Or(p.row.index-q.row.index, p.section-q.section, p.block-q.block, p.line-q.line)
}

// A shown line is one on screen.
type shown struct {
	position
	id      blockID
	drawing *drawing
}

func (m *Model) id(p position) blockID { return blockID{m.sections(p.row)[p.section], p.block} }

// lines draws the block at p, if there is one.
func (m *Model) lines(p position) []layout.Line {
	if sections := m.sections(p.row); p.section >= len(sections) || p.block >= m.blocks(sections[p.section]) {
		return nil
	}
	return m.drawing(m.id(p)).lines
}

// nextBlock is the start of the block after p's, which may have no lines or,
// at the start of a row, not exist.
func (m *Model) nextBlock(p position) (position, bool) {
	switch sections := m.sections(p.row); {
	case p.section < len(sections) && p.block+1 < m.blocks(sections[p.section]):
		return position{p.row, p.section, p.block + 1, 0}, true
	case p.section+1 < len(sections):
		return position{p.row, p.section + 1, 0, 0}, true
	case p.row.index+1 < len(m.rows):
		return position{row: m.rows[p.row.index+1]}, true
	}
	return p, false
}

func (m *Model) previousBlock(p position) (position, bool) {
	if p.block > 0 {
		return position{p.row, p.section, p.block - 1, 0}, true
	}
	for p.section == 0 {
		if p.row.index == 0 {
			return p, false
		}
		p.row = m.rows[p.row.index-1]
		p.section = len(m.sections(p.row))
	}
	return position{p.row, p.section - 1, m.blocks(m.sections(p.row)[p.section-1]) - 1, 0}, true
}

// step moves n lines down from a settled p, or up, and says how far it got.
func (m *Model) step(p position, n int) (position, int) {
	moved := 0
	for at, ok := p, true; ok && moved != n; {
		switch count := len(m.lines(at)); {
		case count == 0:
		case at != p && n > 0:
			p, moved = at, moved+1
			continue
		case at != p:
			at.line = count - 1
			p, moved = at, moved-1
			continue
		default:
			by := max(-p.line, min(n-moved, count-1-p.line))
			p.line, moved = p.line+by, moved+by
		}
		if n > 0 {
			at, ok = m.nextBlock(at)
		} else {
			at, ok = m.previousBlock(at)
		}
	}
	return p, moved
}

// settle is the line at p or, if that is gone, the nearest that exists.
func (m *Model) settle(p position) (position, bool) {
	switch sections := m.sections(p.row); {
	case p.section >= len(sections):
		p = position{row: p.row, section: len(sections)}
	case p.block >= m.blocks(sections[p.section]):
		p = position{row: p.row, section: p.section}
	}
	for _, move := range []func(position) (position, bool){m.nextBlock, m.previousBlock} {
		for at, ok := p, true; ok; at, ok = move(at) {
			if count := len(m.lines(at)); count > 0 {
				at.line = min(at.line, count-1)
				return at, true
			}
		}
	}
	return p, false
}

// lastScreen is the top of the screen that ends with the last line.
func (m *Model) lastScreen() (position, bool) {
	last := m.rows[len(m.rows)-1]
	p, ok := m.settle(position{row: last, section: len(m.sections(last))})
	if ok {
		p.line = len(m.lines(p)) - 1
		p, _ = m.step(p, 1-m.height)
	}
	return p, ok
}

// collect lists the lines from a settled p on, at most limit of them.
func (m *Model) collect(lines []shown, p position, limit int) []shown {
	for ok := true; ok && len(lines) < limit; p, ok = m.nextBlock(p) {
		if count := len(m.lines(p)); count > 0 {
			id := m.id(p)
			for d := m.drawing(id); p.line < count && len(lines) < limit; p.line++ {
				lines = append(lines, shown{p, id, d})
			}
		}
	}
	return lines
}

// refresh lays out the screen, if anything has changed.
func (m *Model) refresh() {
	if version := m.pictures.Version(); version != m.pictureVersion {
		m.pictureVersion, m.fresh = version, false
	}
	if m.fresh {
		return
	}
	m.fresh, m.frame = true, m.frame[:0]
	if len(m.rows) > 0 && m.width > 0 && m.height > 0 {
		m.fill()
	}
	lines := make([]string, m.height)
	for y, line := range m.frame {
		lines[y] = m.markSelection(line, m.markMatches(line))
	}
	m.view = strings.Join(lines, "\n")
}

func (m *Model) fill() {
	var ok bool
	if !m.following {
		if m.top, ok = m.settle(m.top); ok {
			m.frame = m.collect(m.frame, m.top, m.height+1)
		}
		if len(m.frame) > m.height {
			m.frame = m.frame[:m.height]
			return
		}
		m.following, m.frame = true, m.frame[:0] // the end is in sight
	}
	if m.top, ok = m.lastScreen(); ok {
		m.frame = m.collect(m.frame, m.top, m.height)
	}
}

// show scrolls p to the top, or as near to it as the end allows.
func (m *Model) show(p position) { m.top, m.following, m.fresh = p, false, false }

// Scroll moves down by so many lines, or up if negative. Reaching the end follows it again.
func (m *Model) Scroll(lines int) {
	if m.refresh(); len(m.frame) > 0 {
		p, _ := m.step(m.top, lines)
		m.show(p)
	}
}

// Top scrolls to the first line held.
func (m *Model) Top() {
	if len(m.rows) > 0 {
		m.show(position{row: m.rows[0]})
	}
}

// Bottom scrolls to the end and follows it.
func (m *Model) Bottom() { m.following, m.fresh = true, m.fresh && m.following }

// Following reports whether the view moves with the end.
func (m *Model) Following() bool {
	m.refresh()
	return m.following
}

// NearTop reports whether it is time to Apply an older page.
func (m *Model) NearTop() bool {
	if m.refresh(); len(m.frame) == 0 {
		return m.height > 0
	}
	distance := nearTop * m.height
	if m.following { // lay out nothing off screen for a reader who has not scrolled
		distance = 1
	}
	_, moved := m.step(m.top, -distance)
	return moved > -distance
}

// JumpTo scrolls a message to the top. It reports false if that is not held.
func (m *Model) JumpTo(messageID string) bool {
	r := m.byID[messageID]
	if r == nil {
		return false
	}
	p := position{row: r}
	if reply := m.taken[messageID]; reply != nil {
		for i, s := range m.sections(reply) {
			if s.row == r {
				p = position{row: reply, section: i}
				break
			}
		}
	}
	m.show(p)
	return true
}
