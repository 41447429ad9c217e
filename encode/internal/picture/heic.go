package picture

import (
	"bytes"
	"encoding/binary"
	"image"
	"io"
	"iter"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/gen2brain/heic"
)

// minHEICWidth keeps clear of a fault in the decoder's wrapper, which takes
// the wrong stride for planes that libheif pads to 64 bytes.
const minHEICWidth = 97

func isHEIC(head []byte) bool {
	if len(head) < 16 || string(head[4:8]) != "ftyp" {
		return false
	}
	for brand := range slices.Chunk(head[8:max(8, min(len(head), int(binary.BigEndian.Uint32(head))))], 4) {
		if slices.Contains([]string{"heic", "heix", "heim", "heis", "hevc", "hevx", "hevm", "hevs"}, string(brand)) {
			return true
		}
	}
	return false
}

// openHEIC reads the header itself, as asking the decoder would mean starting it.
func openHEIC(s *Source) error {
	meta, whole := findBox(s.data, "meta")
	if !whole {
		return io.ErrUnexpectedEOF
	}
	if meta == nil {
		return unsupported("HEIC: a sequence with no still image")
	}
	properties, _ := findBox(meta[4:], "iprp")
	container, _ := findBox(properties, "ipco")
	var all []box
	for property := range boxes(container) {
		if all = append(all, property); property.kind == "ispe" { // of a tile or a thumbnail too
			if err := checkSize(pointAt(property.body, 4, 8)); err != nil {
				return err
			}
		}
	}
	for _, start := range []string{"\x00\x00MM\x00*", "\x00\x00II*\x00"} { // of EXIF, after the end of its prefix
		if at := bytes.Index(s.data, []byte(start)); at >= 0 {
			s.readEXIF(s.data[at+2:])
		}
	}
	for _, index := range primaryProperties(meta[4:], properties) {
		s.readHEICProperty(all[index])
	}
	if s.stored.X > 0 && s.stored.X < minHEICWidth {
		return unsupported("HEIC: under 97 pixels wide")
	}
	s.decode = decodeHEIC
	return nil
}

func decodeHEIC(r io.Reader) (image.Image, error) {
	// The decoder refuses any main brand but two, though it reads them all.
	start := make([]byte, 12)
	if _, err := io.ReadFull(r, start); err != nil {
		return nil, err
	}
	copy(start[8:], "heic")
	img, err := uninterrupted(io.MultiReader(bytes.NewReader(start), r))

	// It also frees the pixels that it returns, and the allocator writes over the first few.
	const overwritten = 32
	mend := func(pix []byte, stride int) { copy(pix[:overwritten], pix[stride:]) }
	switch img := img.(type) {
	case *image.YCbCr:
		mend(img.Y, img.YStride)
	case *image.Gray:
		mend(img.Pix, img.Stride)
	case *image.NRGBA:
		mend(img.Pix, img.Stride)
	}
	return img, err
}

var collectorOff sync.Mutex

// uninterrupted decodes with the garbage collector off. This WebAssembly never
// yields, so a collection would stop the whole program until it had finished.
func uninterrupted(r io.Reader) (image.Image, error) {
	heic.Init() // compiling is Go, and makes much garbage
	collectorOff.Lock()
	defer collectorOff.Unlock()
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	return heic.Decode(r)
}

func (s *Source) readHEICProperty(property box) {
	switch body := property.body; {
	case property.kind == "ispe" && s.stored == image.Point{}:
		s.stored = pointAt(body, 4, 8)
	case property.kind == "clap": // a crop, as two fractions
		size, unit := pointAt(body, 0, 8), pointAt(body, 4, 12)
		s.stored = image.Pt(min(s.stored.X, size.X/unit.X), min(s.stored.Y, size.Y/unit.Y))
	case property.kind == "irot" || property.kind == "imir":
		s.orientation = upright // the decoder applies these, and EXIF only repeats them
		if property.kind == "irot" && body[0]&1 != 0 {
			s.stored = image.Pt(s.stored.Y, s.stored.X)
		}
	case property.kind == "colr" && string(body[:4]) == "nclx":
		s.colours.primaries, s.colours.matrix = int(binary.BigEndian.Uint16(body[4:])), int(binary.BigEndian.Uint16(body[8:]))
		s.colours.videoRange = body[10]&0x80 == 0
	case property.kind == "colr":
		s.colours.profile = body[4:]
	}
}

func pointAt(body []byte, x, y int) image.Point {
	return image.Pt(int(binary.BigEndian.Uint32(body[x:])), int(binary.BigEndian.Uint32(body[y:])))
}

// primaryProperties returns the indexes of the main image's properties, in the order that they apply.
func primaryProperties(meta, properties []byte) (indexes []int) {
	take := func(from *[]byte, n int) (value int) {
		for _, b := range (*from)[:n] {
			value = value<<8 | int(b)
		}
		*from = (*from)[n:]
		return value
	}
	idBytes := func(version int) int { return 2 + 2*min(version, 1) }

	body, _ := findBox(meta, "pitm")
	primary := take(&body, idBytes(take(&body, 4)>>24))
	body, _ = findBox(properties, "ipma")
	version, indexBytes := take(&body, 1), 1+take(&body, 3)&1
	for range take(&body, 4) {
		item := take(&body, idBytes(version))
		for range take(&body, 1) {
			// The top bit marks a property as essential, and they count from 1.
			if index := take(&body, indexBytes) & (1<<(8*indexBytes-1) - 1); item == primary && index > 0 {
				indexes = append(indexes, index-1)
			}
		}
	}
	return indexes
}

// A box is one part of an ISO media file. Its body is nil if it is cut short.
type box struct {
	kind string
	body []byte
}

func boxes(data []byte) iter.Seq[box] {
	return func(yield func(box) bool) {
		for len(data) >= 8 {
			kind, start, end := string(data[4:8]), uint64(8), uint64(binary.BigEndian.Uint32(data))
			if end == 0 {
				end = uint64(len(data))
			} else if end == 1 && len(data) >= 16 {
				start, end = 16, binary.BigEndian.Uint64(data[8:])
			}
			if end < start || end > uint64(len(data)) {
				yield(box{kind: kind})
				return
			}
			if !yield(box{kind, data[start:end:end]}) {
				return
			}
			data = data[end:]
		}
	}
}

// findBox returns the body of the first box of a kind, and whether all up to it were whole.
func findBox(data []byte, kind string) (body []byte, whole bool) {
	for b := range boxes(data) {
		if b.kind == kind || b.body == nil {
			return b.body, b.body != nil
		}
	}
	return nil, true
}
