package picture

import (
	"image"
	"image/color"
	"slices"
	"sync"

	"github.com/disintegration/imaging"

	"github.com/staple/staple/encode/internal/resample"
)

// minSubsampled is the size from which a photograph keeps half-size colour
// planes, as WebP will. In a thumbnail the loss would show.
const minSubsampled = 500_000

// Inside returns the size of a w by h image shrunk to fit a box. No side is ever 0.
func Inside(w, h, boxW, boxH int) (int, int) {
	switch {
	case w <= boxW && h <= boxH:
		return w, h
	case w*boxH >= h*boxW:
		return boxW, max(1, (h*boxW+w/2)/w)
	}
	return max(1, (w*boxH+h/2)/h), boxH
}

// Resize scales a decoded image. Planes stay planes and inks stay inks; all else becomes NRGBA.
func Resize(img image.Image, w, h int) image.Image {
	switch img := img.(type) {
	case *image.YCbCr:
		return scalePlanes(img, w, h)
	case *image.CMYK:
		inks := image.NewNRGBA(image.Rect(0, 0, w, h))
		push(resample.NewScaler(inks, img.Rect.Dx(), img.Rect.Dy(), false), (*image.NRGBA)(img))
		return (*image.CMYK)(inks)
	case *image.NRGBA:
		if img.Rect == image.Rect(0, 0, w, h) {
			return img
		}
	}
	return scale(img, w, h)
}

// scale always makes a new image.
func scale(img image.Image, w, h int) *image.NRGBA {
	dst, bounds := image.NewNRGBA(image.Rect(0, 0, w, h)), img.Bounds()
	scaler := resample.NewScaler(dst, bounds.Dx(), bounds.Dy(), true)
	const band = 64 // rows converted at a time, so that there is no second copy of the whole
	for y := bounds.Min.Y; y < bounds.Max.Y; y += band {
		push(scaler, NRGBA(img.(subImager).SubImage(image.Rect(bounds.Min.X, y, bounds.Max.X, y+band))))
	}
	return dst
}

type subImager interface {
	SubImage(image.Rectangle) image.Image
}

func push(scaler *resample.Scaler, img *image.NRGBA) {
	for y := range img.Rect.Dy() {
		scaler.Push(img.Pix[y*img.Stride:][:4*img.Rect.Dx()])
	}
}

func scalePlanes(img *image.YCbCr, w, h int) *image.YCbCr {
	ratio := image.YCbCrSubsampleRatio420
	if w*h < minSubsampled {
		ratio = image.YCbCrSubsampleRatio444
	}
	dst := image.NewYCbCr(image.Rect(0, 0, w, h), ratio)
	eachPlane(dst, img, resample.Plane)
	return dst
}

// eachPlane calls do on the three pairs of planes at once.
func eachPlane(dst, src *image.YCbCr, do func(dst, src *image.Gray)) {
	var group sync.WaitGroup
	to := planes(dst)
	for i, from := range planes(src) {
		group.Go(func() { do(to[i], from) })
	}
	group.Wait()
}

func planes(img *image.YCbCr) [3]*image.Gray {
	last := img.Rect.Max.Sub(image.Pt(1, 1))
	chroma := image.Rect(0, 0, img.COffset(last.X, 0)+1, img.COffset(0, last.Y)/img.CStride+1)
	return [3]*image.Gray{
		{Pix: img.Y, Stride: img.YStride, Rect: img.Rect},
		{Pix: img.Cb, Stride: img.CStride, Rect: chroma},
		{Pix: img.Cr, Stride: img.CStride, Rect: chroma},
	}
}

// NRGBA returns img itself if it is one, and else a copy whose corner is 0,0.
func NRGBA(img image.Image) *image.NRGBA {
	switch img := img.(type) {
	case *image.NRGBA:
		return img
	case *image.Paletted: // an index past the palette would panic in one of imaging's goroutines
		padded := *img
		padded.Palette = slices.Concat(img.Palette, slices.Repeat(color.Palette{color.Black}, 256))[:256]
		return imaging.Clone(&padded)
	}
	return imaging.Clone(img)
}

// Flatten returns img without transparency: on white, or on dark grey when all
// that shows is so pale that white would hide it.
func Flatten(img image.Image) image.Image {
	src, ok := img.(*image.NRGBA)
	if !ok {
		return img
	}
	opaque := (*image.RGBA)(src) // the same bytes, and the type that the standard encoders are quick with
	if resample.Opaque(src.Pix) {
		return opaque
	}
	ground := 255
	if isPale(src.Pix) {
		ground = 0x30
	}
	flat := image.NewRGBA(src.Rect)
	for i := 0; i < len(src.Pix); i += 4 {
		alpha := int(src.Pix[i+3])
		for c := range 3 {
			flat.Pix[i+c] = byte((int(src.Pix[i+c])*alpha + ground*(255-alpha) + 127) / 255)
		}
		flat.Pix[i+3] = 255
	}
	return flat
}

func isPale(pix []byte) (shows bool) {
	for ; len(pix) >= 4; pix = pix[4:] {
		if pix[3] >= 0x20 {
			if min(pix[0], pix[1], pix[2]) < 0xE0 {
				return false
			}
			shows = true
		}
	}
	return shows
}
