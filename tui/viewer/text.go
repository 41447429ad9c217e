package viewer

import (
	"context"
	"fmt"
	"image"
	"maps"
	"path"
	"strconv"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/transcript/highlight"
	"github.com/staple/staple/transcript/layout"
	"github.com/staple/staple/transcript/markdown"
)

const (
	wheelRows  = 3
	keptBlocks = 64 // highlighted; several screens
)

// A text is a text file of any length. Only the blocks in sight are laid out.
type text struct {
	language   string
	doc        *markdown.Document
	before     []int // lines that end before each block
	count      int   // of lines
	block, row int   // at the top of the screen

	tokens    map[int][][]highlight.Token // by block
	colouring bool
}

func newText(name, source string) content {
	if source == "" {
		return notice("There is no text here.")
	}
	t := &text{language: path.Base(name), doc: markdown.New(markdown.Output), tokens: map[int][][]highlight.Token{}}
	t.doc.Set(source)
	for i := range t.doc.Len() {
		t.before = append(t.before, t.count)
		t.count += strings.Count(t.doc.Block(i).Source, "\n")
	}
	if !strings.HasSuffix(source, "\n") {
		t.count++
	}
	return t
}

// rows lays out a block, each line after its number.
func (t *text) rows(m *Model, block int) []string {
	digits := len(strconv.Itoa(t.count))
	blank := layout.Spaces(digits + 3)
	var rows []string
	for i, line := range strings.Split(t.doc.Block(block).Text(), "\n") {
		number := m.palette.Dim.Paint(fmt.Sprintf(" %*d  ", digits, t.before[block]+i+1))
		if i == 0 && block > 0 && !strings.HasSuffix(t.doc.Block(block-1).Source, "\n") {
			number = blank
		}
		spans := highlight.Spans(&m.palette, highlight.Match(line, t.tokens[block], i))
		for _, row := range layout.Indent(layout.Fold(m.size.X-len(blank), spans...), number, blank) {
			rows = append(rows, row.Text)
		}
	}
	return rows
}

// visible is the rows from the top of the screen on, at least a screen of them
// where there are so many, and the block after theirs.
func (t *text) visible(m *Model) (rows []string, next int) {
	rows = t.rows(m, t.block)
	rows = rows[min(t.row, len(rows)-1):]
	for next = t.block + 1; len(rows) < m.area().Dy() && next < t.doc.Len(); next++ {
		rows = append(rows, t.rows(m, next)...)
	}
	return rows, next
}

func (t *text) lines(m *Model) []string {
	rows, _ := t.visible(m)
	return rows
}

func (t *text) move(m *Model, cells image.Point) {
	t.scroll(m, cells.Y)
	if rows, _ := t.visible(m); len(rows) < m.area().Dy() { // keep the last screen full
		t.scroll(m, len(rows)-m.area().Dy())
	}
}

func (t *text) scroll(m *Model, by int) {
	for t.row += by; t.row < 0 && t.block > 0; {
		t.block--
		t.row += len(t.rows(m, t.block))
	}
	count := len(t.rows(m, t.block))
	for ; t.row >= count && t.block+1 < t.doc.Len(); count = len(t.rows(m, t.block)) {
		t.block, t.row = t.block+1, t.row-count
	}
	t.row = max(0, min(t.row, count-1))
}

func (t *text) key(m *Model, key string) tea.Cmd {
	by := direction(key).Y
	switch key {
	case "pgdown", "space":
		by = m.area().Dy() - 1
	case "pgup", "b":
		by = 1 - m.area().Dy()
	case "home", "g":
		t.block, t.row = 0, 0
	case "end", "G":
		t.block = t.doc.Len() - 1
		t.row = len(t.rows(m, t.block))
	}
	t.move(m, image.Pt(0, by))
	return nil
}

func (t *text) wheel(m *Model, mouse tea.Mouse) { t.move(m, image.Pt(0, wheelRows*turned(mouse))) }

func (t *text) work(m *Model) tea.Cmd {
	if t.colouring || !m.pictures.Terminal().Colour() {
		return nil
	}
	_, next := t.visible(m)
	for block := t.block; block < next; block++ {
		if _, done := t.tokens[block]; done {
			continue
		}
		t.colouring = true
		source := t.doc.Block(block).Text()
		return m.do(func(context.Context) then {
			tokens := highlight.Lines(t.language, source)
			return func() tea.Cmd {
				maps.DeleteFunc(t.tokens, func(i int, _ [][]highlight.Token) bool { return max(i-block, block-i) > keptBlocks })
				t.tokens[block], t.colouring = tokens, false
				return nil
			}
		})
	}
	return nil
}

func (t *text) place(*Model) string {
	if t.count == 1 {
		return "1 line"
	}
	return fmt.Sprint(t.count, " lines")
}

func (*text) hints() []string      { return []string{"↑↓ scroll"} }
func (*text) clear(*Model) tea.Cmd { return nil }
