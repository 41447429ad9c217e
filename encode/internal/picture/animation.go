package picture

import (
	"errors"
	"fmt"
	"image"
	"slices"
)

// Every frame must be decoded to reach the last, so these bound the time to some seconds.
const (
	maxFrames      = 20_000
	maxFramePixels = 2_000_000_000 // a minute of 1080p at 15 frames a second
)

// A player shows each frame of an animation to see, as a viewer would have it
// on screen. The image is valid only during the call.
type player func(see func(*image.NRGBA) error) error

func checkLength(size image.Point, frames int) error {
	switch {
	case frames < 1:
		return errors.New("it has no frames")
	case frames > maxFrames:
		return refusal{fmt.Errorf("the animation is over the limit of %d frames; attach a shorter one, or a screenshot", maxFrames)}
	case float64(frames)*float64(size.X*size.Y) > maxFramePixels:
		return refusal{fmt.Errorf("%d frames of %dx%d are over the limit of %d megapixels in all; attach a shorter recording, or a screenshot",
			frames, size.X, size.Y, maxFramePixels/1_000_000)}
	}
	return nil
}

// A disposal is what becomes of a frame's area before the next is drawn. The values are APNG's.
type disposal byte

const (
	erase disposal = iota + 1
	restore
)

// A frame is the part of a GIF or an APNG that changes in one step.
type frame struct {
	img   image.Image
	place image.Rectangle
	blend bool // it is drawn over what is there, not in its place
	after disposal
}

// A stage composes frames.
type stage struct {
	canvas *image.NRGBA
	see    func(*image.NRGBA) error
}

func newStage(size image.Point, see func(*image.NRGBA) error) stage {
	return stage{image.NewNRGBA(image.Rectangle{Max: size}), see}
}

func (s stage) show(f frame) error {
	var before []byte
	if f.after == restore {
		before = slices.Clone(s.canvas.Pix)
	}
	s.draw(f)
	err := s.see(s.canvas)
	copy(s.canvas.Pix, before)
	for y := f.place.Min.Y; f.after == erase && y < f.place.Max.Y; y++ {
		clear(s.row(f.place, y))
	}
	return err
}

func (s stage) row(place image.Rectangle, y int) []byte {
	return s.canvas.Pix[s.canvas.PixOffset(place.Min.X, y):][:4*place.Dx()]
}

// draw is draw.Draw, which takes ten times as long on these types.
func (s stage) draw(f frame) {
	src := NRGBA(f.img)
	for y := range f.place.Dy() {
		from, to := src.Pix[y*src.Stride:], s.row(f.place, f.place.Min.Y+y)
		for x := 0; x < len(to); x += 4 {
			switch pixel := [4]byte(from[x:]); {
			case pixel[3] == 255 || !f.blend || to[x+3] == 0:
				*(*[4]byte)(to[x:]) = pixel
			case pixel[3] != 0:
				over, under := 255*int(pixel[3]), int(to[x+3])*int(255-pixel[3])
				for c := range 3 {
					to[x+c] = byte((int(pixel[c])*over + int(to[x+c])*under) / (over + under))
				}
				to[x+3] = byte((over + under) / 255)
			}
		}
	}
}
