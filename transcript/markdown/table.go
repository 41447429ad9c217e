package markdown

import (
	"bytes"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/v2/ast"
	east "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"

	"github.com/staple/staple/transcript/layout"
)

const (
	columnGap  = 2
	maxColumns = 64
	minColumn  = 10 // cells; a table that would squeeze a column below this is drawn as records
)

// narrowTables leaves a table of more than maxColumns as text. The parser fills
// out short rows, so a few kilobytes could otherwise make millions of cells.
type narrowTables struct{}

// Transform puts a copy in such a paragraph's place, which no later transformer sees.
func (narrowTables) Transform(paragraph *ast.Paragraph, reader text.Reader, _ parser.Context) {
	wide := func(line text.Segment) bool {
		return bytes.Count(line.Bytes(reader.Source()), []byte("|")) > maxColumns+1
	}
	if slices.ContainsFunc(paragraph.Source(), wide) {
		same := ast.NewParagraph()
		same.SetSource(paragraph.Source())
		paragraph.Parent().ReplaceChild(paragraph, same)
	}
}

type cell = []layout.Span

func (r *Renderer) table(table *east.Table, width int, base layout.Style) []layout.Line {
	header := table.FirstChild()
	var alignments []east.Alignment
	for n := range header.Children() {
		alignments = append(alignments, n.(*east.TableCell).Alignment)
	}
	nodes := []ast.Node{header}
	if body := header.NextSibling(); body != nil {
		nodes = slices.AppendSeq(nodes, body.Children())
	}
	var rows [][]cell
	widths := make([]int, len(alignments))
	style := base.With(r.Palette.Strong)
	for _, row := range nodes {
		cells := make([]cell, len(widths))
		for i, n := 0, row.FirstChild(); n != nil && i < len(cells); i, n = i+1, n.NextSibling() {
			cells[i] = r.inline(n, style)
			for j, span := range cells[i] {
				cells[i][j].Text = strings.ReplaceAll(span.Text, "<br>", "\n") // the only way to break a line in a cell
			}
			for _, line := range layout.Wrap(maxBlock, cells[i]...) {
				widths[i] = max(widths[i], ansi.StringWidth(line.Text))
			}
		}
		rows, style = append(rows, cells), base
	}
	if !squeeze(widths, width-columnGap*(len(widths)-1)) {
		return records(rows, width)
	}

	rules := make([]string, len(widths))
	for i, w := range widths {
		rules[i] = strings.Repeat("─", w)
	}
	lines := tableRow(rows[0], widths, alignments)
	lines = append(lines, layout.Line{Text: r.Palette.Border.Paint(strings.Join(rules, layout.Spaces(columnGap)))})
	for _, row := range rows[1:] {
		lines = append(lines, tableRow(row, widths, alignments)...)
	}
	return lines
}

// squeeze narrows the widest columns until all fit in room, if they can.
func squeeze(widths []int, room int) bool {
	for limit := min(room, slices.Max(widths)); ; limit-- {
		total := 0
		for _, w := range widths {
			total += min(w, limit)
		}
		if limit < min(minColumn, slices.Max(widths)) {
			return false
		}
		if total <= room {
			for i, w := range widths {
				widths[i] = min(w, limit)
			}
			return true
		}
	}
}

func tableRow(row []cell, widths []int, alignments []east.Alignment) []layout.Line {
	var lines []layout.Line
	left := 0
	for i, cell := range row {
		for y, line := range layout.Wrap(widths[i], cell...) {
			if y == len(lines) {
				lines = append(lines, layout.Line{})
			}
			spare := 0
			switch alignments[i] {
			case east.AlignRight:
				spare = widths[i] - ansi.StringWidth(line.Text)
			case east.AlignCenter:
				spare = (widths[i] - ansi.StringWidth(line.Text)) / 2
			}
			lines[y].Text = layout.Pad(lines[y].Text, left+spare) + line.Text
		}
		left += widths[i] + columnGap
	}
	return lines
}

// records draws each row as "heading: value" lines.
func records(rows [][]cell, width int) []layout.Line {
	if len(rows) == 1 { // the rows are still to come
		rows = append(rows, make([]cell, len(rows[0])))
	}
	var lines []layout.Line
	for _, row := range rows[1:] {
		lines = append(lines, layout.Line{})
		for i, value := range row {
			lines = append(lines, layout.Wrap(width, slices.Concat(rows[0][i], cell{{Text: ": "}}, value)...)...)
		}
	}
	return lines[1:]
}
