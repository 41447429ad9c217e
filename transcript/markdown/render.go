package markdown

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	east "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/transcript/highlight"
	"github.com/staple/staple/transcript/layout"
)

// minText is the width that nesting leaves for text, however deep it goes.
const minText = 12

// A Renderer draws blocks. It is not safe for concurrent use.
type Renderer struct {
	Palette layout.Palette

	parser parser.Parser
	source []byte // of the block being drawn
	number int    // of that block's own list item
}

// NewParser reads Markdown but for HTML and link definitions, which stay the text
// they are: List<T> would vanish, and a definition cannot reach other blocks.
func NewParser() parser.Parser {
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 1),
			util.Prioritized(parser.NewThematicBreakParser(), 2),
			util.Prioritized(parser.NewListParser(), 3),
			util.Prioritized(parser.NewListItemParser(), 4),
			util.Prioritized(parser.NewCodeBlockParser(), 5),
			util.Prioritized(parser.NewATXHeadingParser(), 6),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 7),
			util.Prioritized(parser.NewBlockquoteParser(), 8),
			util.Prioritized(parser.NewParagraphParser(), 9),
		),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(parser.NewLinkParser(), 2),
			util.Prioritized(parser.NewAutoLinkParser(), 3),
			util.Prioritized(parser.NewEmphasisParser(), 4),
		),
		parser.WithParagraphTransformers(util.Prioritized[parser.ParagraphTransformer](narrowTables{}, 1)),
		parser.WithExtensions(extension.NewStrikethroughParser(), extension.NewTableParser()),
	)
}

// Lines draws b in at most width cells, and text with no style of its own in
// base. For Code, tokens is what highlight made of b.Text() or of an earlier
// form of it, or nil.
func (r *Renderer) Lines(b Block, width int, base layout.Style, tokens [][]highlight.Token) []layout.Line {
	source := b.Text()
	margin := layout.Spaces(min(b.margin, width-minText))
	width -= len(margin)
	var lines []layout.Line
	switch b.Kind {
	case Prose:
		if r.parser == nil {
			r.parser = NewParser()
		}
		r.source, r.number = []byte(source), b.number
		lines = r.children(r.parser.Parse(r.source), width, base)
	case Code:
		lines = r.code(source, b.Language, width, tokens)
	case Words:
		lines = layout.Wrap(width, layout.Span{Text: source, Style: base})
	case Output:
		lines = layout.Fold(width, layout.Span{Text: source, Style: base})
	case Diff:
		lines = DiffLines(&r.Palette, source, width)
	}
	if b.midLine && len(lines) > 0 {
		lines[0].Join = layout.Nothing
		if b.Kind == Prose {
			lines[0].Join = layout.Space
		}
	}
	lines = layout.Indent(lines, margin, margin)
	if b.gap {
		return append([]layout.Line{{}}, lines...)
	}
	return lines
}

func (r *Renderer) children(parent ast.Node, width int, base layout.Style) []layout.Line {
	var lines []layout.Line
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if len(lines) > 0 && (n.(ast.BlockNode).HasBlankPreviousLines() || n.Kind() != ast.KindList) {
			lines = append(lines, layout.Line{})
		}
		if lines == nil { // no copy at each level of a deep nest
			lines = r.block(n, width, base)
		} else {
			lines = append(lines, r.block(n, width, base)...)
		}
	}
	return lines
}

func (r *Renderer) block(node ast.Node, width int, base layout.Style) []layout.Line {
	switch n := node.(type) {
	case *ast.Heading:
		style := base.With(r.Palette.Strong)
		if n.Level <= 2 {
			style = cmp.Or(base, r.Palette.Accent).With(r.Palette.Strong)
		}
		return layout.Wrap(width, r.inline(n, style)...)
	case *ast.ThematicBreak:
		return []layout.Line{{Text: r.Palette.Border.Paint(strings.Repeat("─", max(0, width)))}}
	case *ast.CodeBlock:
		return r.code(strings.TrimSuffix(n.Value.Str(r.source), "\n"), "", width, nil)
	case *ast.Blockquote:
		if width-2 < minText {
			return r.children(n, width, base)
		}
		bar := r.Palette.Border.Paint("┃") + " "
		return layout.Indent(r.children(n, width-2, r.Palette.Dim), bar, bar)
	case *ast.List:
		return r.list(n, width, base)
	case *east.Table:
		return r.table(n, width, base)
	}
	return layout.Wrap(width, r.inline(node, base)...)
}

func marker(number int) string {
	if number == 0 {
		return "• "
	}
	return strconv.Itoa(number) + ". "
}

func (r *Renderer) list(list *ast.List, width int, base layout.Style) []layout.Line {
	var lines []layout.Line
	number := cmp.Or(r.number, list.Start)
	r.number = 0
	for n := list.FirstChild(); n != nil; n, number = n.NextSibling(), number+1 {
		mark := marker(0)
		if list.IsOrdered() {
			mark = strconv.Itoa(number) + ". "
		}
		cells := len([]rune(mark))
		if width-cells < minText {
			mark, cells = "", 0
		}
		item := r.children(n, width-cells, base)
		if len(item) == 0 {
			item = []layout.Line{{}}
		}
		item = layout.Indent(item, r.Palette.Dim.Paint(mark), layout.Spaces(cells))
		item[0].Margin = 0 // the marker is worth copying
		lines = append(lines, item...)
	}
	return lines
}

func (r *Renderer) code(source, language string, width int, tokens [][]highlight.Token) []layout.Line {
	bar := ""
	if width >= minText {
		bar, width = r.Palette.Border.Paint("│")+" ", width-2
	}
	if language == "diff" || language == "patch" {
		return layout.Indent(DiffLines(&r.Palette, source, width), bar, bar)
	}
	var lines []layout.Line
	for i, line := range strings.Split(source, "\n") {
		lines = append(lines, layout.Fold(width, highlight.Spans(&r.Palette, highlight.Match(line, tokens, i))...)...)
	}
	return layout.Indent(lines, bar, bar)
}

func (r *Renderer) inline(parent ast.Node, style layout.Style) []layout.Span {
	return r.spans(nil, parent, layout.Span{Style: style})
}

// spans appends the text within parent, in the style and link of like.
func (r *Renderer) spans(spans []layout.Span, parent ast.Node, like layout.Span) []layout.Span {
	with := func(style layout.Style) layout.Span {
		if strings.Contains(";"+string(like.Style)+";", ";"+string(style)+";") { // nested emphasis adds nothing
			return like
		}
		return layout.Span{Style: like.Style.With(style), Link: like.Link}
	}
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch n := node.(type) {
		case *ast.Text:
			span := like
			span.Text = r.text(n.Value)
			if n.SoftLineBreak() || n.HardLineBreak() { // models mean their line breaks
				span.Text += "\n"
			}
			spans = append(spans, span)
		case *ast.CodeSpan:
			span := with(r.Palette.Code)
			span.Text = r.text(n.Value)
			spans = append(spans, span)
		case *ast.Emphasis:
			spans = r.spans(spans, n, with(layout.Italic))
		case *ast.Strong:
			spans = r.spans(spans, n, with(layout.Bold))
		case *east.Strikethrough:
			spans = r.spans(spans, n, with(layout.Struck))
		case *ast.AutoLink:
			target := r.text(n.Label)
			spans = append(spans, layout.Span{Text: target, Style: with(layout.Underline).Style, Link: Clickable(target)})
		case *ast.Link:
			spans = r.link(spans, n, r.text(n.Destination), with(layout.Underline))
		case *ast.Image:
			spans = r.link(spans, n, r.text(n.Destination), with(layout.Underline))
		default:
			spans = r.spans(spans, n, like)
		}
	}
	return spans
}

// link shows the target after the label, so that a label cannot disguise it.
func (r *Renderer) link(spans []layout.Span, n ast.Node, target string, like layout.Span) []layout.Span {
	like.Link = Clickable(target)
	start := len(spans)
	spans = r.spans(spans, n, like)
	if target == "" || len(spans) == start+1 && spans[start].Text == target {
		return spans
	}
	return append(spans, layout.Span{Text: " (" + target + ")", Style: r.Palette.Dim})
}

// Clickable is target if a terminal may be asked to open it, or else empty.
func Clickable(target string) string {
	const maxURL = 2000 // terminals drop longer ones
	web := strings.HasPrefix(target, "https://") || strings.HasPrefix(target, "http://")
	if !web || len(target) > maxURL || strings.ContainsFunc(target, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return ""
	}
	return target
}

// text resolves backslashes and entities. An entity can spell a control
// character, so the result is made harmless again.
func (r *Renderer) text(value text.Value) string { return plain.Line(value.Value(r.source)) }
