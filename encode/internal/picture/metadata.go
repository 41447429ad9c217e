package picture

import (
	"bytes"
	"encoding/binary"
)

// maxMetadata bounds what one file's profile and text may unpack to.
const maxMetadata = 8 << 20

const exifPrefix = "Exif\x00\x00"

const (
	tagLatitude    = 0x0002 // in the GPS directory
	tagSubfile     = 0x00FE
	tagOrientation = 0x0112
	tagXMP         = 0x02BC
	tagProfile     = 0x8773
	tagGPS         = 0x8825
)

// readEXIF notes the orientation and whether there is a location. Damaged metadata says nothing.
func (s *Source) readEXIF(data []byte) {
	first := firstDirectory(bytes.TrimPrefix(data, []byte(exifPrefix)))
	if o := first.number(tagOrientation); o <= uint32(lastOrientation) && s.orientation == 0 {
		s.orientation = orientation(o)
	}
	s.Located = s.Located || first.at(first.number(tagGPS)).entry(tagLatitude) != nil
}

func (s *Source) readXMP(data []byte) {
	s.Located = s.Located || bytes.Contains(data, []byte("GPSLatitude"))
}

// A directory is a table of tags in TIFF's layout, which EXIF shares. One that
// is out of bounds is empty.
type directory struct {
	file   []byte
	order  binary.ByteOrder
	offset uint32
}

const entryBytes = 12

func firstDirectory(file []byte) directory {
	d := directory{file: file, order: binary.LittleEndian}
	if len(file) < 8 {
		return d
	}
	if file[0] == 'M' {
		d.order = binary.BigEndian
	}
	return d.at(d.order.Uint32(file[4:]))
}

func (d directory) at(offset uint32) directory { return directory{d.file, d.order, offset} }

func (d directory) slice(offset, n int64) []byte {
	if offset+n > int64(len(d.file)) {
		return nil
	}
	return d.file[offset : offset+n]
}

func (d directory) entries() []byte {
	count := d.slice(int64(d.offset), 2)
	if d.offset == 0 || count == nil {
		return nil
	}
	return d.slice(int64(d.offset)+2, entryBytes*int64(d.order.Uint16(count)))
}

func (d directory) next() directory {
	entries := d.entries()
	link := d.slice(int64(d.offset)+2+int64(len(entries)), 4)
	if entries == nil || link == nil {
		return d.at(0)
	}
	return d.at(d.order.Uint32(link))
}

func (d directory) entry(tag uint16) []byte {
	for entries := d.entries(); len(entries) > 0; entries = entries[entryBytes:] {
		if d.order.Uint16(entries) == tag {
			return entries[:entryBytes]
		}
	}
	return nil
}

// number is the value of a tag that holds one integer, or 0.
func (d directory) number(tag uint16) uint32 {
	const short = 3
	switch entry := d.entry(tag); {
	case entry == nil:
		return 0
	case d.order.Uint16(entry[2:]) == short:
		return uint32(d.order.Uint16(entry[8:]))
	default:
		return d.order.Uint32(entry[8:])
	}
}

// bytes is the value of a tag that holds more than four bytes.
func (d directory) bytes(tag uint16) []byte {
	entry := d.entry(tag)
	if entry == nil {
		return nil
	}
	return d.slice(int64(d.order.Uint32(entry[8:])), int64(d.order.Uint32(entry[4:])))
}
