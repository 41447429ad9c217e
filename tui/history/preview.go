package history

import (
	"context"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/internal/theme"
	"github.com/staple/staple/transcript"
	"github.com/staple/staple/tui/widget"
	"github.com/staple/staple/wire"
)

// previewRows is enough of a conversation's end to know it by.
const previewRows = 20

// A preview shows the end of a conversation, or its matching message if that is near the end.
type preview struct {
	host  *Host
	fetch request
	id    string

	page    wire.Page
	problem string
	match   string // a message's id

	theme *theme.Theme
	drawn *transcript.Model // nil until page is next drawn
}

func (p *preview) show(found wire.Found) tea.Cmd {
	if found.MessageID != p.match {
		p.match, p.drawn = found.MessageID, nil
	}
	if found.ID == p.id {
		return nil
	}
	if p.id = found.ID; p.id == "" {
		p.fetch.stop()
		p.page, p.drawn = wire.Page{}, nil
		return nil
	}
	return ask(p.host.Ctx, &p.fetch, func(ctx context.Context) (wire.Page, error) {
		return p.host.Client.Newest(ctx, found.ID, 0, previewRows)
	}, func(page wire.Page, err error) tea.Cmd {
		if p.page, p.problem, p.drawn = page, "", nil; err != nil {
			p.problem = plain.Line(err.Error())
		}
		return nil
	})
}

func (p *preview) view(c widget.Canvas) []string {
	if p.problem != "" {
		return c.Wrap(c.Bad, p.problem)
	}
	if p.drawn == nil || p.theme != c.Theme {
		p.drawn, p.theme = transcript.New(*c.Theme, p.host.Pictures, p.host.Client.Fetch), c.Theme
		p.drawn.Apply(p.page)
		p.drawn.JumpTo(p.match)
	}
	p.drawn.SetSize(c.Width, c.Height)
	return strings.Split(p.drawn.View(), "\n")
}

// Load implements widget.Loader.
func (b *Browser) Load() tea.Cmd {
	if b.preview.drawn == nil {
		return nil
	}
	return b.preview.drawn.Cmd()
}
