package words

import (
	"slices"
	"strconv"
	"strings"

	"github.com/staple/staple/composer/drafts"
	"github.com/staple/staple/encode"
	"github.com/staple/staple/internal/plain"
)

// The textarea rewrites tabs and control characters, and slows down on long
// text. So it never holds them, only private-use stand-ins, one for each cell:
//
//	held    see ▯▯▯▯▯▯▯▯▯▯▯▯▯▯▯▯▯▯ here    each says which fold and which cell it is,
//	drawn   see [pasted 120 lines] here    so it wraps like a word, and an edit that
//	                                       takes one cell is seen to take the fold
const (
	tabCell   = '\U00104000' // above Apple's symbols
	firstCell = tabCell + 1
	labelMax  = 32
	maxFolds  = 1024
	lastCell  = firstCell + maxFolds*labelMax - 1
)

func isCell(r rune) bool { return r >= tabCell && r <= lastCell }

// cellOf says which fold r stands for, and which cell of its label.
func cellOf(r rune) (fold, cell int, ok bool) {
	return int(r-firstCell) / labelMax, int(r-firstCell) % labelMax, r >= firstCell && r <= lastCell
}

// showable reports whether text can be held and drawn as it is.
func showable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return isCell(r) || r == '\uFFFD' }) && plain.Text(text) == text
}

type fold struct{ text, label string }

func newFold(text string) fold {
	size := encode.Size(int64(len(text)))
	if lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1; lines > 1 {
		size = strconv.Itoa(lines) + " lines"
	}
	return fold{text: text, label: "[pasted " + size + "]"}
}

// hold is what the textarea holds for spans. It adds their folds to e.
func (e *Editor) hold(spans []drafts.Span) string {
	var held strings.Builder
	for _, span := range spans {
		if span.Text == "" {
			continue
		}
		if !span.Folded && showable(span.Text) {
			held.WriteString(strings.ReplaceAll(span.Text, "\t", string(tabCell)))
			continue
		}
		f := newFold(span.Text)
		for cell := range len(f.label) {
			held.WriteRune(firstCell + rune(len(e.folds)*labelMax+cell))
		}
		e.folds = append(e.folds, f)
	}
	return held.String()
}

// expand is the spans that held stands for. It leaves out any fold that is
// not whole.
func (e *Editor) expand(held []rune) []drafts.Span {
	var spans []drafts.Span
	for len(held) > 0 {
		n := slices.IndexFunc(held, func(r rune) bool { _, _, ok := cellOf(r); return ok })
		if n < 0 {
			n = len(held)
		}
		if n > 0 {
			spans = append(spans, drafts.Span{Text: strings.ReplaceAll(string(held[:n]), string(tabCell), "\t")})
			held = held[n:]
			continue
		}
		index, cell, _ := cellOf(held[0])
		n = 1
		if f := e.folds[index]; cell == 0 && len(held) >= len(f.label) && held[len(f.label)-1] == held[0]+rune(len(f.label)-1) {
			spans, n = append(spans, drafts.Span{Text: f.text, Folded: true}), len(f.label)
		}
		held = held[n:]
	}
	return spans
}

// draw turns the stand-ins of one drawn line into labels.
func (e *Editor) draw(line string, selected int) string {
	var out strings.Builder
	for {
		at := strings.IndexFunc(line, isCell)
		if at < 0 {
			return out.String() + line
		}
		out.WriteString(line[:at])
		line = line[at:]
		if rest, ok := strings.CutPrefix(line, string(tabCell)); ok {
			out.WriteString(e.theme.Dim.Render("→"))
			line = rest
			continue
		}
		var label []byte
		index := -1
		for _, r := range line {
			i, cell, ok := cellOf(r)
			if !ok || index >= 0 && i != index {
				break
			}
			index, label = i, append(label, e.folds[i].label[cell])
		}
		line = line[len(label)*len(string(firstCell)):]
		style := e.theme.Code
		if index == selected {
			style = e.theme.Selected
		}
		out.WriteString(style.Render(string(label)))
	}
}

// Join is the text of spans, every fold opened.
func Join(spans []drafts.Span) string {
	var text strings.Builder
	for _, span := range spans {
		text.WriteString(span.Text)
	}
	return text.String()
}
