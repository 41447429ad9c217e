package encode

import (
	"context"
	"errors"
	"fmt"
	"image"
	"strings"

	"github.com/staple/staple/encode/internal/libwebp"
	"github.com/staple/staple/encode/internal/picture"
	"github.com/staple/staple/wire"
)

// maxPageWidth is wider than any browser window; it bounds a tall page's memory.
const maxPageWidth = 4000

func fitImage(ctx context.Context, file File, data []byte) (File, error) {
	fitted, err := fitImageWithin(ctx, file, data, wire.MaxImageBytes)
	if errors.Is(err, picture.ErrUnsupported) { // sound for all we know, and a tool may read it
		return file.staged(err.Error()), nil
	}
	return fitted, err
}

func fitImageWithin(ctx context.Context, file File, data []byte, budget int) (File, error) {
	src, err := picture.Open(data)
	if err != nil {
		return File{}, err
	}
	if wire.IsImage(src.MediaType) && len(data) <= budget && isBare(src.Header) {
		info, err := Check(ctx, src.MediaType, data)
		return file.sent(wire.Native, info, data, ""), err
	}
	w, h := picture.Inside(src.Width, src.Height, maxSide, maxSide)
	codec := webpCodec()
	if isTall(src.Width, src.Height, maxSide) {
		w, h = picture.Inside(src.Width, src.Height, maxPageWidth, libwebp.MaxSide)
		codec.qualities = append(codec.qualities, 45, 30) // text survives coarse coding better than shrinking
	}
	return render(ctx, src, w, h, func(pixels image.Image) (File, error) {
		return conversion{src.Header, pixels, codec}.run(ctx, file, budget)
	})
}

// isBare reports whether every reader sees the same one picture, and learns no location from it.
func isBare(h picture.Header) bool { return !h.Animated && !h.Turned && !h.Located && !h.Mended }

// A conversion is an original that is decoded and scaled, and not yet compressed.
type conversion struct {
	original picture.Header
	pixels   image.Image
	codec    codec
}

func (c conversion) run(ctx context.Context, file File, budget int) (File, error) {
	fitted, err := c.codec.within(ctx, c.pixels, budget)
	if err != nil {
		return File{}, err
	}
	remember(fitted.Data, fitted.Info)
	file = file.sent(wire.Native, fitted.Info, fitted.Data, changes(c.original, fitted.Info))
	if size := c.pixels.Bounds().Size(); file.Bytes > minImageShare && size.X*size.Y <= maxSide*maxSide {
		c.codec = c.codec.lowered(1) // what comes next is a smaller budget
		file.again = &c
	}
	return file, nil
}

// changes tells the user what became of an image.
func changes(was picture.Header, now Info) string {
	done := []string{"converted to WebP"}
	switch {
	case was.Frames > 1:
		done = append(done, fmt.Sprintf("a sheet of %d of its %d frames", min(was.Frames, picture.SheetFrames), was.Frames))
	case now.Width != was.Width || now.Height != was.Height:
		done = append(done, fmt.Sprintf("scaled from %dx%d", was.Width, was.Height))
	}
	if was.Turned {
		done = append(done, "turned upright")
	}
	if was.Located {
		done = append(done, "location removed")
	}
	return strings.Join(done, ", ")
}
