package viewer

import (
	"bytes"
	"context"
	"image"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/internal/picture"
	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/transcript/layout"
	"github.com/staple/staple/wire"
)

// A content is a file in the form that it is shown in.
type content interface {
	lines(m *Model) []string
	place(m *Model) string // how far in the view is
	hints() []string       // a key, a space, and what it does
	key(m *Model, key string) tea.Cmd
	wheel(m *Model, mouse tea.Mouse)
	move(m *Model, cells image.Point)
	work(m *Model) tea.Cmd
	clear(m *Model) tea.Cmd // takes off the screen what its lines do not hold
}

// An image of more than maxPixels, which take 160 MB, is shown within hugeSide.
const (
	maxPixels = 40_000_000
	hugeSide  = 6000
)

// read picks a content by the file's bytes. It is slow.
func read(ctx context.Context, file wire.Part, data []byte, terminal picture.Terminal) content {
	mediaType, summary := encode.Describe(ctx, bytes.NewReader(data), int64(len(data)))
	if mediaType == wire.PDF {
		return readPDF(ctx, data, terminal)
	}
	if text, ok := encode.Text(data); ok {
		return newText(file.Filename, text)
	}
	switch {
	case strings.HasPrefix(mediaType, "image/"):
		side := 0
		if pixels := file.Width * file.Height; pixels <= 0 || pixels > maxPixels {
			side = hugeSide
		}
		img, err := encode.Decode(ctx, data, side)
		if err != nil {
			return notice("This image cannot be shown: " + err.Error())
		}
		return newPhoto(img)
	case strings.HasPrefix(mediaType, "text/"): // in another encoding, or a log with a few bad bytes
		return newText(file.Filename, string(data))
	}
	return notice(mediaType + "\n" + summary + "\n\nThis kind of file cannot be shown here.")
}

// A notice is a few words in place of a file.
type notice string

func (n notice) lines(m *Model) []string {
	wrapped := layout.Wrap(m.size.X-2, layout.Span{Text: plain.Text(string(n)), Style: m.palette.Dim})
	lines := make([]string, max(0, m.area().Dy()-len(wrapped))/2)
	for _, line := range wrapped {
		lines = append(lines, layout.Spaces((m.size.X-ansi.StringWidth(line.Text))/2)+line.Text)
	}
	return lines
}

func (notice) place(*Model) string        { return "" }
func (notice) hints() []string            { return nil }
func (notice) key(*Model, string) tea.Cmd { return nil }
func (notice) wheel(*Model, tea.Mouse)    {}
func (notice) move(*Model, image.Point)   {}
func (notice) work(*Model) tea.Cmd        { return nil }
func (notice) clear(*Model) tea.Cmd       { return nil }

// direction is where an arrow key, or its vi twin, points.
func direction(key string) image.Point {
	switch key {
	case "left", "h":
		return image.Pt(-1, 0)
	case "right", "l":
		return image.Pt(1, 0)
	case "up", "k":
		return image.Pt(0, -1)
	case "down", "j":
		return image.Pt(0, 1)
	}
	return image.Point{}
}

// turned is 1 for a wheel turned down, -1 for up, and 0 for sideways.
func turned(mouse tea.Mouse) int {
	switch mouse.Button {
	case tea.MouseWheelDown:
		return 1
	case tea.MouseWheelUp:
		return -1
	}
	return 0
}
