package picture

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/disintegration/imaging"
)

var red, green, blue, white = color.NRGBA{200, 40, 40, 255}, color.NRGBA{40, 180, 60, 255}, color.NRGBA{50, 60, 200, 255}, color.NRGBA{255, 255, 255, 255}

// quarters tells every turn and mirror of itself apart.
func quarters(w, h int) *image.NRGBA {
	img := imaging.New(w, h, white)
	for i, c := range []color.NRGBA{red, green, blue} {
		img = imaging.Paste(img, imaging.New(w/2, h/2, c), image.Pt(i%2*(w-w/2), i/2*(h-h/2)))
	}
	return img
}

func asPNG(img image.Image) []byte {
	var out bytes.Buffer
	_ = png.Encode(&out, img)
	return out.Bytes()
}

func asJPEG(img image.Image) []byte {
	var out bytes.Buffer
	_ = jpeg.Encode(&out, img, &jpeg.Options{Quality: 95})
	return out.Bytes()
}

func deflate(data []byte) []byte {
	var out bytes.Buffer
	w := zlib.NewWriter(&out)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func words(values ...uint32) (data []byte) {
	for _, value := range values {
		data = binary.BigEndian.AppendUint32(data, value)
	}
	return data
}

// displayP3 is an ICC profile of P3's primaries, adapted to D50, with sRGB's curve.
func displayP3() []byte {
	fixed := func(head string, values ...float64) []byte {
		data := []byte(head)
		for _, value := range values {
			data = append(data, words(uint32(int32(value*65536)))...)
		}
		return data
	}
	const xyz = "XYZ \x00\x00\x00\x00"
	curve := fixed("para\x00\x00\x00\x00\x00\x03\x00\x00", 2.4, 1/1.055, 0.055/1.055, 1/12.92, 0.04045)
	names := []string{"wtpt", "rXYZ", "gXYZ", "bXYZ", "rTRC", "gTRC", "bTRC"}
	table, body := words(uint32(len(names))), []byte{}
	for i, tag := range [][]byte{
		fixed(xyz, 0.9642, 1, 0.8249), fixed(xyz, 0.51512, 0.2412, -0.00105), fixed(xyz, 0.29198, 0.69225, 0.04189),
		fixed(xyz, 0.1571, 0.06657, 0.78407), curve, curve, curve,
	} {
		table = slices.Concat(table, []byte(names[i]), words(uint32(132+12*len(names)+len(body)), uint32(len(tag))))
		body = append(body, tag...)
	}
	header := make([]byte, 128)
	copy(header, words(uint32(128+len(table)+len(body))))
	copy(header[8:], "\x04\x00\x00\x00mntrRGB XYZ \x07\xE0\x00\x01\x00\x01\x00\x00\x00\x00\x00\x00acsp")
	copy(header[68:], fixed("", 0.9642, 1, 0.8249))
	return slices.Concat(header, table, body)
}

// produce runs another program among these files, and returns the file out that it writes.
func produce(t *testing.T, files map[string][]byte, out string, command ...string) []byte {
	t.Helper()
	if _, err := exec.LookPath(command[0]); err != nil {
		t.Skipf("%s is not installed", command[0])
	}
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = t.TempDir()
	for name, data := range files {
		if err := os.WriteFile(filepath.Join(cmd.Dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", command, err, output)
	}
	data, err := os.ReadFile(filepath.Join(cmd.Dir, out))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func decode(t *testing.T, data []byte) (*Source, *image.NRGBA) {
	t.Helper()
	src, err := Open(data)
	if err != nil {
		t.Fatal(err)
	}
	img, err := src.Render(t.Context(), src.Width, src.Height)
	if err != nil {
		t.Fatal(err)
	}
	return src, NRGBA(img)
}

func wantColour(t *testing.T, img *image.NRGBA, at image.Point, want color.NRGBA, tolerance byte) {
	t.Helper()
	for c, value := range []byte{want.R, want.G, want.B, want.A} {
		if got := img.Pix[img.PixOffset(at.X, at.Y)+c]; max(got, value)-min(got, value) > tolerance {
			t.Errorf("at %v the colour is %v, not %v", at, img.At(at.X, at.Y), want)
			return
		}
	}
}

// wantQuarters compares the sizes, and the middle of each quarter.
func wantQuarters(t *testing.T, got, want *image.NRGBA, tolerance byte) {
	t.Helper()
	if got.Rect != want.Rect {
		t.Fatalf("the size is %v, not %v", got.Rect, want.Rect)
	}
	for i := range 4 {
		at := image.Pt((1+i%2*2)*want.Rect.Dx()/4, (1+i/2*2)*want.Rect.Dy()/4)
		wantColour(t, got, at, want.NRGBAAt(at.X, at.Y), tolerance)
	}
}
