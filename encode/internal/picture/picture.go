// Package picture decodes images.
package picture

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"net/http"
	"slices"

	"github.com/disintegration/imaging"
)

// SheetFrames is the most frames that a sheet shows.
const SheetFrames = 6

// ErrUnsupported marks a variant of a format that is not decoded.
var ErrUnsupported = errors.New("unsupported")

// A Source is an image whose header has been read.
type Source struct {
	MediaType             string
	Width, Height, Frames int
	Located, CMYK         bool
	data                  []byte
}

// Reads reports whether this type is decoded.
func Reads(t string) bool {
	return slices.Contains([]string{"image/png", "image/jpeg", "image/webp", "image/gif", "image/bmp"}, t)
}

// Sniff gives an image's type.
func Sniff(head []byte) string {
	if t := http.DetectContentType(head); Reads(t) && (head[0] > 127 || bytes.IndexByte(head, 0) >= 0) {
		return t
	}
	return ""
}

// Open reads the header.
func Open(data []byte) (*Source, error) {
	c, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("the image is damaged: %w", err)
	}
	if c.Width*c.Height > 150e6 {
		return nil, errors.New("over 150 megapixels")
	}
	return &Source{MediaType: Sniff(data), Width: c.Width, Height: c.Height, Frames: 1, data: data}, nil
}

// Turned reports a rotation.
func (s *Source) Turned() bool { return false }

// Memory estimates what Render needs.
func (s *Source) Memory(w, h int) int { return 4 * (s.Width*s.Height + w*h) }

// Verify decodes the whole image.
func (s *Source) Verify(ctx context.Context) error {
	_, err := s.Render(ctx, s.Width, s.Height)
	return err
}

// Render decodes at a size.
func (s *Source) Render(_ context.Context, w, h int) (image.Image, error) {
	img, _, err := image.Decode(bytes.NewReader(s.data))
	if err != nil {
		return nil, fmt.Errorf("the image is damaged: %w", err)
	}
	return Resize(img, w, h), nil
}

// Resize scales.
func Resize(img image.Image, w, h int) image.Image { return imaging.Resize(img, w, h, imaging.Lanczos) }

// NRGBA converts.
func NRGBA(img image.Image) *image.NRGBA { return imaging.Clone(img) }

// Flatten puts img on white.
func Flatten(img image.Image) image.Image {
	return imaging.Overlay(imaging.New(img.Bounds().Dx(), img.Bounds().Dy(), color.White), img, image.Point{}, 1)
}

// Inside shrinks a size to fit a box.
func Inside(w, h, maxW, maxH int) (int, int) {
	scale := min(1, float64(maxW)/float64(w), float64(maxH)/float64(h))
	return max(1, int(float64(w)*scale+0.5)), max(1, int(float64(h)*scale+0.5))
}
