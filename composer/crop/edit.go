package crop

import (
	"bytes"
	"image"
	"image/draw"
	"image/png"
	"slices"

	"github.com/disintegration/imaging"
)

// An edit is in the original's pixels, so a crop of a crop loses nothing.
type edit struct {
	area  image.Rectangle
	black bool // or else a crop
}

type edits []edit

// frame is the part of the original that the crops leave.
func (all edits) frame(whole image.Rectangle) image.Rectangle {
	for _, e := range all {
		if !e.black {
			whole = e.area
		}
	}
	return whole
}

func (all edits) blacked() bool {
	return slices.ContainsFunc(all, func(e edit) bool { return e.black })
}

// apply returns a new image that holds nothing of what was covered or cut.
func (all edits) apply(original image.Image) *image.NRGBA {
	frame := all.frame(original.Bounds())
	out := imaging.Crop(original, frame)
	for _, e := range all {
		if e.black {
			draw.Draw(out, e.area.Sub(frame.Min), image.Black, image.Point{}, draw.Src)
		}
	}
	return out
}

// png is lossless and has no metadata, so no embedded preview keeps a secret.
func (all edits) png(original image.Image) ([]byte, error) {
	var out bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, all.apply(original))
	return out.Bytes(), err
}

// pixels is the part of frame that cells cover, when grid cells show all of
// it. It rounds outward: a black box hides all that its cells show.
func pixels(cells image.Rectangle, grid image.Point, frame image.Rectangle) image.Rectangle {
	w, h := frame.Dx(), frame.Dy()
	return image.Rect(
		cells.Min.X*w/grid.X, cells.Min.Y*h/grid.Y,
		(cells.Max.X*w+grid.X-1)/grid.X, (cells.Max.Y*h+grid.Y-1)/grid.Y,
	).Add(frame.Min)
}
