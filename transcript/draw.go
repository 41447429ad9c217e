package transcript

import (
	"image"

	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/transcript/layout"
	"github.com/staple/staple/transcript/markdown"
	"github.com/staple/staple/wire"
)

// Left margins, in cells, and how much is kept of what has scrolled away.
const (
	replyMargin  = 3 // after " ● "
	detailMargin = 5
	userMargin   = 6   // after " you  "
	keptBlocks   = 512 // several screens of the smallest blocks
)

// A drawing is one block as lines.
type drawing struct {
	lines []layout.Line
	files []placed
	until int64 // when its countdown ends, if it has one
	from  inputs

	query string // that marks were found for
	marks [][]stretch
}

// inputs is what a drawing depends on, but for what Model.redraw covers.
type inputs struct {
	block    markdown.Block
	version  int // of the row
	length   int // of the part's text
	pictures int // version
	open     bool
	second   int64
}

// A placed file is the cells that open it.
type placed struct {
	file      wire.Part
	area      image.Rectangle
	key       string      // of its thumbnail
	thumbnail image.Point // columns and rows, or zero
}

type blockID struct {
	section *section
	block   int
}

// recent holds values for the blocks used last: between keptBlocks and twice that.
type recent[V any] struct{ young, old map[blockID]V }

func (c *recent[V]) get(id blockID) V {
	v, ok := c.young[id]
	if !ok {
		if v, ok = c.old[id]; ok {
			c.put(id, v)
		}
	}
	return v
}

func (c *recent[V]) put(id blockID, v V) {
	if c.young == nil || len(c.young) >= keptBlocks {
		c.young, c.old = map[blockID]V{}, c.young
	}
	c.young[id] = v
}

func (c *recent[V]) drop(id blockID) {
	delete(c.young, id)
	delete(c.old, id)
}

// drawing draws a block, unless its last drawing still holds. Model.blocks must
// have been called since the section changed.
func (m *Model) drawing(id blockID) *drawing {
	s, d := id.section, m.drawings.get(id)
	var from inputs
	if id.block > 0 {
		from.block = s.body.Block(id.block - 1)
		if s.row.Role == wire.User {
			from.version = s.row.version
		}
	} else {
		from = inputs{version: s.row.version, length: len(s.content().Text), pictures: m.pictureVersion, open: m.open(s)}
		if s.content().Type == wire.RetryPart {
			from.second = secondsLeft(s.content().Note().Until, m.now())
		}
	}
	if d != nil && d.from == from {
		return d
	}
	d = &drawing{from: from}
	if id.block > 0 {
		m.drawBody(d, id)
	} else {
		m.drawHeading(d, s)
	}
	if m.width < 2*userMargin { // too narrow for the margins
		for i, line := range d.lines {
			d.lines[i].Text = ansi.Truncate(line.Text, m.width, "")
		}
	}
	m.drawings.put(id, d)
	return d
}

// room is the width for text after a margin, with a cell to spare on the right.
func (m *Model) room(margin int) int { return max(1, m.width-margin-1) }

func (m *Model) drawBody(d *drawing, id blockID) {
	s, margin, base := id.section, replyMargin, layout.Style("")
	switch {
	case s.row.Role == wire.User:
		margin = userMargin
		if m.queued(s.row) {
			base = m.palette.Dim
		}
	case s.expands():
		margin, base = detailMargin, m.palette.Dim
	}
	first := layout.Spaces(margin)
	if s.row.Role == wire.User && id.block == 1 && s.firstWords() {
		first = m.you()
	}
	lines := m.renderer.Lines(d.from.block, m.room(margin), base, m.tokens(id))
	d.lines = layout.Indent(lines, first, layout.Spaces(margin))
}

func (m *Model) you() string {
	return " " + m.palette.Accent.With(m.palette.Strong).Paint("you") + "  "
}

// firstWords reports whether no text comes before s in its row.
func (s *section) firstWords() bool {
	for _, part := range s.row.Parts[:s.part] {
		if part.Type == wire.TextPart && part.Text != "" {
			return false
		}
	}
	return true
}

func (m *Model) drawHeading(d *drawing, s *section) {
	switch part := s.content(); {
	case s.isTail() && s.row.Role == wire.User:
		m.drawAttachments(d, s)
	case s.isTail():
		m.drawEnding(d, s.row)
	case part.Type == wire.RetryPart:
		m.drawRetry(d, s)
	case silent(part), part.Type == wire.ReceiptPart:
	case part.Type == wire.TextPart:
		d.gap()
	case part.Type == wire.FilePart:
		if s.row.Role != wire.User {
			d.gap()
			m.drawFiles(d, s, []wire.Part{part}, replyMargin)
		}
	case part.Type == wire.ReasoningPart:
		m.drawThought(d, s)
	case part.IsTool():
		m.drawTool(d, s)
	default:
		m.drawNote(d, s)
	}
}

func (d *drawing) gap() { d.lines = append(d.lines, layout.Line{}) }

// say adds wrapped text after a mark in the margin.
func (m *Model) say(d *drawing, mark string, style layout.Style, spans ...layout.Span) {
	lines := layout.Wrap(m.room(replyMargin), spans...)
	d.lines = append(d.lines, layout.Indent(lines, " "+style.Paint(mark)+" ", layout.Spaces(replyMargin))...)
}

// aside adds one line after a margin, cut short if need be.
func (m *Model) aside(d *drawing, margin int, text string, style layout.Style) {
	d.lines = append(d.lines, layout.Line{Text: layout.Spaces(margin) + style.Paint(brief(text, m.room(margin))), Margin: margin})
}
