package history

import (
	"context"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/client"
	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/tui/widget"
	"github.com/staple/staple/wire"
)

// firstResults fills any screen. More are fetched when the cursor reaches the last.
const firstResults = 60

// A Browser lists and searches conversations, beside a preview of one.
type Browser struct {
	host  *Host
	query *widget.Field
	scope scope
	limit int

	search  request
	found   []wire.Found
	list    widget.List
	preview preview
	// entered is an Enter that came before the results that it was meant for.
	entered bool

	news    string
	problem string
}

// NewBrowser starts with a query, which may be empty.
func NewBrowser(host *Host, query string) (*Browser, tea.Cmd) {
	b := &Browser{host: host, query: widget.NewField(query, "search words, answers and files"), preview: preview{host: host}}
	return b, b.restart()
}

// Update implements widget.Layer.
func (b *Browser) Update(msg tea.Msg) (tea.Cmd, bool) {
	key := widget.Key(msg)
	if key != "" {
		b.news, b.problem = "", ""
	}
	switch {
	case widget.Leaves(msg) || key == "ctrl+r":
		b.search.stop()
		return nil, true
	case key == "enter":
		b.entered = true
		return b.follow(), false
	case key == "tab":
		b.scope = b.nextScope()
		return b.restart(), false
	case key == "ctrl+g":
		gallery, cmd := NewGallery(b.host)
		b.host.Show(gallery)
		return cmd, false
	case b.list.Update(msg, len(b.found)):
		if b.list.At == b.limit-1 {
			b.limit *= 2
			return tea.Batch(b.follow(), b.refresh()), false
		}
		return b.follow(), false
	}
	if i := slices.IndexFunc(actions(), func(a action) bool { return a.Key == key }); i >= 0 && len(b.found) > 0 {
		return actions()[i].run(b, b.found[b.list.At]), false
	}
	cmd, changed := b.query.Update(msg)
	if changed {
		return b.restart(), false
	}
	return cmd, false
}

func (b *Browser) nextScope() scope { return (b.scope + 1) % (archivedToo + 1) }

func (b *Browser) restart() tea.Cmd {
	b.limit, b.list.At, b.entered = firstResults, 0, false
	return b.refresh()
}

func (b *Browser) refresh() tea.Cmd {
	scope, query := b.scope, client.Query{Words: b.query.Value(), Archived: b.scope == archivedToo, Limit: b.limit}
	return ask(b.host.Ctx, &b.search, func(ctx context.Context) (_ []wire.Found, err error) {
		if query.ProjectID, err = b.host.project(ctx, scope); err != nil {
			return nil, err
		}
		return b.host.Client.Search(ctx, query)
	}, func(found []wire.Found, err error) tea.Cmd {
		b.found = found
		b.list.Move(0, len(found))
		b.failed(err)
		return b.follow()
	})
}

// follow previews the conversation under the cursor, or opens it after an Enter.
func (b *Browser) follow() tea.Cmd {
	if b.search.pending() && b.entered {
		return nil
	}
	entered := b.entered
	b.entered = false
	switch {
	case len(b.found) == 0:
		return b.preview.show(wire.Found{})
	case entered:
		return b.host.Open(b.found[b.list.At])
	}
	return b.preview.show(b.found[b.list.At])
}

func (b *Browser) failed(err error) bool {
	if err != nil {
		b.problem = plain.Line(err.Error())
	}
	return err != nil
}
