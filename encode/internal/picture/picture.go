// Package picture decodes PNG, JPEG, WebP, GIF, HEIC, BMP and TIFF at the size
// asked for, upright and in sRGB. An animation becomes one sheet of its frames.
//
// Each format has a file, whose open function reads the header into a Source
// and says how to get the pixels. The steps after that are shared:
//
//	decode → scale → convert to sRGB → turn upright
package picture

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"slices"

	"github.com/staple/staple/encode/internal/pngrows"
)

const (
	maxPixels = 150_000_000
	maxSide   = 200_000 // a row's buffers and the filter's weights grow with one side alone
)

// ErrUnsupported marks a file that may be sound, in a variant that is not decoded.
var ErrUnsupported = errors.New("unsupported")

// A refusal is an error that is not damage, and is ready for the user.
type refusal struct{ error }

func (r refusal) Unwrap() error { return r.error }

func unsupported(variant string) error { return refusal{fmt.Errorf("%w %s", ErrUnsupported, variant)} }

type format struct {
	mediaType, name string
	matches         func(head []byte) bool
	open            func(*Source) error
}

func formats() []format {
	starts := func(prefixes ...string) func([]byte) bool {
		return func(head []byte) bool {
			return slices.ContainsFunc(prefixes, func(p string) bool { return bytes.HasPrefix(head, []byte(p)) })
		}
	}
	return []format{
		{"image/png", "PNG", starts(pngrows.Signature[:4]), openPNG},
		{"image/jpeg", "JPEG", starts("\xFF\xD8\xFF"), openJPEG},
		{"image/webp", "WebP", isWebP, openWebP},
		{"image/gif", "GIF", starts("GIF87a", "GIF89a"), openGIF},
		{"image/heic", "HEIC", isHEIC, openHEIC},
		{"image/bmp", "BMP", isBMP, openBMP},
		{"image/tiff", "TIFF", starts("II*\x00", "MM\x00*"), openTIFF},
	}
}

// Reads reports whether mediaType is a format of this package.
func Reads(mediaType string) bool {
	return slices.ContainsFunc(formats(), func(f format) bool { return f.mediaType == mediaType })
}

// Sniff returns the media type of the image that head starts, or "". Give it a few kilobytes.
func Sniff(head []byte) string { return sniff(head).mediaType }

func sniff(head []byte) format {
	for _, f := range formats() {
		// Text can start with a signature made of letters, but has no NUL after it.
		if f.matches(head) && (head[0] > 0x7F || bytes.IndexByte(head, 0) >= 0) {
			return f
		}
	}
	return format{}
}

// A Header is what is known of an image before it is decoded.
type Header struct {
	MediaType     string
	Width, Height int  // upright; for an animation, those of its sheet
	Frames        int  // 1 for a still image
	Animated      bool // it is marked as an animation, even if of one frame
	Turned        bool // its metadata says to rotate or mirror it
	Located       bool // its metadata says where it was taken
	Mended        bool // damaged metadata was skipped, which a stricter reader would refuse
	CMYK          bool
}

// A Source is an image whose header has been read.
type Source struct {
	Header

	name        string
	data        []byte
	stored      image.Point // the size of what is decoded, or of each frame
	orientation orientation
	colours     colourSpace

	// The format sets one of these.
	rows   *pngrows.Image
	decode func(r io.Reader) (image.Image, error)
	play   player
}

// Open reads an image's header, and refuses one with too many pixels.
func Open(data []byte) (_ *Source, err error) {
	f := sniff(data)
	if f.open == nil {
		return nil, errors.New("it is not a PNG, JPEG, WebP, GIF, HEIC, BMP or TIFF image")
	}
	s := &Source{MediaType: f.mediaType, Frames: 1, name: f.name, data: data}
	defer s.explain(context.Background(), &err)
	if err := f.open(s); err != nil {
		return nil, err
	}
	if err := checkSize(s.stored); err != nil {
		return nil, err
	}
	size := s.orientation.size(s.stored)
	if s.play != nil {
		if err := checkLength(s.stored, s.Frames); err != nil {
			return nil, err
		}
		size = s.layout().size()
	}
	s.Width, s.Height, s.Turned = size.X, size.Y, s.orientation > upright
	return s, nil
}

func checkSize(size image.Point) error {
	switch {
	case size.X < 1 || size.Y < 1:
		return errors.New("it has no pixels")
	case float64(size.X)*float64(size.Y) > maxPixels:
		return refusal{fmt.Errorf("%dx%d is over the limit of %d megapixels; scale it down or crop it", size.X, size.Y, maxPixels/1_000_000)}
	case max(size.X, size.Y) > maxSide:
		return refusal{fmt.Errorf("%dx%d is over the limit of %d pixels a side; scale it down or crop it", size.X, size.Y, maxSide)}
	}
	return nil
}

// explain is deferred by whatever parses. It turns a decoder's error or panic into words for the user.
func (s *Source) explain(ctx context.Context, err *error) {
	cause := *err
	if recover() != nil {
		cause = errors.New("its data is invalid")
	}
	if errors.Is(cause, io.EOF) || errors.Is(cause, io.ErrUnexpectedEOF) {
		cause = errors.New("it is cut short")
	}
	switch {
	case cause == nil || errors.As(cause, new(refusal)):
	case ctx.Err() != nil:
		*err = ctx.Err()
	default:
		*err = fmt.Errorf("the %s image is damaged (%w); save it again and attach that", s.name, cause)
	}
}

// Memory estimates the bytes that Render needs for this size, or Verify for 0 by 0.
func (s *Source) Memory(w, h int) int {
	const perOutput, perDecoded, filterSpan = 8, 6, 6
	whole := perDecoded * s.stored.X * s.stored.Y
	switch {
	case s.rows != nil && w == 0:
		return 0
	case s.rows != nil:
		whole = min(whole, filterSpan*whole/min(w, h))
	case s.MediaType == "image/heic":
		whole *= 4 // copies within the decoder
	}
	return whole + perOutput*w*h
}

// Verify decodes the whole image, every frame of it, and keeps nothing.
func (s *Source) Verify(ctx context.Context) (err error) {
	defer s.explain(ctx, &err)
	switch {
	case s.rows != nil:
		return s.rows.Rows(ctx, nil)
	case s.play != nil:
		return s.play(func(*image.NRGBA) error { return ctx.Err() })
	}
	_, err = s.decode(s.reader(ctx))
	return err
}

// Render decodes the whole image and scales it to w by h. The result is an
// *image.NRGBA or, for a large photograph, a 4:2:0 *image.YCbCr.
func (s *Source) Render(ctx context.Context, w, h int) (_ image.Image, err error) {
	defer s.explain(ctx, &err)
	if s.play != nil {
		sheet, err := s.sheet(ctx)
		if err != nil {
			return nil, err
		}
		return Resize(sheet, w, h), nil
	}
	img, err := s.scaled(ctx, s.orientation.size(image.Pt(w, h)))
	if err != nil {
		return nil, err
	}
	return s.orientation.apply(s.colours.toSRGB(img)), nil
}

func (s *Source) scaled(ctx context.Context, size image.Point) (image.Image, error) {
	if s.rows != nil {
		return scalePNG(ctx, s.rows, size)
	}
	img, err := s.decode(s.reader(ctx))
	if err != nil {
		return nil, err
	}
	return Resize(img, size.X, size.Y), nil
}

func (s *Source) reader(ctx context.Context) io.Reader {
	return &cancellable{ctx, bytes.NewReader(s.data)}
}

// cancellable is how a decoder that takes no context is stopped.
type cancellable struct {
	ctx context.Context
	r   io.Reader
}

func (c *cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}

// measure takes the size from a decoder's own reading of the header.
func (s *Source) measure(decodeConfig func(io.Reader) (image.Config, error)) (image.Config, error) {
	config, err := decodeConfig(bytes.NewReader(s.data))
	s.stored = image.Pt(config.Width, config.Height)
	return config, err
}
