package picture

import (
	"bytes"
	"image"
	"image/color"
	"image/gif"
	"slices"
	"strings"
	"testing"

	"github.com/disintegration/imaging"

	"github.com/staple/staple/encode/internal/pngrows"
	"github.com/staple/staple/internal/sample"
)

// The layered animations are 4x1: red; a green pixel that is then taken back;
// a blue one that is then erased; and a last green one.
var layers = []struct {
	place  image.Rectangle
	colour color.NRGBA
	after  disposal
}{{image.Rect(0, 0, 4, 1), red, 0}, {image.Rect(1, 0, 2, 1), green, restore}, {image.Rect(2, 0, 3, 1), blue, erase}, {image.Rect(3, 0, 4, 1), green, 0}}

func layeredGIF() []byte {
	var g gif.GIF
	for _, layer := range layers {
		g.Image = append(g.Image, image.NewPaletted(layer.place, color.Palette{layer.colour}))
		g.Delay, g.Disposal = append(g.Delay, 1), append(g.Disposal, byte(layer.after)+1)
	}
	var out bytes.Buffer
	_ = gif.EncodeAll(&out, &g)
	return out.Bytes()
}

func layeredAPNG() []byte {
	file := slices.Concat(asPNG(imaging.New(4, 1, red))[:33], sample.Chunk("acTL", words(4, 0)))
	for i, layer := range layers {
		control := words(uint32(max(0, 2*i-1)), uint32(layer.place.Dx()), 1, uint32(layer.place.Min.X), 0, 0)
		file = append(file, sample.Chunk("fcTL", append(control, byte(layer.after), 1))...)
		pixels := pngPixels(imaging.New(layer.place.Dx(), 1, layer.colour))
		if i == 0 {
			file = append(file, sample.Chunk("IDAT", pixels)...)
		} else {
			file = append(file, sample.Chunk("fdAT", append(words(uint32(2*i)), pixels...))...)
		}
	}
	return append(file, sample.Chunk("IEND", nil)...)
}

func pngPixels(img image.Image) (pixels []byte) {
	_ = pngrows.Chunks(asPNG(img), func(chunk pngrows.Chunk) {
		if chunk.Kind == "IDAT" {
			pixels = append(pixels, chunk.Body...)
		}
	})
	return pixels
}

func TestFramesAreComposedAsAViewerShowsThem(t *testing.T) {
	for _, data := range [][]byte{layeredGIF(), layeredAPNG()} {
		src, sheet := decode(t, data)
		for i, row := range [][]color.NRGBA{{red, red, red, red}, {red, green, red, red}, {red, red, blue, red}, {red, red, white, green}} {
			for x, want := range row {
				wantColour(t, sheet, src.layout().corner(i).Add(image.Pt(x, 0)), want, 0)
			}
		}
	}
}

func TestOtherAnimationsAndPagesBecomeSheets(t *testing.T) {
	files := map[string][]byte{"a.png": asPNG(imaging.New(40, 30, red)), "b.png": asPNG(imaging.New(40, 30, blue))}
	for _, command := range []string{"img2webp a.png b.png -o out", "convert a.png b.png -type TrueColor -depth 8 TIFF:out"} {
		t.Run(command, func(t *testing.T) {
			src, sheet := decode(t, produce(t, files, "out", strings.Fields(command)...))
			if src.Frames != 2 {
				t.Fatalf("%d frames", src.Frames)
			}
			wantColour(t, sheet, src.layout().corner(0), red, 0)
			wantColour(t, sheet, src.layout().corner(1), blue, 0)
		})
	}
}

func TestASheetIsLabelledAndEndsWithTheLastFrame(t *testing.T) {
	src, sheet := decode(t, sample.GIF(41))
	all, err := gif.DecodeAll(bytes.NewReader(sample.GIF(41)))
	if err != nil {
		t.Fatal(err)
	}
	last := imaging.Crop(sheet, all.Image[40].Rect.Add(src.layout().corner(SheetFrames-1)))
	if !bytes.Equal(last.Pix, imaging.Clone(all.Image[40]).Pix) {
		t.Error("the last cell is not the last frame")
	}
	for i, want := range map[int]string{0: "frame 1 of 41", 1: "frame 9 of 41", 5: "frame 41 of 41"} {
		label := imaging.Crop(sheet, image.Rect(-gutter, -labelHeight, labelWidth, 0).Add(src.layout().corner(i)))
		read := produce(t, map[string][]byte{"in.png": asPNG(label)}, "out.txt", "tesseract", "in.png", "out", "--psm", "7")
		if !strings.Contains(string(read), want) {
			t.Errorf("label %d reads %q, not %q", i, read, want)
		}
	}
}

func TestASheetStaysWithinItsSide(t *testing.T) {
	for _, frame := range []image.Point{{1, 1}, {1920, 1080}, {1170, 2532}, {5000, 3}, {3, 5000}, {330, 600}} {
		for frames := 2; frames < 9; frames++ {
			l := (&Source{Frames: frames, stored: frame}).layout()
			if size := l.size(); max(size.X, size.Y) > sheetSide || min(l.frame.X, l.frame.Y) < 1 {
				t.Errorf("%d frames of %v: %+v makes %v", frames, frame, l, size)
			}
		}
	}
}
