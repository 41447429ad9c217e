package encode

import (
	"slices"
	"testing"

	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

func BenchmarkFit(b *testing.B) {
	for _, c := range []struct {
		name string
		make func() []byte
	}{
		{"4K PNG", func() []byte { return sample.Screenshot(1, 3840, 2160) }},
		{"5K PNG", func() []byte { return sample.Screenshot(1, 5120, 2880) }},
		{"12 MP JPEG", func() []byte {
			img, _ := Decode(b.Context(), sample.Screenshot(1, 4032, 3024), 0)
			photo, _ := encodeJPEG(img, 95)
			return sample.WithEXIF(photo, sample.EXIF(6, true))
		}},
		{"tall page", func() []byte { data, _ := tallPage(); return data }},
		{"GIF of 100 frames", func() []byte { return sample.GIF(100) }},
		{"PDF of 140 pages", func() []byte { return sample.PDF(make([]string, 140)...) }},
	} {
		b.Run(c.name, func(b *testing.B) {
			data := c.make()
			b.ReportAllocs()
			for b.Loop() {
				proved().Purge()
				mustFit(b, data)
			}
		})
	}
}

func BenchmarkFitTen5KScreenshots(b *testing.B) {
	ins := inputs(slices.Repeat([][]byte{sample.Screenshot(1, 5120, 2880)}, 10)...)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := FitAll(b.Context(), ins); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkSendFitted is what is left to do at Enter for a screenshot that was pasted before.
func BenchmarkSendFitted(b *testing.B) {
	file := mustFit(b, sample.Screenshot(1, 3840, 2160))
	for b.Loop() {
		if _, err := Check(b.Context(), wire.WebP, file.Data); err != nil {
			b.Fatal(err)
		}
		forModel(b, file.Data, Target{Types: allTypes})
	}
}
