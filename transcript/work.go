package transcript

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/transcript/highlight"
	"github.com/staple/staple/transcript/markdown"
)

// recolourEvery spaces out the highlighting of code that is still arriving,
// which costs far more than drawing it.
const recolourEvery = 200 * time.Millisecond

// A colouring is the tokens of a block of code, as it last stood.
type colouring struct {
	block   markdown.Block
	tokens  [][]highlight.Token
	at      time.Time
	patched bool // its lines were lexed in several goes
}

// The results of work name their model, since a screen may hold several.
type (
	tickMsg     struct{ owner *Model }
	colouredMsg struct {
		owner *Model
		done  map[blockID]*colouring
	}
)

// Cmd starts the work that the visible lines need: thumbnails, highlighting and
// the next second of a countdown. Call it after every change.
func (m *Model) Cmd() tea.Cmd {
	m.refresh()
	var cmds []tea.Cmd
	var code []shown
	for y, line := range m.frame {
		d := line.drawing
		for _, f := range d.files {
			if f.key != "" && (line.line == f.area.Min.Y || y == 0 && line.line > f.area.Min.Y && line.line < f.area.Max.Y) {
				cmds = append(cmds, m.pictures.Load(f.key, f.thumbnail.X, f.thumbnail.Y, func(ctx context.Context) ([]byte, error) {
					return m.fetch(ctx, f.file)
				}))
			}
		}
		if y > 0 && line.line > 0 {
			continue
		}
		if d.until > 0 && !m.ticking {
			m.ticking = true
			wait := time.UnixMilli(d.until).Sub(m.now()) % time.Second
			cmds = append(cmds, tea.Tick(wait+time.Millisecond, func(time.Time) tea.Msg { return tickMsg{m} }))
		}
		if !m.colouring && m.needsColour(line) {
			code = append(code, line)
		}
	}
	return tea.Batch(append(cmds, m.colour(code))...)
}

func (m *Model) needsColour(line shown) bool {
	block := line.drawing.from.block
	if block.Kind != markdown.Code || block.Language == "" || !m.pictures.Terminal().Colour() {
		return false
	}
	c := m.colourings.get(line.id)
	if c == nil {
		c = &colouring{at: m.now()}
		m.colourings.put(line.id, c)
	}
	changed := c.block.Source != block.Source || c.block.Language != block.Language
	if line.arriving() {
		return changed && m.now().Sub(c.at) >= recolourEvery
	}
	return changed || c.patched
}

func (line shown) arriving() bool { return line.drawing.from.block.Open && line.id.section.arriving() }

// colour lexes blocks. Of one that is still arriving it lexes only the new
// lines, which may be wrong inside a long comment until the block is whole.
func (m *Model) colour(code []shown) tea.Cmd {
	if len(code) == 0 {
		return nil
	}
	m.colouring = true
	jobs := map[blockID]*colouring{}
	for _, line := range code {
		c := &colouring{block: line.drawing.from.block, at: m.now()}
		if old := m.colourings.get(line.id); old != nil && line.arriving() && strings.HasPrefix(c.block.Source, old.block.Source) {
			c.tokens = slices.Clip(old.tokens[:min(len(old.tokens), strings.Count(old.block.Source, "\n"))])
			c.patched = len(c.tokens) > 0
		}
		jobs[line.id] = c
	}
	return func() tea.Msg {
		for _, c := range jobs {
			lines := strings.SplitN(c.block.Text(), "\n", len(c.tokens)+1)
			c.tokens = append(c.tokens, highlight.Lines(c.block.Language, lines[len(lines)-1])...)
		}
		return colouredMsg{m, jobs}
	}
}

func (msg colouredMsg) apply() {
	m := msg.owner
	m.colouring, m.fresh = false, false
	for id, c := range msg.done {
		m.colourings.put(id, c)
		m.drawings.drop(id)
	}
}

func (m *Model) tokens(id blockID) [][]highlight.Token {
	if c := m.colourings.get(id); c != nil {
		return c.tokens
	}
	return nil
}
