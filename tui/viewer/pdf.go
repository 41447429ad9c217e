package viewer

import (
	"context"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/internal/picture"
)

// A pdf shows one page at a time, as a picture or as its text.
type pdf struct {
	content // the page
	data    []byte
	texts   []string // of each page
	page    int      // from 0
	asText  bool
	asked   bool // the page is shown or on its way
}

// readPDF starts with the text where a page could not be read as a picture.
func readPDF(ctx context.Context, data []byte, terminal picture.Terminal) content {
	texts, err := encode.PDFText(ctx, data)
	if err != nil {
		return notice("This PDF cannot be shown: " + err.Error())
	}
	if len(texts) == 0 {
		return notice("This PDF has no pages.")
	}
	return &pdf{content: notice("Loading…"), data: data, texts: texts, asText: !terminal.Sharp() && strings.TrimSpace(texts[0]) != ""}
}

func (p *pdf) work(m *Model) tea.Cmd {
	if p.asked {
		return p.content.work(m)
	}
	p.asked = true
	page, asText := p.page, p.asText
	return m.do(func(ctx context.Context) then {
		c := p.read(ctx, page, asText)
		return func() tea.Cmd {
			if p.page != page || p.asText != asText {
				return nil
			}
			cmd := p.clear(m)
			p.content = c
			return cmd
		}
	})
}

func (p *pdf) read(ctx context.Context, page int, asText bool) content {
	if asText {
		return newText("", strings.TrimSpace(p.texts[page]))
	}
	img, err := encode.PDFPage(ctx, p.data, page+1, 0)
	if err != nil {
		return notice("This page cannot be shown: " + err.Error())
	}
	return newPhoto(img)
}

func (p *pdf) key(m *Model, key string) tea.Cmd {
	page, asText := p.page, p.asText
	switch key {
	case "]", "pgdown":
		page = min(page+1, len(p.texts)-1)
	case "[", "pgup":
		page = max(page-1, 0)
	case "home", "g":
		page = 0
	case "end", "G":
		page = len(p.texts) - 1
	case "t":
		asText = !asText
	default:
		return p.content.key(m, key)
	}
	if page == p.page && asText == p.asText {
		return nil
	}
	cmd := p.clear(m)
	p.content, p.page, p.asText, p.asked = notice("Loading…"), page, asText, false
	return cmd
}

func (p *pdf) place(*Model) string { return fmt.Sprintf("page %d/%d", p.page+1, len(p.texts)) }

func (p *pdf) hints() []string {
	other := "t text"
	if p.asText {
		other = "t picture"
	}
	return append([]string{"[/] page", other}, p.content.hints()...)
}
