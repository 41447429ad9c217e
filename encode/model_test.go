package encode

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/png"
	"reflect"
	"slices"
	"testing"

	"github.com/disintegration/imaging"
	"pgregory.net/rapid"

	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

var allTypes = []string{wire.PNG, wire.JPEG, wire.WebP}

func asPNG(img image.Image) []byte {
	var out bytes.Buffer
	_ = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, img)
	return out.Bytes()
}

func forModel(t testing.TB, data []byte, target Target) []Picture {
	t.Helper()
	pictures, err := ForModel(t.Context(), data, target)
	if err != nil {
		t.Fatal(err)
	}
	return pictures
}

func TestAnImageThatSuitsIsTheModelsCopy(t *testing.T) {
	data := sample.PNG(2000, 14)
	if got := forModel(t, data, Target{Types: allTypes, Side: 2000, Bytes: len(data)}); len(got) != 1 || &got[0].Data[0] != &data[0] || got[0].Width != 2000 {
		t.Error("it was copied")
	}
}

func TestASmallFileOfManyPixelsIsScaledForTheModel(t *testing.T) {
	file := mustFit(t, asPNG(imaging.New(3840, 2160, color.White)))
	if got := forModel(t, file.Data, Target{Types: allTypes}); file.Width != 3840 || len(got) != 1 || got[0].Info != (Info{wire.WebP, 2000, 1125, 0}) {
		t.Errorf("%+v became %+v", file.Info, got[0].Info)
	}
}

func TestTheModelsCopyAlwaysSuitsAndNeverVaries(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, h := rapid.IntRange(1, 200).Draw(t, "w"), rapid.IntRange(1, 900).Draw(t, "h")
		data := rapid.SampledFrom([]func() []byte{
			func() []byte { return sample.Noise(1, w, h) },
			func() []byte { return sample.WithEXIF(sample.JPEG(w, h), sample.EXIF(6, true)) },
			func() []byte { return sample.GIF(1 + w%2) },
		}).Draw(t, "kind")()
		target := Target{
			Types: rapid.SliceOfNDistinct(rapid.SampledFrom(allTypes), 1, 3, rapid.ID).Draw(t, "types"),
			Side:  rapid.IntRange(1, 300).Draw(t, "side"), Bytes: rapid.IntRange(1000, 100_000).Draw(t, "bytes"),
		}
		pictures, err := ForModel(context.Background(), data, target)
		if again, _ := ForModel(context.Background(), data, target); err != nil || len(pictures) == 0 || len(pictures) > maxTiles || !reflect.DeepEqual(pictures, again) {
			t.Fatalf("%d pictures, then %d; %v", len(pictures), len(again), err)
		}
		for _, p := range pictures {
			info, err := Check(context.Background(), p.MediaType, p.Data)
			if err != nil || info != p.Info || !slices.Contains(target.Types, p.MediaType) || len(p.Data) > target.Bytes || max(p.Width, p.Height) > target.Side {
				t.Fatalf("%+v in %d bytes; Check gives %+v, %v", p.Info, len(p.Data), info, err)
			}
		}
	})
}

func TestLinesOnTransparencyAreFlattenedOntoWhite(t *testing.T) {
	drawing := imaging.Paste(image.NewNRGBA(image.Rect(0, 0, 64, 64)), imaging.New(64, 16, color.Black), image.Point{})
	sent := mustFit(t, sample.PadPNG(asPNG(drawing), 2e6)).Data
	for mediaType, ground := range map[string]color.NRGBA{wire.JPEG: {255, 255, 255, 255}, wire.PNG: {255, 255, 255, 255}, wire.WebP: {}} {
		img, err := Decode(t.Context(), forModel(t, sent, Target{Types: []string{mediaType}})[0].Data, 0)
		if err != nil {
			t.Fatal(err)
		}
		if line, got := img.NRGBAAt(30, 8), img.NRGBAAt(30, 50); line.R > 4 || line.A != 255 || got.A != ground.A || got.R < ground.R {
			t.Errorf("%s: %v on %v", mediaType, line, got)
		}
	}
}

func TestTilesOverlapAndCoverThePage(t *testing.T) {
	page := sample.Gradient(120, 1400)
	bottom := 0
	for i, tile := range forModel(t, asPNG(page), Target{Types: []string{wire.PNG}, Side: 320}) {
		img, _ := Decode(t.Context(), tile.Data, 0)
		top := max(0, bottom-320/tileOverlaps)
		if bottom = top + tile.Height; tile.Width != 120 || !bytes.Equal(img.Pix, page.Pix[top*page.Stride:bottom*page.Stride]) {
			t.Fatalf("tile %d is not rows %d to %d", i, top, bottom)
		}
	}
	if bottom != 1400 {
		t.Errorf("the tiles end at %d", bottom)
	}
}

func TestShapesThatFittingMustNotRuin(t *testing.T) {
	for from, want := range map[image.Point]image.Point{{300, 14_000}: {300, 14_000}, {100, 32_766}: {50, 16_383}, {9000, 1}: {2000, 1}, {1, 40_000}: {1, 16_383}} {
		if file := mustFit(t, sample.PadPNG(sample.PNG(from.X, from.Y), 2e6)); file.Width != want.X || file.Height != want.Y {
			t.Errorf("%v became %+v", from, file.Info)
		}
	}
}
