// Package transcript shows a conversation in a terminal.
//
// A message is a row, a row is a list of sections (about one for each part),
// and a section is a list of small blocks. Only the blocks on screen are drawn,
// and the scroll position names one of them, so the length of a conversation
// costs nothing and what changes elsewhere moves nothing.
package transcript

import (
	"context"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/internal/picture"
	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/internal/theme"
	"github.com/staple/staple/transcript/layout"
	"github.com/staple/staple/transcript/markdown"
	"github.com/staple/staple/wire"
)

// Fetch reads the bytes of a file part, from a reference or a data: URL.
type Fetch func(ctx context.Context, file wire.Part) ([]byte, error)

// OpenMsg reports a click on a file.
type OpenMsg struct{ File wire.Part }

// CopyMsg carries the text of a finished mouse selection.
type CopyMsg struct{ Text string }

// A Model is the scrolling view of one conversation.
type Model struct {
	pictures *picture.Cache
	fetch    Fetch
	now      func() time.Time
	renderer markdown.Renderer
	palette  *layout.Palette

	width, height int
	detail        bool // sections that can expand do so

	rows    []*row
	byID    map[string]*row
	taken   map[string]*row // a user row's id, to the row whose receipt names it
	dropped map[string]*row // a file's URL, to the last row that took it from the model's view

	top       position
	following bool
	finder    finder
	selection selection

	drawings       recent[*drawing]
	colourings     recent[*colouring]
	colouring      bool // a highlighter is running
	ticking        bool // a tick of the countdown is due
	pictureVersion int

	frame []shown // the lines on screen
	view  string
	fresh bool // frame and view are up to date
}

// New is an empty transcript that follows the end. The caller passes messages
// to pictures, and does so before it calls Cmd or View.
func New(th theme.Theme, pictures *picture.Cache, fetch Fetch) *Model {
	m := &Model{
		pictures: pictures, fetch: fetch, now: time.Now, following: true,
		byID: map[string]*row{}, taken: map[string]*row{}, dropped: map[string]*row{},
	}
	m.palette = &m.renderer.Palette
	m.SetTheme(th)
	return m
}

// SetSize sets the size in cells.
func (m *Model) SetSize(width, height int) {
	if width != m.width {
		m.selection = selection{}
		m.redraw()
	}
	m.fresh = m.fresh && height == m.height
	m.width, m.height = width, max(0, height)
}

// SetTheme changes the colours.
func (m *Model) SetTheme(th theme.Theme) {
	*m.palette = layout.NewPalette(th)
	m.redraw()
}

// ToggleDetail expands every tool call, thought and summary, or collapses them all.
func (m *Model) ToggleDetail() {
	m.detail = !m.detail
	for _, r := range m.rows {
		for _, s := range r.own {
			s.toggled = false
		}
	}
	m.redraw()
}

// redraw forgets every drawing.
func (m *Model) redraw() {
	m.drawings, m.fresh = recent[*drawing]{}, false
	m.finder.recountAll()
}

// Messages is every message held, oldest first.
func (m *Model) Messages() []wire.Message {
	messages := make([]wire.Message, len(m.rows))
	for i, r := range m.rows {
		messages[i] = r.Snapshot()
	}
	return messages
}

// Last is the newest message, if there is any.
func (m *Model) Last() (wire.Message, bool) {
	if len(m.rows) == 0 {
		return wire.Message{}, false
	}
	return m.rows[len(m.rows)-1].Snapshot(), true
}

// Update handles the mouse, in the component's own coordinates, and the results
// of the work that Cmd started.
func (m *Model) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case colouredMsg:
		msg.apply()
	case tickMsg:
		msg.owner.ticking, msg.owner.fresh = false, false
	case tea.MouseMsg:
		return m.mouse(msg)
	}
	return nil
}

// View is exactly as many lines as the component is high.
func (m *Model) View() string {
	m.refresh()
	return m.view
}

// CodeBlocks lists the contents of the fenced code blocks in a message.
func CodeBlocks(message wire.Message) []string {
	var codes []string
	for _, part := range message.Parts {
		if part.Type == wire.TextPart {
			codes = append(codes, markdown.CodeBlocks(part.Text)...)
		}
	}
	return codes
}

// Diff colours a unified diff. Nothing in it is hidden: long lines are folded
// and control characters are shown.
func Diff(th theme.Theme, unified string, width int) []string {
	palette := layout.NewPalette(th)
	var lines []string
	for _, line := range markdown.DiffLines(&palette, exactDiff(unified), width) {
		lines = append(lines, line.Text)
	}
	return lines
}

func exactDiff(unified string) string {
	return plain.Exact(strings.TrimSuffix(strings.ReplaceAll(unified, "\r\n", "\n"), "\n"))
}
