package picture

import (
	"encoding/binary"
	"errors"
	"image"
	"io"
	"math/bits"
	"slices"

	"golang.org/x/image/bmp"
)

func isBMP(head []byte) bool {
	return len(head) >= 18 && string(head[:2]) == "BM" &&
		slices.Contains([]uint32{12, 40, 52, 56, 64, 108, 124}, binary.LittleEndian.Uint32(head[14:])) // the sizes of its header
}

// openBMP leaves palettes to x/image/bmp, which refuses the channel masks of Windows's clipboard.
func openBMP(s *Source) error {
	const rgb, bitFields, alphaBitFields = 0, 3, 6
	const masksAt = 54
	if len(s.data) < masksAt {
		return io.ErrUnexpectedEOF
	}
	field := func(at int) uint32 { return binary.LittleEndian.Uint32(s.data[at:]) }
	headerBytes, depth, compression := field(14), int(s.data[28]), field(30)
	if headerBytes == 12 || depth <= 8 {
		s.decode = bmp.Decode
		_, err := s.measure(bmp.DecodeConfig)
		if errors.Is(err, bmp.ErrUnsupported) {
			return unsupported("kind of BMP")
		}
		return err
	}

	b := bitmap{start: int64(field(10)), depth: depth, masks: [4]uint32{0xFF0000, 0xFF00, 0xFF}}
	switch {
	case depth != 16 && depth != 24 && depth != 32:
		return unsupported("kind of BMP")
	case compression == bitFields || compression == alphaBitFields:
		b.masks = [4]uint32{field(masksAt), field(masksAt + 4), field(masksAt + 8)}
	case compression != rgb:
		return unsupported("kind of BMP")
	case depth == 16:
		b.masks = [4]uint32{0x7C00, 0x3E0, 0x1F}
	}
	if headerBytes >= 56 || compression == alphaBitFields {
		b.masks[3] = field(masksAt + 12)
	}
	height := int(int32(field(22)))
	b.size, b.topDown = image.Pt(int(int32(field(18))), max(height, -height)), height < 0
	s.stored = b.size
	s.decode = func(io.Reader) (image.Image, error) { return b.decode(s.data) }
	return nil
}

type bitmap struct {
	size    image.Point
	start   int64
	depth   int
	topDown bool
	masks   [4]uint32 // red, green, blue, alpha
}

func (b bitmap) decode(data []byte) (image.Image, error) {
	stride := (b.size.X*b.depth + 31) / 32 * 4
	if b.start+int64(stride*b.size.Y) > int64(len(data)) {
		return nil, io.ErrUnexpectedEOF
	}
	img := image.NewNRGBA(image.Rectangle{Max: b.size})
	row := make([]byte, stride+4) // every pixel is read as four bytes
	var alphas byte
	for y := range b.size.Y {
		copy(row, data[int(b.start)+y*stride:][:stride])
		if !b.topDown {
			y = b.size.Y - 1 - y
		}
		out := img.Pix[y*img.Stride:][:img.Stride]
		for c, mask := range b.masks {
			if mask &= 1<<b.depth - 1; mask == 0 {
				continue
			}
			shift := bits.TrailingZeros32(mask)
			scale := (255<<32 + uint64(mask>>shift)/2) / uint64(mask>>shift)
			for x := range b.size.X {
				value := binary.LittleEndian.Uint32(row[x*b.depth/8:]) & mask >> shift
				out[4*x+c] = byte((uint64(value)*scale + 1<<31) >> 32)
			}
		}
		for x := 3; x < len(out); x += 4 {
			alphas |= out[x]
		}
	}
	for i := 3; alphas == 0 && i < len(img.Pix); i += 4 { // screenshots declare alpha and leave it zero
		img.Pix[i] = 255
	}
	return img, nil
}
