package encode

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/chai2010/webp"
	"github.com/disintegration/imaging"
	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/math/fixed"

	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

// The plain way is imaging's Lanczos, and then libwebp at its default method and quality 82.
func TestTheFastPathLooksAsGoodAsThePlainOne(t *testing.T) {
	shot := sample.Screenshot(1, 2560, 1440)
	original, _ := imaging.Decode(bytes.NewReader(shot))
	photo, _ := encodeJPEG(original, 92)
	for name, data := range map[string][]byte{"PNG": shot, "JPEG": sample.WithEXIF(photo, sample.EXIF(6, false))} {
		original, err := imaging.Decode(bytes.NewReader(data), imaging.AutoOrientation(true))
		if err != nil {
			t.Fatal(err)
		}
		want := imaging.Fit(original, maxSide, maxSide, imaging.Lanczos)
		plainData, _ := webp.EncodeRGB((*image.RGBA)(want), 82)
		plain, _ := Decode(t.Context(), plainData, 0)
		fast, _ := Decode(t.Context(), mustFit(t, data).Data, 0)
		if fast.Rect != want.Rect {
			t.Fatalf("%s: %v, not %v", name, fast.Rect, want.Rect)
		}
		if got, bar := sample.SSIM(fast, want), sample.SSIM(plain, want)-0.001; got < bar {
			t.Errorf("%s: SSIM is %.4f, under %.4f", name, got, bar)
		}
	}
}

// tallPage is a 1440x12000 PNG of 16 px text. Half its words are random numbers, so that no tile can stand in for another.
func tallPage() (data []byte, lines [][]string) {
	page, random := imaging.New(1440, 12_000, color.White), rand.New(rand.NewPCG(1, 1))
	typeface, _ := opentype.Parse(goregular.TTF)
	face, _ := opentype.NewFace(typeface, &opentype.FaceOptions{Size: 16, DPI: 72})
	vocabulary := strings.Fields("request window cursor stream buffer commit handler timeout record server client parser token queue value")
	for y := 40; y < 12_000; y += 110 {
		var words []string
		for range 4 {
			words = append(words, vocabulary[random.IntN(len(vocabulary))], fmt.Sprint(10_000+random.IntN(90_000)))
		}
		(&font.Drawer{Dst: page, Src: image.Black, Face: face, Dot: fixed.P(60, y)}).DrawString(strings.Join(words, " "))
		lines = append(lines, words)
	}
	return sample.PadPNG(asPNG(page), 6e6), lines
}

func TestATallPageCanBeReadFromWhatTheModelIsSent(t *testing.T) {
	if _, err := exec.LookPath("tesseract"); err != nil {
		t.Skip("tesseract is not installed")
	}
	data, lines := tallPage()
	read := map[string]int{}
	for _, tile := range forModel(t, mustFit(t, data).Data, Target{Types: []string{wire.WebP}}) {
		img, _ := Decode(t.Context(), tile.Data, 0)
		ocr := exec.CommandContext(t.Context(), "tesseract", "-", "-", "--psm", "6")
		ocr.Stdin, ocr.Env = bytes.NewReader(asPNG(img)), append(os.Environ(), "OMP_THREAD_LIMIT=1")
		text, err := ocr.Output()
		if err != nil {
			t.Fatal(err)
		}
		for word := range strings.FieldsSeq(string(text)) {
			read[word]++
		}
	}
	found, all := 0, 0
	for _, line := range lines {
		for _, word := range line {
			if all++; read[word] > 0 {
				read[word]--
				found++
			}
		}
	}
	if t.Logf("%d of %d words", found, all); found*100 < all*95 {
		t.Error("under 95% were read")
	}
}
