package picture

import (
	"bytes"
	"errors"
	"image"
	"io"
	"slices"

	"golang.org/x/image/tiff"
)

// openTIFF treats the pages of a scan or a fax as the frames of an animation, so that none is dropped unsaid.
func openTIFF(s *Source) error {
	const maxPages = 1000
	var pages []uint32
	first := firstDirectory(s.data)
	for d, seen := first, 0; d.offset != 0 && seen < maxPages; d, seen = d.next(), seen+1 {
		if preview := d.number(tagSubfile)&1 != 0; !preview && !slices.Contains(pages, d.offset) {
			pages = append(pages, d.offset)
		}
	}
	if first.number(tagSubfile)&1 != 0 || bytes.HasPrefix(s.data[4:], []byte("\x10\x00\x00\x00CR")) {
		return unsupported("camera raw file") // whose first image is only a preview
	}
	if _, err := s.measure(tiff.DecodeConfig); err != nil {
		return tiffError(err)
	}
	s.readEXIF(s.data)
	s.readXMP(first.bytes(tagXMP))
	s.colours.profile = first.bytes(tagProfile)
	if len(pages) < 2 {
		s.decode = func(io.Reader) (image.Image, error) { return decodeTIFF(s.data) }
		return nil
	}
	s.Frames, s.Animated = len(pages), true
	s.play = func(see func(*image.NRGBA) error) error {
		data := slices.Clone(s.data)
		for _, page := range pages {
			first.order.PutUint32(data[4:], page) // the decoder reads whichever page the header points to
			config, err := tiff.DecodeConfig(bytes.NewReader(data))
			if err != nil {
				return tiffError(err)
			}
			size := image.Pt(config.Width, config.Height)
			if err := errors.Join(checkSize(size), checkLength(size, len(pages))); err != nil {
				return err
			}
			img, err := decodeTIFF(data)
			if err != nil {
				return err
			}
			if err := see(NRGBA(img)); err != nil {
				return err
			}
		}
		return nil
	}
	return nil
}

func decodeTIFF(data []byte) (image.Image, error) {
	img, err := tiff.Decode(bytes.NewReader(data))
	return img, tiffError(err)
}

func tiffError(err error) error {
	if variant, ok := errors.AsType[tiff.UnsupportedError](err); ok {
		return unsupported("TIFF: " + string(variant))
	}
	return err
}
