package encode

import (
	"context"
	"errors"
	"fmt"
	"image"
	"math"

	"github.com/staple/staple/encode/internal/libwebp"
	"github.com/staple/staple/encode/internal/picture"
	"github.com/staple/staple/wire"
)

// maxSide is the most that every provider takes, however many images a request holds.
const maxSide = 2000

// A Picture is an encoded image.
type Picture struct {
	Info
	Data []byte
}

// Decode returns an image of any supported format upright, in sRGB, and fitted
// inside a square of this side, or at full size for 0. An animation comes as
// its sheet of frames.
func Decode(ctx context.Context, data []byte, side int) (*image.NRGBA, error) {
	src, err := picture.Open(data)
	if err != nil {
		return nil, err
	}
	w, h := src.Width, src.Height
	if side > 0 {
		w, h = picture.Inside(w, h, side, side)
	}
	return render(ctx, src, w, h, func(img image.Image) (*image.NRGBA, error) { return picture.NRGBA(img), nil })
}

// render hands src, at this size, to use, and holds its memory until that returns.
func render[T any](ctx context.Context, src *picture.Source, w, h int, use func(image.Image) (T, error)) (T, error) {
	return run(ctx, src.Memory(w, h), func() (none T, _ error) {
		img, err := src.Render(ctx, w, h)
		if err != nil {
			return none, err
		}
		return use(img)
	})
}

// isTall reports whether an image is a page whose text would be lost by fitting it inside side.
func isTall(w, h, side int) bool { return 2*h > 5*w && 2*h > 3*side }

// A codec writes one image format.
type codec struct {
	mediaType string
	qualities []int // to try in turn before giving up pixels
	encode    func(img image.Image, quality int) ([]byte, error)
}

func webpCodec() codec { return codec{wire.WebP, []int{83, 72, 60}, libwebp.Encode} }

// lowered starts so many qualities further down.
func (c codec) lowered(steps int) codec {
	c.qualities = c.qualities[min(steps, len(c.qualities)-1):]
	return c
}

// within encodes img in at most budget bytes. It gives up quality first, and then size.
func (c codec) within(ctx context.Context, img image.Image, budget int) (Picture, error) {
	const gainPerStep = 1.3 // of quality, at best; steps that cannot be enough are skipped
	for scaled := img; ctx.Err() == nil; {
		data, err := c.encode(scaled, c.qualities[0])
		over := float64(len(data)) / float64(budget)
		if errors.Is(err, libwebp.ErrOverflow) {
			over = 2
		} else if err != nil {
			return Picture{}, err
		}
		switch w, h := scaled.Bounds().Dx(), scaled.Bounds().Dy(); {
		case err == nil && len(data) <= budget:
			return Picture{Info{MediaType: c.mediaType, Width: w, Height: h}, data}, nil
		case budget < 1 || w == 1 && h == 1:
			return Picture{}, fmt.Errorf("no image fits in %d bytes", budget)
		case len(c.qualities) > 1:
			c = c.lowered(int(math.Ceil(math.Log(over) / math.Log(gainPerStep))))
		default:
			side := max(1, int(float64(max(w, h))*0.97/math.Sqrt(over)))
			w, h = picture.Inside(img.Bounds().Dx(), img.Bounds().Dy(), side, side)
			scaled = picture.Resize(img, w, h)
		}
	}
	return Picture{}, ctx.Err()
}
