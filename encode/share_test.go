package encode

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

func inputs(files ...[]byte) (ins []Input) {
	for i, data := range files {
		ins = append(ins, Input{Name: string(rune('a' + i)), Data: data})
	}
	return ins
}

func pngOf(size int) []byte { return sample.PadPNG(sample.PNG(20, 20), size) }

func pdfOf(size int) []byte { return sample.PadPDF(sample.PDF("a"), size) }

func TestTenImagesOfNoiseFit(t *testing.T) {
	files, err := FitAll(t.Context(), inputs(slices.Repeat([][]byte{sample.Noise(1, 1300, 900)}, 10)...))
	if err != nil {
		t.Fatal(err)
	}
	accept(t, files...)
	for _, file := range files {
		if file.Route != wire.Native || file.Bytes < minImageShare*2/3 {
			t.Errorf("%s in %d bytes", file.Route, file.Bytes)
		}
	}
}

func TestWhatGivesWayWhenTheTotalOverflows(t *testing.T) {
	for name, c := range map[string]struct {
		files [][]byte
		want  string
	}{
		"exactly the total":         {[][]byte{pngOf(1_500_000), pngOf(1_400_000), letters(100_000)}, "same same same"},
		"a byte over":               {[][]byte{pngOf(1_500_000), pngOf(1_400_001), letters(100_000)}, "refitted same same"},
		"the later document":        {[][]byte{pdfOf(2_000_000), pdfOf(1_000_001), letters(9)}, "same staged same"},
		"room for an image":         {[][]byte{pdfOf(2_700_000), pngOf(900_000)}, "same refitted"},
		"too little for an image":   {[][]byte{pdfOf(2_700_001), pngOf(900_000)}, "staged same"},
		"an icon needs only itself": {[][]byte{pdfOf(2_999_000), pngOf(1000)}, "same same"},
		"staged files are free":     {[][]byte{letters(5e6), pdfOf(3_000_000)}, "staged same"},
	} {
		t.Run(name, func(t *testing.T) {
			files, err := FitAll(t.Context(), inputs(c.files...))
			if err != nil {
				t.Fatal(err)
			}
			accept(t, files...)
			var got []string
			for i, file := range files {
				switch {
				case file.Route == wire.Staged:
					got = append(got, "staged")
				case bytes.Equal(file.Data, c.files[i]):
					got = append(got, "same")
				default:
					got = append(got, "refitted")
				}
			}
			if strings.Join(got, " ") != c.want {
				t.Errorf("got %v", got)
			}
		})
	}
}

func TestAnySharedFilesAreAccepted(t *testing.T) {
	var pool []File
	for _, data := range [][]byte{
		pngOf(1_500_000), pngOf(700_000), pngOf(300_001), sample.Noise(2, 340, 340), sample.GIF(2),
		pdfOf(3_000_000), pdfOf(1_400_000), pdfOf(250_000), letters(100_000), letters(1), letters(4e6),
	} {
		pool = append(pool, mustFit(t, data))
	}
	rapid.Check(t, func(t *rapid.T) {
		var files []File
		for _, i := range rapid.SliceOfN(rapid.IntRange(0, len(pool)-1), 0, wire.MaxFiles).Draw(t, "files") {
			files = append(files, pool[i])
		}
		before := slices.Clone(files)
		shared, err := Share(context.Background(), files)
		if err != nil {
			t.Fatal(err)
		}
		accept(t, shared...)
		for i, was := range before {
			if files[i].Bytes != was.Bytes || files[i].Route != was.Route || wire.IsImage(was.MediaType) && shared[i].Route != wire.Native {
				t.Fatalf("file %d was changed in place, or is a staged image", i)
			}
		}
	})
}

func TestFitAllNamesEveryRefusal(t *testing.T) {
	_, err := FitAll(t.Context(), inputs([]byte{}, letters(1), sample.PNG(9, 9)[:40]))
	if err == nil || !strings.HasPrefix(err.Error(), "a: the file is empty\nc: the PNG image is damaged") {
		t.Error(err)
	}
	_, err = FitAll(t.Context(), inputs(slices.Repeat([][]byte{letters(1)}, 11)...))
	if err == nil || !strings.Contains(err.Error(), "11 files is over the limit of 10") {
		t.Error(err)
	}
}
