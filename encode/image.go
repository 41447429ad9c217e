package encode

import (
	"context"
	"fmt"
	"image"
	"math"

	"golang.org/x/sync/semaphore"

	"github.com/staple/staple/encode/internal/libwebp"
	"github.com/staple/staple/encode/internal/picture"
	"github.com/staple/staple/wire"
)

const (
	maxSide      = 2000 // the most that every provider takes, however many images a request holds
	maxPageWidth = 4000 // wider than any browser window; it bounds a tall page's memory

	maxJobs   = 4         // images worked on at once
	maxMemory = 256 << 20 // for their pixels; one that needs more runs alone
)

// A Picture is an encoded image.
type Picture struct {
	Info
	Data []byte
}

var pixelMemory = semaphore.NewWeighted(maxMemory)

// reserve waits until a job that needs this many bytes may run.
func reserve(ctx context.Context, bytes int) (release func(), err error) {
	weight := int64(min(max(bytes, maxMemory/maxJobs), maxMemory))
	return func() { pixelMemory.Release(weight) }, pixelMemory.Acquire(ctx, weight)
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
func render[T any](ctx context.Context, src *picture.Source, w, h int, use func(image.Image) (T, error)) (none T, _ error) {
	release, err := reserve(ctx, src.Memory(w, h))
	if err != nil {
		return none, err
	}
	defer release()
	img, err := src.Render(ctx, w, h)
	if err != nil {
		return none, err
	}
	return use(img)
}

// isTall reports whether an image is a page whose text would be lost by fitting it inside side.
func isTall(w, h, side int) bool { return 2*h > 5*w && 2*h > 3*side }

func toWebP(ctx context.Context, src *picture.Source, budget int) (Picture, error) {
	w, h := picture.Inside(src.Width, src.Height, maxSide, maxSide)
	codec := webpCodec()
	if isTall(src.Width, src.Height, maxSide) {
		w, h = picture.Inside(src.Width, src.Height, maxPageWidth, libwebp.MaxSide)
		codec.qualities = append(codec.qualities, 45, 30) // text survives coarse coding better than shrinking
	}
	return render(ctx, src, w, h, func(img image.Image) (Picture, error) { return codec.within(ctx, img, budget) })
}

// A codec writes one image format.
type codec struct {
	mediaType string
	qualities []int // to try in turn before giving up pixels
	encode    func(img image.Image, quality int) ([]byte, error)
}

func webpCodec() codec { return codec{wire.WebP, []int{83, 72, 60}, libwebp.Encode} }

// within encodes img in at most budget bytes. It gives up quality first, and then size.
func (c codec) within(ctx context.Context, img image.Image, budget int) (Picture, error) {
	qualities, scaled := c.qualities, img
	for ctx.Err() == nil {
		data, err := c.encode(scaled, qualities[0])
		if err != nil {
			return Picture{}, err
		}
		w, h := scaled.Bounds().Dx(), scaled.Bounds().Dy()
		switch over := float64(len(data)) / float64(budget); {
		case over <= 1:
			return Picture{Info{MediaType: c.mediaType, Width: w, Height: h}, data}, nil
		case len(qualities) > 1:
			const gainPerStep = 1.3 // at best; steps that cannot be enough are skipped
			steps := int(math.Ceil(math.Log(over) / math.Log(gainPerStep)))
			qualities = qualities[min(steps, len(qualities)-1):]
		case w == 1 && h == 1:
			return Picture{}, fmt.Errorf("no image fits in %d bytes", budget)
		default:
			side := max(1, int(float64(max(w, h))*0.97/math.Sqrt(over)))
			w, h = picture.Inside(img.Bounds().Dx(), img.Bounds().Dy(), side, side)
			scaled = picture.Resize(img, w, h)
		}
	}
	return Picture{}, ctx.Err()
}
