package picture

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/iterm2"
	"github.com/charmbracelet/x/ansi/kitty"
	"github.com/disintegration/imaging"
	"github.com/mattn/go-sixel"
)

// maxPlaceholders is how many rows or columns kitty's diacritics can number.
const maxPlaceholders = 297

// HalfBlocks draws img stretched over exactly cols by rows cells, each cell two
// pixels high. Terminal.Fit gives a size that keeps its shape.
func HalfBlocks(img image.Image, cols, rows int) []string {
	if cols <= 0 || rows <= 0 {
		return nil
	}
	small := resize(img, image.Pt(cols, 2*rows))
	lines := make([]string, rows)
	for y := range lines {
		var line []byte
		var last [2]color.RGBA
		for x := range cols {
			if cell := [2]color.RGBA{small.RGBAAt(x, 2*y), small.RGBAAt(x, 2*y+1)}; cell != last {
				top, bottom := cell[0], cell[1]
				line = fmt.Appendf(line, "\x1b[38;2;%d;%d;%d;48;2;%d;%d;%dm", top.R, top.G, top.B, bottom.R, bottom.G, bottom.B)
				last = cell
			}
			line = append(line, "▀"...)
		}
		lines[y] = string(line) + ansi.ResetStyle
	}
	return lines
}

// resize scales img to size, on white, so that dark lines on a transparent
// ground show on a dark terminal.
func resize(img image.Image, size image.Point) *image.RGBA {
	out := image.NewRGBA(image.Rectangle{Max: size})
	draw.Draw(out, out.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(out, out.Rect, imaging.Resize(img, size.X, size.Y, imaging.Box), image.Point{}, draw.Over)
	return out
}

// within is the largest size of img's shape inside box.
func within(img image.Image, box image.Point) image.Point {
	w, h := float64(img.Bounds().Dx()), float64(img.Bounds().Dy())
	scale := min(float64(box.X)/w, float64(box.Y)/h)
	return image.Pt(max(1, int(math.Round(w*scale))), max(1, int(math.Round(h*scale))))
}

// Pixels is the size of cols by rows cells.
func (t Terminal) Pixels(cols, rows int) image.Point {
	return image.Pt(cols*t.Cell().X, rows*t.Cell().Y)
}

// draw centres img in cols by rows cells. With placeholders it also returns
// what must be sent to the terminal for them to show image id.
func (t Terminal) draw(img image.Image, id uint32, cols, rows int) (lines []string, upload string, err error) {
	if !t.placeholders() {
		size := within(img, t.Pixels(cols, rows))
		w, h := t.Fit(size.X, size.Y, cols, rows)
		return centre(HalfBlocks(img, w, h), w, cols, rows), "", nil
	}
	w, h := min(cols, maxPlaceholders), min(rows, maxPlaceholders)
	var out strings.Builder
	err = kitty.EncodeGraphics(&out, resize(img, within(img, t.Pixels(w, h))), &kitty.Options{
		Action: kitty.TransmitAndPut, Transmission: kitty.Direct, Format: kitty.PNG, Quiet: 2,
		ID: int(id), VirtualPlacement: true, Columns: w, Rows: h, Chunk: true, ChunkFormatter: t.wrap,
	})
	return centre(placeholders(id, w, h), w, cols, rows), out.String(), err
}

// placeholders names the image by a colour index, which no terminal or
// multiplexer rounds, and a diacritic for its top byte. Each cell says where it
// is, so that a dialog may cover the others.
func placeholders(id uint32, cols, rows int) []string {
	lines := make([]string, rows)
	for y := range lines {
		cells := make([]rune, 0, 4*cols)
		for x := range cols {
			cells = append(cells, kitty.Placeholder, kitty.Diacritic(y), kitty.Diacritic(x), kitty.Diacritic(int(id>>24)))
		}
		lines[y] = fmt.Sprintf("\x1b[38;5;%dm%s%s", id&0xff, string(cells), ansi.ResetStyle)
	}
	return lines
}

// centre pads lines that are width cells wide to cols by rows.
func centre(lines []string, width, cols, rows int) []string {
	left, top := (cols-width)/2, (rows-len(lines))/2
	out := make([]string, rows)
	for y := range out {
		out[y] = strings.Repeat(" ", cols)
		if y >= top && y-top < len(lines) {
			out[y] = out[y][:left] + lines[y-top] + out[y][left+width:]
		}
	}
	return out
}

// free is what makes the terminal drop image id.
func (t Terminal) free(id uint32) string {
	return t.wrap(ansi.KittyGraphics(nil, "a=d", "d=I", "q=2", fmt.Sprint("i=", id)))
}

func (t Terminal) wrap(sequence string) string {
	if t.tmux {
		return ansi.TmuxPassthrough(sequence)
	}
	return sequence
}

// Overlay returns what to send with tea.Raw to erase an area and paint img on
// some of its cells, as a sixel or iTerm2 image. The view must leave the area
// blank, and only clearing the screen removes the image. The area must not
// include the last row, or the screen scrolls.
func (t Terminal) Overlay(img image.Image, cells, area image.Rectangle) (string, error) {
	cols, rows := cells.Dx(), cells.Dy()
	size := within(img, t.Pixels(cols, rows))
	var out bytes.Buffer
	out.WriteString(ansi.SaveCursor)
	for y := area.Min.Y; y < area.Max.Y; y++ {
		out.WriteString(ansi.CursorPosition(area.Min.X+1, y+1) + ansi.EraseCharacter(area.Dx()))
	}
	out.WriteString(ansi.CursorPosition(cells.Min.X+1, cells.Min.Y+1))
	var err error
	if t.iTerm2() {
		var file bytes.Buffer
		err = png.Encode(&file, resize(img, size))
		out.WriteString(ansi.ITerm2(iterm2.File{
			Inline: true, Size: int64(file.Len()), Width: iterm2.Cells(cols), Height: iterm2.Cells(rows),
			Content: base64.StdEncoding.AppendEncode(nil, file.Bytes()),
		}))
	} else {
		encoder := sixel.NewEncoder(&out)
		encoder.Transparent = true // or the last band of six rows is filled out in another colour
		err = encoder.Encode(resize(img, size))
	}
	return out.String() + ansi.RestoreCursor, err
}
