package export

import (
	"fmt"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/transcript/highlight"
	"github.com/staple/staple/transcript/markdown"
)

// maxLine is the longest line of Markdown that is parsed, in bytes. The parser's
// time grows with the square of a line's nesting.
const maxLine = 16_000

// prose turns a model's Markdown into HTML in which its own HTML is text, and
// its images are links.
type prose struct{ goldmark.Markdown }

func newProse() prose {
	return prose{goldmark.New(
		goldmark.WithParser(markdown.NewParser()),
		goldmark.WithRendererOptions(goldhtml.WithHardWraps(), renderer.WithNodeRenderers(
			util.Prioritized(prose{}, 1),
			util.Prioritized(extension.NewTableHTMLRenderer(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), 2),
			util.Prioritized(extension.NewStrikethroughHTMLRenderer(), 2),
		)),
	)}
}

func (p prose) html(text string) string {
	for line := range strings.Lines(text) {
		if len(line) > maxLine {
			return "<pre>" + escape(text) + "</pre>"
		}
	}
	var out strings.Builder
	_ = p.Convert([]byte(plain.Text(text)), &out) // only the writer could fail
	return plain.Text(out.String())               // entities may have spelt control characters
}

// RegisterFuncs implements renderer.NodeRenderer.
func (prose) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindFencedCodeBlock, writeCode)
	r.Register(ast.KindImage, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		return writeLink(w, n.(*ast.Image).Destination, entering)
	})
	r.Register(ast.KindLink, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		return writeLink(w, n.(*ast.Link).Destination, entering)
	})
	r.Register(ast.KindAutoLink, func(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		label := n.(*ast.AutoLink).Label(source)
		if !entering {
			_, _ = w.WriteString(escape(string(label))) // the writer keeps its error
		}
		return writeLink(w, label, entering)
	})
}

// writeLink links only to the web. Any other target is shown on hover.
func writeLink(w util.BufWriter, destination []byte, entering bool) (ast.WalkStatus, error) {
	tag := "</a>"
	if entering {
		target, attribute := string(util.URLEscape(destination, true)), "title"
		if markdown.Clickable(target) != "" {
			attribute = "href"
		}
		tag = fmt.Sprintf(`<a %s="%s">`, attribute, escape(target))
	}
	_, err := w.WriteString(tag)
	return ast.WalkContinue, err
}

func writeCode(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	language := string(node.(*ast.FencedCodeBlock).Language(source))
	code := strings.TrimSuffix(string(node.Lines().Value(source)), "\n")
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
