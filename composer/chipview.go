package composer

import (
	"context"
	"fmt"
	"image"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/wire"
)

const (
	thumbCols, thumbRows = 20, 4
	chipGap              = 3
	nameMin, nameMax     = 12, 32 // columns
)

// A layout is one way to draw the chips.
type layout struct {
	thumbs  bool
	width   int  // of a chip cut down to its name, or 0 for none
	caption bool // the rest of its label goes on the line below
}

// A place is where a chip is drawn.
type place struct {
	index          int
	area           image.Rectangle
	cross          image.Point
	label, caption string
	thumb          image.Point // its size, or none
}

func (c *chip) picture() string { return "chip " + c.ID + c.sum }

// facts is what a chip says after its name.
func (m *Model) facts(i int) string {
	c, file := m.desk.tray.chips[i], m.desk.tray.file(i)
	switch {
	case c.problem != nil:
		return "cannot be sent"
	case file == nil:
		return "preparing…"
	case file.Route == wire.Staged:
		return encode.Size(file.Bytes) + ", staged: " + file.Reason
	case file.Reason != "" && file.MediaType == wire.WebP:
		return encode.Size(file.OriginalBytes) + " → " + encode.Size(file.Bytes) + " WebP"
	case file.Pages > 1:
		return fmt.Sprintf("%s, %d pages", encode.Size(file.Bytes), file.Pages)
	}
	return encode.Size(file.Bytes)
}

// details is all that is known of the selected chip.
func (m *Model) details(i int) string {
	c, file := m.desk.tray.chips[i], m.desk.tray.file(i)
	switch {
	case c.problem != nil:
		return c.problem.Error()
	case file == nil:
		return c.Name
	case file.Route == wire.Staged:
		return fmt.Sprintf("%s: %s, %s, so the agent gets its path and opens it with its tools", file.Name, encode.Size(file.Bytes), file.Reason)
	}
	details := file.Name + ": " + encode.Size(file.Bytes)
	if file.Width > 0 {
		details += fmt.Sprintf(", %d×%d", file.Width, file.Height)
	}
	if file.Reason == "" {
		return details + ", sent as it is"
	}
	return details + ", " + file.Reason
}

func (m *Model) label(i, width int, brief bool) string {
	c, t := m.desk.tray.chips[i], m.theme
	icon, style, facts := "▤", t.Dim, ""
	switch file := m.desk.tray.file(i); {
	case c.problem != nil:
		icon, style = "!", t.Bad
	case c.isImage():
		icon = "▣"
	case file == nil:
		icon = "◌"
	case file.Route == wire.Staged:
		style = t.Warn
	}
	const trim = 4 // the icon, the cross and their spaces
	name := plain.Line(c.Name)
	if !brief {
		room := width - trim - min(nameMin, ansi.StringWidth(name))
		facts = "  " + plain.Line(m.facts(i))
		if _, reason, staged := strings.Cut(facts, ", staged"); staged && ansi.StringWidth(facts) > room {
			facts = "  staged" + reason
		}
		facts = ansi.Truncate(facts, room, "…")
	}
	name = shorten(name, min(nameMax, width-trim-ansi.StringWidth(facts)))
	if i == m.selected {
		return t.Selected.Render(icon + " " + name + facts + " ×")
	}
	return t.Accent.Render(icon) + " " + name + style.Render(facts) + t.Dim.Render(" ×")
}

// shorten cuts the middle, since screenshots differ only at the end of their names.
func shorten(name string, width int) string {
	whole := ansi.StringWidth(name)
	if whole <= width {
		return name
	}
	tail := ansi.TruncateLeft(name, whole-max(0, width-1)*2/3, "")
	return ansi.Truncate(name, max(1, width-ansi.StringWidth(tail)), "…") + tail
}

// arrange lays the chips out in the richest way that fits.
func (m *Model) arrange(width, height int) (places []place, rows int) {
	for i, way := range []layout{
		{thumbs: true},
		{thumbs: true, width: 24, caption: true},
		{thumbs: true, width: 16},
		{},
		{width: 16},
	} {
		places, rows = m.flow(width, way)
		if stacked := i == 0 && rows >= 2*thumbRows; rows <= height && !stacked {
			break
		}
	}
	return places, rows
}

func (m *Model) flow(width int, way layout) (places []place, rows int) {
	x, first := 0, 0
	endRow := func() {
		above, below := 0, 0
		for _, p := range places[first:] {
			above, below = max(above, p.thumb.Y), max(below, min(1, len(p.caption)))
		}
		for i := range places[first:] {
			p := &places[first+i]
			p.area.Min.Y, p.area.Max.Y, p.cross.Y = rows+above-p.thumb.Y, rows+above+1, rows+above
		}
		x, first, rows = 0, len(places), rows+above+1+below
	}
	terminal := m.pictures.Terminal()
	for i, c := range m.desk.tray.chips {
		p := place{index: i}
		if way.thumbs && c.isImage() && terminal.Colour() {
			p.thumb.X, p.thumb.Y = terminal.Fit(c.fitted.Width, c.fitted.Height, min(width, thumbCols), thumbRows)
		}
		// To make room for thumbnails only images are cut down.
		if way.width == 0 || way.thumbs && p.thumb.X == 0 {
			p.label = m.label(i, width, false)
		} else if p.label = m.label(i, min(width, way.width), true); way.caption {
			p.caption = "  " + m.theme.Dim.Render(m.facts(i))
		}
		wide := max(ansi.StringWidth(p.label), ansi.StringWidth(p.caption), p.thumb.X)
		if x > 0 && x+wide > width {
			endRow()
		}
		p.area.Min.X, p.area.Max.X, p.cross.X = x, x+wide, x+ansi.StringWidth(p.label)-1
		places, x = append(places, p), x+wide+chipGap
	}
	if len(places) > 0 {
		endRow()
	}
	return places, rows
}

// chipLines draws at most height rows, the selected chip's among them.
func (m *Model) chipLines(width, height int) ([]string, []place) {
	places, rows := m.arrange(width, height)
	lines, filled := make([]string, rows), make([]int, rows)
	put := func(x, y int, text string, wide int) {
		lines[y] += strings.Repeat(" ", x-filled[y]) + text
		filled[y] = x + wide
	}
	top := 0
	for _, p := range places {
		thumb, _ := m.pictures.Lines(m.desk.tray.chips[p.index].picture(), p.thumb.X, p.thumb.Y)
		for y, line := range thumb {
			put(p.area.Min.X, p.area.Min.Y+y, line, p.thumb.X)
		}
		put(p.area.Min.X, p.cross.Y, p.label, p.cross.X+1-p.area.Min.X)
		if p.caption != "" {
			put(p.area.Min.X, p.cross.Y+1, p.caption, ansi.StringWidth(p.caption))
		}
		if p.index == m.selected {
			top = max(0, p.area.Max.Y-height)
		}
	}
	var visible []place
	for _, p := range places {
		if p.cross.Y >= top && p.cross.Y < top+height {
			visible = append(visible, p.moved(image.Pt(0, -top)))
		}
	}
	return lines[top:min(rows, top+height)], visible
}

func (p place) moved(by image.Point) place {
	p.area, p.cross = p.area.Add(by), p.cross.Add(by)
	return p
}

// loadPictures asks for the pictures that are on show.
func (m *Model) loadPictures() {
	m.frame.pictures = m.pictures.Version()
	if m.cropping != nil && m.cropping.view != nil {
		m.start(m.cropping.view.Load(m.frame.screen.X, m.frame.screen.Y))
	}
	if len(m.desk.tray.chips) == 0 {
		return
	}
	m.render()
	for _, p := range m.frame.chips {
		if c := m.desk.tray.chips[p.index]; p.thumb.X > 0 {
			data := c.fitted.Data
			m.start(m.pictures.Load(c.picture(), p.thumb.X, p.thumb.Y, func(context.Context) ([]byte, error) { return data, nil }))
		}
	}
}
