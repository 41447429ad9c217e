package export

import (
	"bufio"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html"
	"io"
	"net/http"
	"strings"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/transcript"
	"github.com/staple/staple/transcript/markdown"
	"github.com/staple/staple/wire"
)

//go:embed page.css
var style string

const pageHead = `<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'sha256-%s'; base-uri 'none'; form-action 'none'">
<meta name="referrer" content="no-referrer">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%[2]s</title>
<style>%[3]s</style>
</head>
<body>
<h1>%[2]s</h1>
`

// HTML writes a conversation as one page that holds its images, PDFs and text
// files, runs no script and loads nothing. Staged files are only named. So is a
// file that cannot be fetched, and the page says so.
func HTML(w io.Writer, title string, messages []wire.Message, fetch transcript.Fetch) error {
	out := bufio.NewWriter(w)
	hash := sha256.Sum256([]byte(style))
	fmt.Fprintf(out, pageHead, base64.StdEncoding.EncodeToString(hash[:]), escape(heading(title)), style)
	prose := newProse()
	for _, e := range entries(messages) {
		switch part := e.part; {
		case e.speaker != "":
			fmt.Fprintf(out, "<h2 class=speaker>%s</h2>\n", escape(e.speaker))
		case e.remark != "":
			fmt.Fprintf(out, "<p class=remark>%s</p>\n", escape(e.remark))
		case part.Type == wire.FilePart:
			writeFile(out, part, fetch)
		case part.IsTool():
			writeCall(out, part, e.ended)
		case e.typed:
			fmt.Fprintf(out, "<p class=typed dir=auto>%s</p>\n", escape(part.Text))
		case part.Type == wire.ReasoningPart:
			fmt.Fprintf(out, "<details class=thought><summary>thought</summary>%s</details>\n", prose.html(part.Text))
		default:
			fmt.Fprintf(out, "<div class=answer>%s</div>\n", prose.html(part.Text))
		}
		if err := out.Flush(); err != nil { // and fetch no more
			return err
		}
	}
	fmt.Fprint(out, "</body>\n</html>\n")
	return out.Flush()
}

func escape(text string) string { return html.EscapeString(plain.Text(text)) }

func writeCall(out *bufio.Writer, part wire.Part, ended bool) {
	call := transcript.Summarize(part, ended)
	kind, body := transcript.ToolBody(part)
	if body = escape(body); kind == markdown.Diff {
		body = colourDiff(body)
	}
	if body != "" {
		body = "<pre>" + body + "</pre>"
	}
	fmt.Fprintf(out, "<details class=call><summary><b>%s</b> %s%s</summary>%s</details>\n",
		escape(call.Tool), escape(call.Title), facts(call), body)
}

// colourDiff takes a diff that is already escaped.
func colourDiff(diff string) string {
	var out strings.Builder
	for line := range strings.Lines(diff) {
		switch line[0] {
		case '+':
			line = "<ins>" + line + "</ins>"
		case '-':
			line = "<del>" + line + "</del>"
		}
		out.WriteString(line)
	}
	return out.String()
}

func writeFile(out *bufio.Writer, file wire.Part, fetch transcript.Fetch) {
	name := escape(transcript.FileName(file))
	caption := "<b>" + name + "</b>" + escape(describe(file))
	var data []byte
	if file.URL != "" && file.Route != wire.Staged {
		var err error
		if data, err = fetch(context.Background(), file); err != nil {
			data, caption = nil, caption+" · could not be read"
		}
	}
	switch mediaType := http.DetectContentType(data); {
	case len(data) == 0:
		fmt.Fprintf(out, "<p class=file>%s</p>\n", caption)
	case strings.HasPrefix(mediaType, "image/"):
		fmt.Fprintf(out, "<figure><img alt=\"%s\" src=\"%s\"><figcaption>%s</figcaption></figure>\n", name, wire.DataURL(mediaType, data), caption)
	case strings.HasPrefix(mediaType, "text/plain") || file.MediaType == wire.Text:
		text, ok := encode.Text(data)
		if !ok {
			text = string(data)
		}
		fmt.Fprintf(out, "<details class=file><summary>%s</summary><pre>%s</pre></details>\n", caption, escape(text))
	default:
		fmt.Fprintf(out, "<p class=file>%s · <a download=\"%s\" href=\"%s\">save</a></p>\n", caption, name, wire.DataURL("application/octet-stream", data))
	}
}
