package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/wire"
)

const maxText = 50_000 // bytes of one result: some 12,000 tokens

// An output is a server's answer on its way to becoming a Result.
type output struct {
	lines []string
	files []encode.File
}

func resultOf(ctx context.Context, toolName string, answer *sdk.CallToolResult) (tools.Result, error) {
	var out output
	said := false
	for i, content := range answer.Content {
		stem := fmt.Sprintf("%s-%d", toolName, i+1)
		switch c := content.(type) {
		case *sdk.TextContent:
			out.say("%s", c.Text)
			said = true
		case *sdk.ImageContent:
			out.attach(ctx, stem+"."+path.Base(cmp.Or(c.MIMEType, wire.PNG)), c.Data)
		case *sdk.ResourceLink:
			out.say("Resource %s: %s %s", c.URI, c.Name, c.Description)
		case *sdk.EmbeddedResource:
			if r := c.Resource; r != nil && len(r.Blob) > 0 {
				out.attach(ctx, path.Base(cmp.Or(r.URI, stem)), r.Blob)
			} else if r != nil {
				out.say("Resource %s:\n%s", r.URI, r.Text)
			}
		default:
			out.say("[Part %d of the result is left out: it is neither text nor an image.]", i+1)
		}
	}
	if !said && answer.StructuredContent != nil {
		out.say("%s", wire.Marshal(answer.StructuredContent))
	}
	files, err := encode.Share(ctx, out.files)
	if err != nil {
		out.say("[Its files are left out: %v]", err)
	}
	var result tools.Result
	for _, f := range files {
		if f.Route != wire.Native {
			out.say("[%s is left out: %s]", f.Name, f.Reason)
			continue
		}
		result.Files = append(result.Files, f.Attachment())
	}
	result.Text = shorten(strings.Join(out.lines, "\n"))
	if answer.IsError {
		return tools.Result{}, errors.New(cmp.Or(result.Text, "the tool failed without saying why"))
	}
	return result, ctx.Err()
}

func (o *output) say(format string, args ...any) {
	o.lines = append(o.lines, fmt.Sprintf(format, args...))
}

// attach judges a file by its bytes, as if the user had attached it.
func (o *output) attach(ctx context.Context, name string, data []byte) {
	if len(o.files) == wire.MaxFiles || len(data) == 0 {
		o.say("[%s is left out: a result holds at most %d files, none empty.]", name, wire.MaxFiles)
		return
	}
	f, err := encode.Fit(ctx, encode.Input{Name: name, Data: data})
	switch {
	case err != nil:
		o.say("[A file is left out: %v]", err)
	case f.Route == wire.Inline:
		o.say("%s:\n%s", f.Name, f.Data)
	default:
		o.files = append(o.files, f)
	}
}

// shorten keeps the head and the tail of a long text.
func shorten(text string) string {
	if len(text) <= maxText {
		return text
	}
	const half = maxText / 2
	return strings.ToValidUTF8(fmt.Sprintf("%s\n[%d bytes are left out here. Ask the tool for less.]\n%s",
		text[:half], len(text)-maxText, text[len(text)-half:]), "")
}
