package libwebp

import (
	"image"
	"image/color"
	"testing"

	"github.com/disintegration/imaging"
)

func TestTheLinkedLibraryIsTheOneThatTheHeadersDescribe(t *testing.T) {
	if got := version(); got != 0x010400 {
		t.Fatalf("libwebp is %06x: copy its headers to include/ and compare shim.h with them", got)
	}
}

func TestColoursSurviveEncoding(t *testing.T) {
	planes := func(c color.NRGBA) image.Image {
		img := image.NewYCbCr(image.Rect(0, 0, 33, 33), image.YCbCrSubsampleRatio420)
		y, cb, cr := color.RGBToYCbCr(c.R, c.G, c.B)
		for i := range img.Y {
			img.Y[i], img.Cb[i%len(img.Cb)], img.Cr[i%len(img.Cr)] = y, cb, cr
		}
		return img
	}
	for _, want := range []color.NRGBA{{200, 100, 50, 128}, {200, 100, 50, 255}, {0, 0, 0, 255}, {255, 255, 255, 255}, {10, 20, 240, 255}} {
		images := []image.Image{imaging.New(33, 33, want)}
		if want.A == 255 {
			images = append(images, planes(want))
		}
		for _, img := range images {
			data, err := Encode(img, 83)
			if err != nil {
				t.Fatal(err)
			}
			back, err := Decode(data, 33, 33)
			if err != nil {
				t.Fatal(err)
			}
			for c, value := range []byte{want.R, want.G, want.B, want.A} {
				if got := back.Pix[back.PixOffset(16, 16)+c]; max(got, value)-min(got, value) > 3 {
					t.Errorf("%T of %v came back as %v", img, want, back.At(16, 16))
				}
			}
		}
	}
}
