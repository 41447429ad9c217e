package sample

import (
	"encoding/binary"
	"slices"
)

// EXIF is metadata in TIFF's layout, with an orientation from 1 to 8 and, if located, a latitude.
func EXIF(orientation int, located bool) []byte {
	const short, long, rational = 3, 4, 5
	be := binary.BigEndian
	entry := func(tag, kind uint16, count, value uint32) []byte {
		return be.AppendUint32(be.AppendUint32(be.AppendUint16(be.AppendUint16(nil, tag), kind), count), value)
	}
	directory := func(entries ...[]byte) []byte {
		return slices.Concat(be.AppendUint16(nil, uint16(len(entries))), slices.Concat(entries...), make([]byte, 4))
	}
	header, turn := []byte("MM\x00*\x00\x00\x00\x08"), entry(0x112, short, 1, uint32(orientation)<<16)
	if !located {
		return slices.Concat(header, directory(turn))
	}
	const gpsAt, latitudeAt = 38, 56
	return slices.Concat(header, directory(turn, entry(0x8825, long, 1, gpsAt)), directory(entry(2, rational, 3, latitudeAt)),
		slices.Repeat([]byte{0, 0, 0, 48, 0, 0, 0, 1}, 3))
}

// WithSegment adds a segment to the start of a JPEG.
func WithSegment(data []byte, marker byte, body []byte) []byte {
	return slices.Concat(data[:2], binary.BigEndian.AppendUint16([]byte{0xFF, marker}, uint16(len(body)+2)), body, data[2:])
}

// WithEXIF adds EXIF to a JPEG.
func WithEXIF(data, exif []byte) []byte {
	return WithSegment(data, 0xE1, slices.Concat([]byte("Exif\x00\x00"), exif))
}
