package resample

import (
	"bytes"
	"image"
	"image/color"
	"math/rand/v2"
	"testing"

	"github.com/disintegration/imaging"
)

func noise(random *rand.Rand, n int) []byte {
	data := make([]byte, n)
	extremes := random.IntN(2) == 0 // black beside white overshoots, and so tests saturation
	for i := range data {
		if data[i] = byte(random.Uint32()); extremes {
			data[i] = data[i] & 1 * 255
		}
	}
	return data
}

func scale(src *image.NRGBA, w, h int) *image.NRGBA {
	dst := image.NewNRGBA(image.Rect(0, 0, w, h))
	scaler := NewScaler(dst, src.Rect.Dx(), src.Rect.Dy(), true)
	for y := range src.Rect.Dy() {
		scaler.Push(src.Pix[y*src.Stride:][:src.Stride])
	}
	return dst
}

func TestVectorKernelsEqualThePortableOnes(t *testing.T) {
	if !hasVector {
		t.Skip("this processor has no vector kernel")
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		from, to, width := 1+random.IntN(300), 1+random.IntN(120), 1+random.IntN(200)
		f := newFilter(from, to, acrossStep)
		src, got, want := noise(random, 4*(from+f.taps)), make([]byte, 4*to), make([]byte, 4*to)
		across(got, src, &f)
		if acrossPortable(want, src, &f); !bytes.Equal(got, want) {
			t.Fatalf("across, %d to %d:\n got %v\nwant %v", from, to, got, want)
		}

		f = newFilter(from, to, downStep)
		rows, weights := make([][]byte, f.taps), f.at(random.IntN(to))
		for i := range rows {
			rows[i] = noise(random, width)
		}
		got, want = make([]byte, width), make([]byte, width)
		down(got, rows, weights)
		if downPortable(want, rows, weights, 0); !bytes.Equal(got, want) {
			t.Fatalf("down, %d to %d:\n got %v\nwant %v", from, to, got, want)
		}
	}
}

func TestScalingAgreesWithImaging(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	for range 300 {
		src := image.NewGray(image.Rect(0, 0, 1+random.IntN(150), 1+random.IntN(150)))
		for i := range src.Pix {
			src.Pix[i] = byte(80 + random.IntN(96)) // mid-tones: the two clip between passes, in opposite orders
		}
		w, h := 1+random.IntN(100), 1+random.IntN(100)
		want, got := imaging.Resize(src, w, h, imaging.Lanczos), scale(imaging.Clone(src), w, h)
		plane := image.NewGray(got.Rect)
		Plane(plane, src)
		for i, value := range got.Pix {
			if off := int(value) - int(want.Pix[i]); off < -2 || off > 2 {
				t.Fatalf("%v to %dx%d: byte %d is %d, and imaging's %d", src.Rect, w, h, i, value, want.Pix[i])
			}
			if i%4 == 0 && plane.Pix[i/4] != value {
				t.Fatalf("%v to %dx%d: pixel %d is %d as a plane and %d as a channel", src.Rect, w, h, i/4, plane.Pix[i/4], value)
			}
		}
	}
}

func TestAFlatColourStaysExact(t *testing.T) {
	colour := color.NRGBA{255, 1, 137, 255}
	for _, size := range []image.Point{{1, 1}, {7, 3}, {999, 2}, {1500, 40}} {
		if got := scale(imaging.New(20000, 30, colour), size.X, size.Y); !bytes.Equal(got.Pix, imaging.New(size.X, size.Y, colour).Pix) {
			t.Errorf("at %v the colour became %v", size, got.At(0, 0))
		}
	}
}

func TestHiddenColourDoesNotBleed(t *testing.T) {
	src := imaging.Paste(imaging.New(90, 90, color.NRGBA{0, 255, 0, 0}), imaging.New(31, 31, color.NRGBA{255, 0, 0, 255}), image.Pt(30, 30))
	for pix := scale(src, 20, 20).Pix; len(pix) > 0; pix = pix[4:] {
		if pix[3] > 0 && (pix[0] < 250 || pix[1] != 0) {
			t.Fatalf("a visible pixel is %v, not red", pix[:4])
		}
	}
}

func BenchmarkScale4K(b *testing.B) {
	src := imaging.New(3840, 2160, color.White)
	for b.Loop() {
		scale(src, 2000, 1125)
	}
}
