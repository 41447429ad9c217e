package composer

import (
	"context"
	"path/filepath"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/sahilm/fuzzy"

	"github.com/staple/staple/composer/pick"
	"github.com/staple/staple/internal/plain"
)

const pickerRows = 6

// The picker lists files for the @word that is being typed.
type picker struct {
	open     bool
	query    string
	index    *pick.Index // the last scan serves until the next is done
	scanning bool

	searching bool
	answered  search
	matches   []fuzzy.Match
	row       int
}

type search struct {
	index *pick.Index
	query string
}

// showing is false for a word that names no file, such as someone's handle.
func (p *picker) showing() bool {
	return p.open && (len(p.matches) > 0 || p.index == nil || p.answered != search{p.index, p.query})
}

// mention is the @word before the cursor, without its @.
func (m *Model) mention() (string, bool) {
	before := m.typedBefore()
	word := before[strings.LastIndexAny(before, " \t\n(")+1:]
	return strings.CutPrefix(word, "@")
}

func (m *Model) openPicker() {
	p := &m.picker
	if query, ok := m.mention(); !ok || query != "" {
		return
	}
	p.open, p.matches, p.answered = true, nil, search{}
	if p.scanning {
		return
	}
	p.scanning = true
	m.background(func() result {
		index, err := pick.Scan(context.Background(), m.directory)
		return func() {
			if p.scanning = false; err == nil {
				p.index = index
				return
			}
			p.open = false
			m.complain("The project's files cannot be listed: " + err.Error())
		}
	})
}

// suggest follows the words. One search runs at a time, for the newest query.
func (m *Model) suggest() {
	p := &m.picker
	if p.open {
		p.query, p.open = m.mention()
	}
	wanted := search{p.index, p.query}
	if !p.open || p.searching || p.index == nil || p.answered == wanted {
		return
	}
	p.searching = true
	m.background(func() result {
		matches := wanted.index.Find(wanted.query, pickerRows)
		return func() {
			p.searching = false
			p.answer(wanted, matches)
		}
	})
}

func (p *picker) answer(s search, matches []fuzzy.Match) {
	if s.query != p.answered.query || p.row >= len(matches) {
		p.row = 0
	}
	p.answered, p.matches = s, matches
}

func (m *Model) pressPicker(msg tea.KeyPressMsg) bool {
	p := &m.picker
	switch {
	case key.Matches(msg, m.keys.Back):
		p.open = false
	case key.Matches(msg, m.keys.Older):
		p.row = max(0, p.row-1)
	case key.Matches(msg, m.keys.Newer):
		p.row = max(0, min(p.row+1, len(p.matches)-1))
	case !key.Matches(msg, m.keys.Send, m.keys.Chips):
		return false
	case p.index != nil:
		if now := (search{p.index, p.query}); p.answered != now { // the choice must be for what was typed
			p.answer(now, p.index.Find(p.query, pickerRows))
		}
		if p.open = false; len(p.matches) == 0 {
			return false
		}
		path := p.matches[p.row].Str
		m.untype(p.query)
		m.desk.words.Type(path + " ")
		if key.Matches(msg, m.keys.Send) {
			m.attach([]string{filepath.Join(m.directory, path)})
		}
	}
	return true
}

func (m *Model) pickerLines(width, height int) []string {
	p := &m.picker
	if p.index == nil {
		return []string{m.theme.Dim.Render("Listing the project's files…")}
	}
	var lines []string
	for i, match := range p.matches {
		path := plain.Line(match.Str)
		if path == match.Str {
			path = m.highlight(match)
		}
		if over := ansi.StringWidth(path) - (width - 2); over > 0 {
			path = ansi.TruncateLeft(path, over+2, "…") // the name matters most
		}
		if i == p.row {
			lines = append(lines, m.theme.Accent.Render("› ")+path)
		} else {
			lines = append(lines, "  "+path)
		}
	}
	if p.index.Partial {
		lines = append(lines, m.theme.Dim.Render("  There are too many files here to list them all."))
	}
	top := max(0, p.row+1-height)
	return lines[min(top, len(lines)):min(top+height, len(lines))]
}

func (m *Model) highlight(match fuzzy.Match) string {
	var path strings.Builder
	marked, found := match.MatchedIndexes, m.theme.Accent.Bold(true)
	for at, r := range match.Str {
		for len(marked) > 0 && marked[0] < at {
			marked = marked[1:]
		}
		if len(marked) > 0 && marked[0] == at {
			path.WriteString(found.Render(string(r)))
		} else {
			path.WriteRune(r)
		}
	}
	return path.String()
}
