package crop

import (
	"image"
	"image/color"
	"testing"

	"github.com/staple/staple/internal/sample"
)

func TestCellsTogetherCoverEveryPixelAndNoneBeyond(t *testing.T) {
	for _, frame := range []image.Rectangle{image.Rect(7, 9, 3847, 2169), image.Rect(0, 0, 3, 1)} {
		grid, reached := image.Pt(97, 23), frame.Min.X
		for x := range grid.X {
			area := pixels(image.Rect(x, 0, x+1, grid.Y), grid, frame)
			if area.Empty() || !area.In(frame) || area.Min.X > reached || area.Dy() != frame.Dy() {
				t.Fatalf("column %d of %v is %v", x, frame, area)
			}
			reached = area.Max.X
		}
		if reached != frame.Max.X {
			t.Errorf("%v is covered up to %d", frame, reached)
		}
	}
}

func TestBlackBoxStaysWhereItWasThroughLaterCrops(t *testing.T) {
	original := sample.Gradient(100, 100)
	out := edits{{image.Rect(20, 20, 40, 40), true}, {image.Rect(10, 10, 90, 90), false}, {image.Rect(30, 30, 60, 50), false}}.apply(original)
	if out.Rect.Size() != image.Pt(30, 20) || out.NRGBAAt(9, 9) != (color.NRGBA{A: 255}) || out.NRGBAAt(10, 9) != original.NRGBAAt(40, 39) {
		t.Errorf("%v, %v, %v", out.Rect, out.At(9, 9), out.At(10, 9))
	}
}
