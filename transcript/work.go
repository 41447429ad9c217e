package transcript

import (
	"context"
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
	source, language string
	tokens           [][]highlight.Token
	at               time.Time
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
	arriving := block.Open && line.id.section.arriving()
	return (c.source != block.Source || c.language != block.Language) && (!arriving || m.now().Sub(c.at) >= recolourEvery)
}

func (m *Model) colour(code []shown) tea.Cmd {
	if len(code) == 0 {
		return nil
	}
	m.colouring = true
	blocks, now := map[blockID]markdown.Block{}, m.now()
	for _, line := range code {
		blocks[line.id] = line.drawing.from.block
	}
	return func() tea.Msg {
		done := map[blockID]*colouring{}
		for id, block := range blocks {
			done[id] = &colouring{block.Source, block.Language, highlight.Lines(block.Language, block.Text()), now}
		}
		return colouredMsg{m, done}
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
