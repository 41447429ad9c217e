package encode

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"image"
	"image/jpeg"
	"image/png"
	"slices"

	"github.com/staple/staple/encode/internal/libwebp"
	"github.com/staple/staple/encode/internal/picture"
	"github.com/staple/staple/wire"
)

const (
	maxTiles     = 16 // of one page, which is scaled down to keep within them
	tileOverlaps = 16 // tiles overlap by this fraction of a side, so that each line of text is whole in one
)

// A Target is what one provider takes as an image.
type Target struct {
	Types []string // media types, of which one must be PNG, JPEG or WebP
	Side  int      // the longest side; 0 means 2000
	Bytes int      // of each image before base64; 0 means wire.MaxImageBytes
}

// ForModel makes the model's copy of an image: one picture, or for a tall page
// overlapping tiles from top to bottom. The same arguments give the same bytes.
// An image that already suits is returned as it is, without being decoded.
func ForModel(ctx context.Context, data []byte, t Target) ([]Picture, error) {
	side, budget := min(cmp.Or(t.Side, maxSide), libwebp.MaxSide), cmp.Or(t.Bytes, wire.MaxImageBytes)
	src, err := picture.Open(data)
	if err != nil {
		return nil, err
	}
	if slices.Contains(t.Types, src.MediaType) && len(data) <= budget && max(src.Width, src.Height) <= side && isBare(src.Header) && !src.CMYK {
		return []Picture{{infoOf(src), data}}, nil
	}
	codec, err := t.codec()
	if err != nil {
		return nil, err
	}
	overlap, height := side/tileOverlaps, side
	if isTall(src.Width, src.Height, side) {
		height = maxTiles*(side-overlap) + overlap
	}
	w, h := picture.Inside(src.Width, src.Height, side, height)
	return render(ctx, src, w, h, func(img image.Image) ([]Picture, error) {
		if codec.mediaType != wire.WebP { // such servers drop alpha, leaving whatever colour lies under it
			img = picture.Flatten(img)
		}
		parts := tiles(img, side, overlap)
		pictures := make([]Picture, len(parts))
		err := inParallel(ctx, len(parts), func(i int) (err error) {
			pictures[i], err = codec.within(ctx, parts[i], budget)
			return err
		})
		return pictures, err
	})
}

// tiles cuts img into the fewest equal tiles that are no taller than side.
func tiles(img image.Image, side, overlap int) []image.Image {
	w, h := img.Bounds().Dx(), img.Bounds().Dy()
	if h <= side {
		return []image.Image{img}
	}
	page := picture.NRGBA(img)
	step := side - overlap
	parts := make([]image.Image, (h-overlap+step-1)/step)
	for i := range parts {
		top, bottom := (h-overlap)*i/len(parts), (h-overlap)*(i+1)/len(parts)+overlap
		parts[i] = &image.NRGBA{Pix: page.Pix[top*page.Stride : bottom*page.Stride], Stride: page.Stride, Rect: image.Rect(0, 0, w, bottom-top)}
	}
	return parts
}

func (t Target) codec() (codec, error) {
	for _, c := range []codec{webpCodec(), {wire.JPEG, []int{90, 80, 65}, encodeJPEG}, {wire.PNG, []int{100}, encodePNG}} {
		if slices.Contains(t.Types, c.mediaType) {
			return c, nil
		}
	}
	return codec{}, errors.New("the model takes none of PNG, JPEG and WebP")
}

func encodeJPEG(img image.Image, quality int) ([]byte, error) {
	var out bytes.Buffer
	err := jpeg.Encode(&out, img, &jpeg.Options{Quality: quality})
	return out.Bytes(), err
}

func encodePNG(img image.Image, _ int) ([]byte, error) {
	var out bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, img)
	return out.Bytes(), err
}
