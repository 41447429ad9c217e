package crop

import (
	"fmt"
	"image"
	"strings"

	"charm.land/bubbles/v2/key"
	"github.com/charmbracelet/x/ansi"
	"github.com/disintegration/imaging"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/internal/theme"
)

// View draws the screen at the size last given to Load.
func (m *Model) View(t theme.Theme) string {
	frame, chosen := m.frame(), m.selectedPixels()
	sizes := fmt.Sprintf("  %d×%d · selected %d×%d", frame.Dx(), frame.Dy(), chosen.Dx(), chosen.Dy())
	if ansi.StringWidth(sizes) > m.screen.X/2 {
		sizes = fmt.Sprintf("  %d×%d", chosen.Dx(), chosen.Dy())
	}
	name := ansi.Truncate(plain.Line(m.name), max(8, m.screen.X-1-ansi.StringWidth(sizes)), "…")
	lines := make([]string, m.screen.Y)
	lines[0] = ansi.Truncate(" "+t.Strong.Render(name)+t.Dim.Render(sizes), m.screen.X, "…")

	preview, ok := m.pictures.Lines(m.drawing, m.area.Dx(), m.area.Dy())
	if !ok {
		preview = m.shades
	}
	for y := range min(m.area.Dy(), len(lines)-m.area.Min.Y) {
		row := strings.Repeat(" ", m.area.Dx())
		if y < len(preview) {
			row = preview[y]
		}
		lines[m.area.Min.Y+y] = strings.Repeat(" ", m.area.Min.X) + m.outline(t, row, y)
	}
	footer := m.footer(t)
	copy(lines[max(0, len(lines)-len(footer)):], footer)
	return strings.Join(lines, "\n")
}

// outline draws the selection's edge over one row of the picture. The edge's
// own cells are part of the selection.
func (m *Model) outline(t theme.Theme, row string, y int) string {
	box := m.selection()
	if y < box.Min.Y || y >= box.Max.Y {
		return row
	}
	left, middle, right := "│", "", "│"
	switch y {
	case box.Min.Y:
		left, middle, right = "┌", "─", "┐"
	case box.Max.Y - 1:
		left, middle, right = "└", "─", "┘"
	}
	edge := func(x int, glyph string) string {
		if m.corner == image.Pt(x, y) {
			return t.Accent.Reverse(true).Render("+")
		}
		return t.Accent.Bold(true).Render(glyph)
	}
	cut := func(from, to int) string { return ansi.Cut(row, from, to) + ansi.ResetStyle }
	drawn := edge(box.Min.X, left)
	if box.Dx() > 1 {
		inside := cut(box.Min.X+1, box.Max.X-1)
		if middle != "" {
			inside = t.Accent.Bold(true).Render(strings.Repeat(middle, box.Dx()-2))
		}
		drawn += inside + edge(box.Max.X-1, right)
	}
	return cut(0, box.Min.X) + drawn + cut(box.Max.X, m.area.Dx())
}

// footer is the warning and the keys. Its height does not depend on the edits,
// so the picture stays put.
func (m *Model) footer(t theme.Theme) []string {
	var lines []string
	for line := range strings.Lines(ansi.Wordwrap(m.note, m.screen.X-2, "")) {
		lines = append(lines, " "+t.Warn.Render(strings.TrimSpace(line)))
	}
	line := ""
	for _, binding := range []key.Binding{m.keys.Move, m.keys.Corner, m.keys.Crop, m.keys.Black, m.keys.Undo, m.keys.Save, m.keys.Cancel} {
		help, style := binding.Help(), t.Accent
		if len(m.edits) == 0 && (help == m.keys.Save.Help() || help == m.keys.Undo.Help()) {
			style = t.Border
		}
		hint := style.Render(help.Key) + " " + t.Dim.Render(help.Desc)
		switch {
		case line == "":
			line = " " + hint
		case ansi.StringWidth(line+" · "+hint) > m.screen.X:
			lines, line = append(lines, line), " "+hint
		default:
			line += t.Dim.Render(" · ") + hint
		}
	}
	return append(lines, line)
}

// shade draws img in characters, for a terminal without colour.
func shade(img image.Image, size image.Point) []string {
	grey := imaging.Grayscale(imaging.Resize(img, size.X, size.Y, imaging.Box))
	shades := []rune(" ░▒▓█")
	lines := make([]string, size.Y)
	for y := range lines {
		for x := range size.X {
			lines[y] += string(shades[int(grey.NRGBAAt(x, y).R)*len(shades)/256])
		}
	}
	return lines
}
