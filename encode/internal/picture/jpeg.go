package picture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"image"
	"image/color"
	"image/jpeg"
	"io"
)

func openJPEG(s *Source) error {
	config, err := s.measure(jpeg.DecodeConfig)
	if err != nil {
		return jpegError(err)
	}
	s.CMYK = config.ColorModel == color.CMYKModel
	s.decode = func(r io.Reader) (image.Image, error) {
		img, err := jpeg.Decode(r)
		return img, jpegError(err)
	}

	const startOfScan, app1, app2 = 0xDA, 0xE1, 0xE2
	for rest := s.data[2:]; len(rest) >= 4; {
		if rest[0] != 0xFF || rest[1] == 0xFF || rest[1] == 0 { // padding, which decoders skip
			rest = rest[1:]
			continue
		}
		marker, end := rest[1], 2+int(binary.BigEndian.Uint16(rest[2:]))
		if marker == startOfScan || end < 4 || end > len(rest) {
			break
		}
		body := rest[4:end]
		rest = rest[end:]
		part, isProfile := bytes.CutPrefix(body, []byte("ICC_PROFILE\x00"))
		switch {
		case marker == app1 && bytes.HasPrefix(body, []byte(exifPrefix)):
			s.readEXIF(body)
		case marker == app1:
			s.readXMP(body)
		case marker == app2 && isProfile && len(part) > 2:
			s.colours.profile = append(s.colours.profile, part[2:]...) // after its number and the count
		}
	}
	return nil
}

func jpegError(err error) error {
	if variant, ok := errors.AsType[jpeg.UnsupportedError](err); ok {
		return unsupported("JPEG: " + string(variant))
	}
	return err
}
