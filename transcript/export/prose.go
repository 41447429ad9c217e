package export

import (
	"fmt"
	"io"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer"
	goldhtml "github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/util"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/transcript/highlight"
	"github.com/staple/staple/transcript/markdown"
)

// maxLine is the longest line of Markdown that is parsed, in bytes. The parser's
// time grows with the square of a line's nesting.
const maxLine = 16_000

// prose turns a model's Markdown into HTML in which its own HTML is text, and
// its images are links.
type prose struct {
	parser   parser.Parser
	renderer goldhtml.Renderer
}

func newProse() prose {
	return prose{markdown.NewParser(), goldhtml.New(goldhtml.WithHardWraps(), goldhtml.WithExtensions(
		extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
		extension.NewStrikethroughHTMLRenderer(),
		prose{},
	))}
}

func (p prose) html(text string) string {
	for line := range strings.Lines(text) {
		if len(line) > maxLine {
			return "<pre>" + escape(text) + "</pre>"
		}
	}
	var out strings.Builder
	source := []byte(plain.Text(text))
	_ = p.renderer.Render(&out, source, p.parser.Parse(source)) // only the writer could fail
	return plain.Text(out.String())                             // entities may have spelt control characters
}

// RendererOptions implements goldhtml.Extension.
func (prose) RendererOptions(*goldhtml.Config) []goldhtml.Option {
	link := goldhtml.NodeRendererFunc(writeLink)
	return []goldhtml.Option{goldhtml.WithNodeRenderers(map[ast.NodeKind]goldhtml.NodeRenderer{
		ast.KindCodeBlock: goldhtml.NodeRendererFunc(writeCode), ast.KindLink: link, ast.KindImage: link, ast.KindAutoLink: link,
	})}
}

// writeLink links only to the web. Any other target is shown on hover.
func writeLink(w io.Writer, source []byte, node ast.Node, entering bool, _ renderer.Context) (ast.WalkStatus, error) {
	if !entering {
		_, err := io.WriteString(w, "</a>")
		return ast.WalkContinue, err
	}
	var destination, label string
	switch n := node.(type) {
	case *ast.Link:
		destination = n.Destination.Value(source)
	case *ast.Image:
		destination = n.Destination.Value(source)
	case *ast.AutoLink:
		label = n.Label.Value(source)
		destination = label
	}
	target, attribute := string(util.URLEscape([]byte(destination))), "title"
	if markdown.Clickable(target) != "" {
		attribute = "href"
	}
	_, err := fmt.Fprintf(w, `<a %s="%s">%s`, attribute, escape(target), escape(label))
	return ast.WalkContinue, err
}

func writeCode(w io.Writer, source []byte, node ast.Node, entering bool, _ renderer.Context) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	block := node.(*ast.CodeBlock)
	language, _ := block.Language(source)
	code := strings.TrimSuffix(block.Value.Str(source), "\n")
	body := colourDiff(escape(code))
	if language != "diff" {
		body = colourCode(language, code)
	}
	_, err := fmt.Fprintf(w, "<pre><code>%s</code></pre>\n", body)
	return ast.WalkContinue, err
}

func colourCode(language, code string) string {
	classes := [...]string{
		highlight.Comment: "comment", highlight.Keyword: "keyword", highlight.Name: "name",
		highlight.String: "string", highlight.Number: "number",
	}
	tokens, lines := highlight.Lines(language, code), strings.Split(code, "\n")
	for i, line := range lines {
		var out strings.Builder
		for _, token := range highlight.Match(line, tokens, i) {
			if token.Class == highlight.Plain {
				out.WriteString(escape(token.Text))
			} else {
				fmt.Fprintf(&out, "<span class=%s>%s</span>", classes[token.Class], escape(token.Text))
			}
		}
		lines[i] = out.String()
	}
	return strings.Join(lines, "\n")
}
