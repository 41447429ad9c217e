package cli

import (
	"context"
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/client"
	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/wire"
)

func printJSON[T any](v T) error {
	_, err := fmt.Println(jsonText(v))
	return err
}

// jsonText is v on one line. JSON allows the C1 controls bare, but a terminal
// would obey them.
func jsonText[T any](v T) string {
	text := string(wire.Marshal(v))
	var out strings.Builder
	for i := strings.IndexFunc(text, unicode.IsControl); i >= 0; i = strings.IndexFunc(text, unicode.IsControl) {
		control := []rune(text[i:min(len(text), i+2)])[0]
		fmt.Fprintf(&out, `%s\u%04x`, text[:i], control)
		text = text[i+len(string(control)):]
	}
	return out.String() + text
}

// printTable writes rows in columns. It measures cells as a terminal draws
// them, which text/tabwriter does not.
func printTable(rows [][]string) error {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			row[i] = plain.Line(cell)
			widths[i] = max(widths[i], ansi.StringWidth(row[i]))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", widths[i]-ansi.StringWidth(cell)+2))
		}
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	_, err := os.Stdout.WriteString(out.String())
	return err
}

// embedFiles turns a message's references into data: URLs, so that the output
// stands alone. A file that is lost keeps its name.
func embedFiles(ctx context.Context, c *client.Client, m wire.Message) error {
	for i, part := range m.Parts {
		if _, ok := wire.FileHash(part.URL); !ok {
			continue
		}
		data, err := c.Fetch(ctx, part)
		switch {
		case wire.Is(err, wire.NotFound):
			warn("%s: %v", part.Filename, err)
			m.Parts[i].URL = ""
		case err != nil:
			return err
		default:
			m.Parts[i].URL = wire.DataURL(part.MediaType, data)
		}
	}
	return nil
}
