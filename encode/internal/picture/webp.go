package picture

import (
	"encoding/binary"
	"errors"
	"image"
	"io"

	"github.com/chai2010/webp"

	"github.com/staple/staple/encode/internal/libwebp"
)

func isWebP(head []byte) bool {
	return len(head) >= 12 && string(head[:4]) == "RIFF" && string(head[8:12]) == "WEBP"
}

func openWebP(s *Source) error {
	end := 8 + int64(binary.LittleEndian.Uint32(s.data[4:]))
	cut := end > int64(len(s.data))
	w, h, _, err := webp.GetInfo(s.data)
	if err != nil {
		return errors.New("its header is invalid")
	}
	s.stored = image.Pt(w, h)
	frames := 0
	for rest := s.data[12:min(end, int64(len(s.data)))]; len(rest) >= 8; {
		size := int(min(int64(binary.LittleEndian.Uint32(rest[4:])), int64(len(rest)-8)))
		switch body := rest[8 : 8+size]; string(rest[:4]) {
		case "VP8X":
			s.Animated = body[0]&2 != 0
		case "ANMF":
			frames++
		case "ICCP":
			s.colours.profile = body
		case "EXIF":
			s.readEXIF(body)
		case "XMP ":
			s.readXMP(body)
		}
		rest = rest[min(8+size+size%2, len(rest)):]
	}
	switch {
	case cut && s.Animated:
		return io.ErrUnexpectedEOF
	case cut: // left for decoding to report, so that a file's start is enough to describe it
		s.decode = func(io.Reader) (image.Image, error) { return nil, io.ErrUnexpectedEOF }
	case s.Animated:
		s.Frames = frames
		s.play = func(see func(*image.NRGBA) error) error { return libwebp.Play(s.data, w, h, frames, see) }
	default:
		s.decode = func(io.Reader) (image.Image, error) { return libwebp.Decode(s.data, w, h) }
	}
	return nil
}
