package pngrows

import "encoding/binary"

// The filters: what each byte of a row is stored as a difference from.
const (
	none    = iota
	sub     // the pixel to the left
	up      // the pixel above
	average // their mean
	paeth   // whichever of left, above and above-left is nearest to left + above - above-left
)

// unfilter undoes a filter. The pixels of src have size bytes, and those of row
// and above four: with three, the fourth is computed from a stray byte and then set to 255.
func unfilter(filter byte, row, src, above []byte, size int) {
	var left, fill uint32
	if size == 3 {
		fill = 0xFF000000
	}
	above = above[:len(row)]
	switch filter {
	case none:
		for i, j := 0, 0; i < len(row); i, j = i+4, j+size {
			store(row, i, load(src, j)|fill)
		}
	case sub:
		for i, j := 0, 0; i < len(row); i, j = i+4, j+size {
			left = add(load(src, j), left)
			store(row, i, left|fill)
		}
	case up:
		for i, j := 0, 0; i < len(row); i, j = i+4, j+size {
			store(row, i, add(load(src, j), load(above, i))|fill)
		}
	case average:
		for i, j := 0, 0; i < len(row); i, j = i+4, j+size {
			over := load(above, i)
			left = add(load(src, j), left&over+(left^over)>>1&0x7F7F7F7F)
			store(row, i, left|fill)
		}
	case paeth:
		unfilterPaeth(row, src, above, size, fill)
	}
}

// unfilterPaeth copies the stretches that repeat the row above, which are most
// of a screenshot, and leaves the rest to the kernel. Where left equals
// above-left the prediction is above, so zero differences keep it that way.
func unfilterPaeth(row, src, above []byte, size int, fill uint32) {
	const stretch = 32 // pixels
	var zeros [4 * stretch]byte
	var left, corner uint32
	for len(row) > 0 {
		n := min(len(row)/4, stretch)
		if left == corner && string(src[:n*size]) == string(zeros[:n*size]) {
			copy(row, above[:4*n])
		} else {
			paethKernel(row[:4*n], src[:(n-1)*size+4], above[:4*n], size, left, corner, fill)
		}
		left, corner = load(row, 4*n-4), load(above, 4*n-4)
		row, src, above = row[4*n:], src[n*size:], above[4*n:]
	}
}

// paethPortable undoes the Paeth filter, given the pixels left of row and of above.
// Its test of one threshold picks what the specification's three distances do.
func paethPortable(row, src, above []byte, size int, left, corner, fill uint32) {
	for c := range 4 {
		a, d := int(byte(left>>(8*c))), int(byte(corner>>(8*c)))
		for i, j := c, c; i < len(row); i, j = i+4, j+size {
			b := int(above[i])
			threshold, predicted := 3*d-a-b, d
			if max(a, b) <= threshold {
				predicted = min(a, b)
			}
			if threshold <= min(a, b) {
				predicted = max(a, b)
			}
			a, d = int(src[j]+byte(predicted)), b
			row[i] = byte(a) | byte(fill>>(8*c))
		}
	}
}

func load(data []byte, at int) uint32 { return binary.LittleEndian.Uint32(data[at : at+4 : at+4]) }

func store(data []byte, at int, pixel uint32) {
	binary.LittleEndian.PutUint32(data[at:at+4:at+4], pixel)
}

// add adds four pairs of bytes, with no carry between them.
func add(a, b uint32) uint32 { return (a&0x7F7F7F7F + b&0x7F7F7F7F) ^ (a^b)&0x80808080 }
