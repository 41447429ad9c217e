package picture

import (
	"bytes"
	"errors"
	"image"
	"image/gif"
	"io"
	"slices"
)

// openGIF cuts the file into frames. Each is decoded as a GIF of its own, so
// that a long recording takes the memory of one.
func openGIF(s *Source) error {
	if _, err := s.measure(gif.DecodeConfig); err != nil {
		return err
	}
	header, frames, err := splitGIF(s.data)
	s.Frames, s.Animated = len(frames), len(frames) > 1
	s.play = func(see func(*image.NRGBA) error) error {
		stage := newStage(s.stored, see)
		for _, blocks := range frames {
			one, err := gif.DecodeAll(bytes.NewReader(slices.Concat(header, blocks, []byte{gifTrailer})))
			if err != nil {
				return err
			}
			after := map[byte]disposal{gif.DisposalBackground: erase, gif.DisposalPrevious: restore}[one.Disposal[0]]
			if err := stage.show(frame{img: one.Image[0], place: one.Image[0].Rect, after: after, blend: true}); err != nil {
				return err
			}
		}
		return nil
	}
	return err
}

const gifExtension, gifImage, gifTrailer = 0x21, 0x2C, 0x3B

// splitGIF returns the header with its palette, and each image with the extensions before it.
func splitGIF(data []byte) (header []byte, frames [][]byte, err error) {
	paletteBytes := func(flags byte) int { return int(flags>>7) * 3 << (flags&7 + 1) }
	at := 13 + paletteBytes(data[10])
	header = data[:at]
	for start := at; at < len(data) && len(frames) <= maxFrames; {
		kind := data[at]
		switch {
		case kind == gifTrailer:
			return header, frames, nil
		case kind == gifExtension:
			at += 2
		case kind != gifImage:
			return nil, nil, errors.New("it has an unknown block")
		case at+10 > len(data):
			return nil, nil, io.ErrUnexpectedEOF
		default:
			at += 11 + paletteBytes(data[at+9])
		}
		for at < len(data) && data[at] != 0 {
			at += 1 + int(data[at])
		}
		if at++; at > len(data) {
			return nil, nil, io.ErrUnexpectedEOF
		}
		if kind == gifImage {
			frames, start = append(frames, data[start:at]), at
		}
	}
	return header, frames, nil // some recorders write no trailer
}
