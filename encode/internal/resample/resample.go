// Package resample scales 8-bit images with a Lanczos filter in fixed point,
// a row at a time, so that the source never has to be whole in memory.
//
//	source rows → ring of the last few → down: one row, still wide → across → output row
//
// The two kernels, down and across, are written once in portable Go and again
// for AVX2 and NEON. All three give the same bytes.
package resample

import (
	"encoding/binary"
	"image"
)

// A Scaler takes the rows of an image with four bytes a pixel, from the top,
// and scales them into a destination.
type Scaler struct {
	dst        *image.NRGBA
	hasAlpha   bool
	same       bool // nothing to scale
	horizontal filter
	vertical   filter
	ring       [][]byte // source row y is ring[y%len(ring)]
	window     [][]byte
	wide       []byte
	pushed     int
	written    int
	weighted   bool // some row was not opaque, and so has been premultiplied
}

// NewScaler scales from w by h to the size of dst. With hasAlpha the fourth
// byte is straight alpha, and the colour of what is transparent does not bleed.
func NewScaler(dst *image.NRGBA, w, h int, hasAlpha bool) *Scaler {
	s := &Scaler{dst: dst, hasAlpha: hasAlpha, same: dst.Rect.Size() == image.Pt(w, h)}
	if s.same {
		return s
	}
	s.horizontal, s.vertical = newFilter(w, dst.Rect.Dx(), acrossStep), newFilter(h, dst.Rect.Dy(), downStep)
	s.ring, s.window = make([][]byte, min(s.vertical.taps, h)), make([][]byte, s.vertical.taps)
	for i := range s.ring {
		s.ring[i] = make([]byte, 4*w)
	}
	s.wide = make([]byte, 4*(w+s.horizontal.taps))
	return s
}

// Push adds the next source row. The destination is complete after the last.
func (s *Scaler) Push(row []byte) {
	if s.same {
		copy(s.output(), row)
		return
	}
	kept := s.ring[s.pushed%len(s.ring)]
	copy(kept, row)
	if s.hasAlpha && !Opaque(kept) {
		premultiply(kept)
		s.weighted = true
	}
	s.pushed++
	for v := &s.vertical; s.written < len(v.starts) && v.end(s.written) <= s.pushed; {
		for i := range s.window {
			s.window[i] = s.ring[(int(v.starts[s.written])+i)%len(s.ring)]
		}
		down(s.wide[:len(kept)], s.window, v.at(s.written))
		out := s.output()
		across(out, s.wide, &s.horizontal)
		if s.weighted {
			unpremultiply(out)
		}
	}
}

func (s *Scaler) output() []byte {
	s.written++
	return s.dst.Pix[(s.written-1)*s.dst.Stride:][:4*s.dst.Rect.Dx()]
}

// Plane scales an image with one byte a pixel to the size of dst.
func Plane(dst, src *image.Gray) {
	w, h := src.Rect.Dx(), src.Rect.Dy()
	horizontal, vertical := newFilter(w, dst.Rect.Dx(), acrossStep), newFilter(h, dst.Rect.Dy(), downStep)
	window, wide := make([][]byte, vertical.taps), make([]byte, 4*w)
	woven, out := make([]byte, 4*(w+horizontal.taps)), make([]byte, 4*dst.Rect.Dx())

	// Four rows go through across at once, as the four channels of one.
	for top := 0; top < dst.Rect.Dy(); top += 4 {
		rows := min(4, dst.Rect.Dy()-top)
		for r := range rows {
			for i := range window {
				window[i] = src.Pix[min(int(vertical.starts[top+r])+i, h-1)*src.Stride:][:w]
			}
			down(wide[r*w:][:w], window, vertical.at(top+r))
		}
		a, b, c, d := wide[:w], wide[w:][:w], wide[2*w:][:w], wide[3*w:][:w]
		for x := range a {
			binary.LittleEndian.PutUint32(woven[4*x:], uint32(a[x])|uint32(b[x])<<8|uint32(c[x])<<16|uint32(d[x])<<24)
		}
		across(out, woven, &horizontal)
		for r := range rows {
			row := dst.Pix[(top+r)*dst.Stride:][:dst.Rect.Dx()]
			for x := range row {
				row[x] = out[4*x+r]
			}
		}
	}
}

// Opaque reports whether the fourth byte of every pixel is 255.
func Opaque(pix []byte) bool {
	const alphas = 0xFF000000_FF000000
	le := binary.LittleEndian
	for ; len(pix) >= 32; pix = pix[32:] {
		if le.Uint64(pix)&le.Uint64(pix[8:])&le.Uint64(pix[16:])&le.Uint64(pix[24:])&alphas != alphas {
			return false
		}
	}
	for ; len(pix) >= 4; pix = pix[4:] {
		if pix[3] != 255 {
			return false
		}
	}
	return true
}

func premultiply(pix []byte) {
	for ; len(pix) >= 4; pix = pix[4:] {
		if a := uint32(pix[3]); a != 255 {
			for c := range 3 {
				pix[c] = byte((uint32(pix[c])*a + 127) / 255)
			}
		}
	}
}

func unpremultiply(pix []byte) {
	for ; len(pix) >= 4; pix = pix[4:] {
		if a := uint32(pix[3]); a != 255 && a != 0 {
			for c := range 3 {
				pix[c] = byte(min((uint32(pix[c])*255+a/2)/a, 255))
			}
		}
	}
}
