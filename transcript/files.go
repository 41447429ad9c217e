package transcript

import (
	"cmp"
	"fmt"
	"image"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/transcript/layout"
	"github.com/staple/staple/wire"
)

// The size of thumbnails, in cells.
const (
	thumbnailCols = 36
	thumbnailRows = 8
	tileGap       = 3
)

// FileName is a file's name, made harmless.
func FileName(file wire.Part) string {
	return cmp.Or(brief(file.Filename, wire.MaxFileName), "unnamed file")
}

// FileFacts is what is known of a file's size, such as "2000×1125 · 212 KB".
func FileFacts(file wire.Part) string {
	var facts []string
	switch {
	case file.Width > 0 && file.Height > 0:
		facts = append(facts, fmt.Sprintf("%d×%d", file.Width, file.Height))
	case file.Pages == 1:
		facts = append(facts, "1 page")
	case file.Pages > 1:
		facts = append(facts, fmt.Sprint(file.Pages, " pages"))
	}
	if file.Bytes > 0 {
		facts = append(facts, encode.Size(file.Bytes))
	}
	if file.URL == "" {
		facts = append(facts, "name only")
	}
	return strings.Join(facts, " · ")
}

// FileRoute says why the model was given a path in place of a file, or "" if it was not.
func FileRoute(file wire.Part) string {
	if file.Route != wire.Staged {
		return ""
	}
	return strings.TrimSuffix("staged: "+brief(file.Reason, maxBrief), ": ")
}

// drawAttachments follows a user's words with their files.
func (m *Model) drawAttachments(d *drawing, s *section) {
	files := s.row.Files()
	wordless := s.firstWords() && len(files) > 0
	if wordless {
		d.gap()
		d.lines = append(d.lines, layout.Line{Text: m.you(), Margin: userMargin})
	}
	m.drawFiles(d, s, files, userMargin)
	if m.queued(s.row) {
		m.aside(d, userMargin, "queued for the next step", m.palette.Warn)
	}
}

// drawFiles puts thumbnails side by side, and below them a line for each file
// that has none or has more to say.
func (m *Model) drawFiles(d *drawing, s *section, files []wire.Part, margin int) {
	var listed []wire.Part
	top, left := len(d.lines), margin
	for i, file := range files {
		tile, f := m.tile(s, file, i, m.room(margin))
		if tile == nil {
			listed = append(listed, file)
			continue
		}
		if left > margin && left+f.area.Dx() > m.room(0) {
			top, left = len(d.lines), margin
		}
		for y, text := range tile {
			if top+y == len(d.lines) {
				d.lines = append(d.lines, layout.Line{Margin: margin})
			}
			line := &d.lines[top+y]
			line.Text = layout.Pad(line.Text, left) + text
			if y < f.thumbnail.Y {
				line.Margin = m.width // pixels are not text to select
			}
		}
		f.area = f.area.Add(image.Pt(left, top))
		d.files, left = append(d.files, f), f.area.Max.X+tileGap
	}
	for _, file := range listed {
		m.drawChip(d, s, file, margin)
	}
}

// tile is a thumbnail above its caption, as large before it has loaded as
// after. It is nil for a file that gets a chip.
func (m *Model) tile(s *section, file wire.Part, nth, room int) ([]string, placed) {
	terminal := m.pictures.Terminal()
	if !wire.IsImage(file.MediaType) || file.URL == "" || file.Route == wire.Staged || !terminal.Colour() {
		return nil, placed{}
	}
	f := placed{file: file, key: fmt.Sprint(s.row.ID, "/", s.part, "/", nth)} // a data: URL is too long for a key
	if _, ok := wire.FileHash(file.URL); ok {
		f.key = file.URL
	}
	cols, rows := terminal.Fit(file.Width, file.Height, min(thumbnailCols, room), thumbnailRows)
	f.thumbnail = image.Pt(cols, rows)

	lines := make([]string, rows, rows+3)
	facts := m.palette.Dim.Paint(FileFacts(file))
	if pixels, ok := m.pictures.Lines(f.key, cols, rows); ok {
		copy(lines, pixels)
	} else {
		for y := range lines {
			lines[y] = m.palette.Border.Paint(strings.Repeat("░", cols))
		}
		if m.pictures.Err(f.key, cols, rows) != nil {
			lines[rows/2] = m.palette.Warn.Paint(ansi.Truncate("no preview", cols, ""))
		}
	}
	lines = append(lines, FileName(file))
	if facts != "" {
		lines = append(lines, facts)
	}
	if m.hidden(file, s) {
		lines = append(lines, m.palette.Warn.Paint(droppedMark))
	}
	for y := rows; y < len(lines); y++ {
		lines[y] = ansi.Truncate(lines[y], min(thumbnailCols, room), "…")
		cols = max(cols, ansi.StringWidth(lines[y]))
	}
	f.area = image.Rect(0, 0, cols, len(lines))
	return lines, f
}

const droppedMark = "hidden from the model"

// hidden reports whether the model no longer sees a file of s.
func (m *Model) hidden(file wire.Part, s *section) bool {
	by := m.dropped[file.URL]
	return by != nil && by.index >= cmp.Or(m.taken[s.row.ID], s.row).index
}

func (m *Model) drawChip(d *drawing, s *section, file wire.Part, margin int) {
	icon := "▤ "
	if strings.HasPrefix(file.MediaType, "image/") {
		icon = "▣ "
	}
	spans := []layout.Span{{Text: FileName(file)}}
	add := func(text string, style layout.Style) {
		if text != "" {
			spans = append(spans, layout.Span{Text: "  " + text, Style: style})
		}
	}
	add(FileFacts(file), m.palette.Dim)
	add(FileRoute(file), m.palette.Dim)
	if m.hidden(file, s) {
		add(droppedMark, m.palette.Warn)
	}
	lines := layout.Wrap(m.room(margin+2), spans...)
	lines = layout.Indent(lines, layout.Spaces(margin)+m.palette.Accent.Paint(icon), layout.Spaces(margin+2))
	area := image.Rect(margin, len(d.lines), ansi.StringWidth(lines[0].Text), len(d.lines)+len(lines))
	d.lines, d.files = append(d.lines, lines...), append(d.files, placed{file: file, area: area})
}
