package picture

import (
	"context"
	"fmt"
	"image"
	"image/color"

	"github.com/disintegration/imaging"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/gomedium"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"
)

// SheetFrames is the most frames that a sheet shows; more would make a screen recording's text too small.
const SheetFrames = 6

const (
	sheetSide   = 2000
	gutter      = 8
	labelHeight = 32
	labelWidth  = 210 // of the longest label
	labelSize   = 20
)

// A layout places frames on a sheet, in reading order, each under its label.
type layout struct {
	frames, columns int
	frame           image.Point
}

// layout picks the grid that shows the frames largest, and of those the squarest.
func (s *Source) layout() layout {
	frame := s.orientation.size(s.stored)
	best := layout{frames: min(s.Frames, SheetFrames), columns: 1}
	if best.frames == 1 {
		best.frame = frame
		return best
	}
	for l := best; l.columns <= l.frames; l.columns++ {
		l.frame.X, l.frame.Y = Inside(frame.X, frame.Y, (sheetSide-gutter)/l.columns-gutter, (sheetSide-gutter)/l.rows()-labelHeight)
		area, bestArea := l.frame.X*l.frame.Y, best.frame.X*best.frame.Y
		if area > bestArea || area == bestArea && max(l.size().X, l.size().Y) < max(best.size().X, best.size().Y) {
			best = l
		}
	}
	return best
}

func (l layout) rows() int { return (l.frames + l.columns - 1) / l.columns }

func (l layout) cell() image.Point {
	return image.Pt(max(l.frame.X, labelWidth)+gutter, l.frame.Y+labelHeight)
}

func (l layout) size() image.Point {
	if l.frames == 1 {
		return l.frame
	}
	return image.Pt(l.columns*l.cell().X+gutter, l.rows()*l.cell().Y+gutter)
}

func (l layout) corner(i int) image.Point {
	return image.Pt(i%l.columns*l.cell().X+gutter, i/l.columns*l.cell().Y+labelHeight)
}

// sheet draws evenly spaced frames, the first and the last among them. The
// labels are in the picture so that they reach the model with it.
func (s *Source) sheet(ctx context.Context) (*image.NRGBA, error) {
	l := s.layout()
	number := func(i int) int { return 1 + i*(s.Frames-1)/max(1, l.frames-1) }
	var frames []*image.NRGBA
	played := 0
	err := s.play(func(canvas *image.NRGBA) error {
		if played++; played == number(len(frames)) {
			box := s.orientation.size(l.frame)
			w, h := Inside(canvas.Rect.Dx(), canvas.Rect.Dy(), box.X, box.Y)
			frames = append(frames, NRGBA(s.orientation.apply(s.colours.toSRGB(scale(canvas, w, h)))))
		}
		return ctx.Err()
	})
	if err != nil {
		return nil, err
	}
	if l.frames == 1 {
		return frames[0], nil
	}
	face, err := labelFace()
	if err != nil {
		return nil, err
	}
	sheet := imaging.New(l.size().X, l.size().Y, color.Gray{0x50})
	for i, frame := range frames {
		at := l.corner(i)
		frame = NRGBA(Flatten(frame))
		for y := range frame.Rect.Dy() {
			copy(sheet.Pix[sheet.PixOffset(at.X, at.Y+y):], frame.Pix[y*frame.Stride:][:frame.Stride])
		}
		label := font.Drawer{Dst: sheet, Src: image.White, Face: face, Dot: fixed.P(at.X, at.Y-gutter)}
		label.DrawString(fmt.Sprintf("frame %d of %d", number(i), s.Frames))
	}
	return sheet, nil
}

func labelFace() (font.Face, error) {
	typeface, err := opentype.Parse(gomedium.TTF)
	if err != nil {
		return nil, err
	}
	return opentype.NewFace(typeface, &opentype.FaceOptions{Size: labelSize, DPI: 72, Hinting: font.HintingFull})
}
