package picture

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"image"
	"image/color"
	"slices"
	"strings"
	"testing"

	"github.com/disintegration/imaging"
	"golang.org/x/image/tiff"

	"github.com/staple/staple/encode/internal/libwebp"
	"github.com/staple/staple/internal/sample"
)

func TestFilesAsOtherProgramsWriteThem(t *testing.T) {
	want := quarters(202, 131)
	for _, command := range []string{
		"convert in.png PNG48:out", "convert in.png PNG64:out", "convert in.png PNG8:out", "convert in.png -interlace PNG PNG24:out",
		"convert in.png -interlace JPEG JPEG:out", "convert in.png -colorspace CMYK JPEG:out",
		"convert in.png -sampling-factor 2x1 JPEG:out", "convert in.png -sampling-factor 1x2 JPEG:out", "convert in.png -sampling-factor 4x1 JPEG:out",
		"convert in.png -interlace GIF GIF:out",
		"convert in.png -type TrueColor BMP3:out", "convert in.png -type TrueColorAlpha BMP:out", "convert in.png -type Palette -compress none BMP3:out",
		"convert in.png -type TrueColor -define bmp:subtype=RGB565 BMP:out",
		"convert in.png -type TrueColor -depth 8 -compress LZW TIFF:out", "convert in.png -type TrueColor -depth 16 -define tiff:endian=msb TIFF:out",
		"cwebp in.png -o out", "cwebp -lossless in.png -o out",
		"heif-enc -q 90 in.png -o out",
		"heif-enc -q 90 --matrix_coefficients=1 in.png -o out",
	} {
		t.Run(command, func(t *testing.T) {
			data := produce(t, map[string][]byte{"in.png": asPNG(want)}, "out", strings.Fields(command)...)
			_, got := decode(t, data)
			wantQuarters(t, got, want, 8)
			if err := verify(t, data[:len(data)*2/3]); err == nil || !strings.Contains(err.Error(), "damaged") {
				t.Errorf("cut short, it gives %v", err)
			}
		})
	}
}

func verify(t *testing.T, data []byte) error {
	src, err := Open(data)
	if err != nil {
		return err
	}
	return src.Verify(t.Context())
}

func TestEveryOrientationIsTurnedUpright(t *testing.T) {
	stored := map[int]func(image.Image) *image.NRGBA{
		1: imaging.Clone, 2: imaging.FlipH, 3: imaging.Rotate180, 4: imaging.FlipV,
		5: imaging.Transpose, 6: imaging.Rotate90, 7: imaging.Transverse, 8: imaging.Rotate270,
	}
	small, large := quarters(61, 40), quarters(901, 601) // the large one stays in its planes
	for orientation, store := range stored {
		exif := sample.EXIF(orientation, false)
		for name, c := range map[string]struct {
			data []byte
			want *image.NRGBA
		}{
			"PNG":        {sample.WithChunk(asPNG(store(small)), "eXIf", exif), small},
			"JPEG":       {sample.WithEXIF(asJPEG(store(small)), exif), small},
			"large JPEG": {sample.WithEXIF(asJPEG(store(large)), exif), large},
			"WebP":       {webpWith(t, store(small), "EXIF", exif), small},
		} {
			t.Run(fmt.Sprint(name, orientation), func(t *testing.T) {
				src, got := decode(t, c.data)
				if wantQuarters(t, got, c.want, 8); src.Turned != (orientation > 1) || src.Located {
					t.Errorf("%+v", src.Header)
				}
			})
		}
	}
	t.Run("TIFF", func(t *testing.T) {
		_, got := decode(t, produce(t, map[string][]byte{"in.png": asPNG(imaging.Rotate90(small))}, "out.tif",
			"convert", "in.png", "-type", "TrueColor", "-orient", "RightTop", "out.tif"))
		wantQuarters(t, got, small, 0)
	})
}

func webpWith(t testing.TB, img *image.NRGBA, kind string, body []byte) []byte {
	plain, err := libwebp.Encode(img, 95)
	if err != nil {
		t.Fatal(err)
	}
	chunk := func(kind string, parts ...[]byte) []byte {
		body := slices.Concat(parts...)
		return slices.Concat(binary.LittleEndian.AppendUint32([]byte(kind), uint32(len(body))), body, make([]byte, len(body)%2))
	}
	size := binary.LittleEndian.AppendUint64(nil, uint64(img.Rect.Dx()-1)|uint64(img.Rect.Dy()-1)<<24)
	return chunk("RIFF", []byte("WEBP"), chunk("VP8X", make([]byte, 4), size[:6]), plain[12:], chunk(kind, body))
}

func TestALocationIsFoundWhereverItIsKept(t *testing.T) {
	img, exif, xmp := quarters(16, 16), sample.EXIF(1, true), []byte(`<rdf:Description exif:GPSLatitude="48,51.5N"/>`)
	for name, data := range map[string][]byte{
		"JPEG EXIF":           sample.WithEXIF(asJPEG(img), exif),
		"JPEG XMP":            sample.WithSegment(asJPEG(img), 0xE1, append([]byte("http://ns.adobe.com/xap/1.0/\x00"), xmp...)),
		"PNG EXIF":            sample.WithChunk(asPNG(img), "eXIf", exif),
		"PNG XMP":             sample.WithChunk(asPNG(img), "iTXt", append([]byte("XML:com.adobe.xmp\x00\x00\x00\x00\x00"), xmp...)),
		"PNG compressed XMP":  sample.WithChunk(asPNG(img), "iTXt", append([]byte("XML:com.adobe.xmp\x00\x01\x00\x00\x00"), deflate(xmp)...)),
		"PNG EXIF in hex":     sample.WithChunk(asPNG(img), "zTXt", append([]byte("Raw profile type exif\x00\x00"), deflate(fmt.Appendf(nil, "\nexif\n  80\n%x\n%x\n", exif[:9], exif[9:]))...)),
		"WebP EXIF":           webpWith(t, img, "EXIF", exif),
		"WebP EXIF, prefixed": webpWith(t, img, "EXIF", append([]byte(exifPrefix), exif...)),
		"WebP XMP":            webpWith(t, img, "XMP ", xmp),
	} {
		if src, _ := decode(t, data); !src.Located {
			t.Errorf("%s: not found", name)
		}
	}
}

func TestWideColoursBecomeSRGB(t *testing.T) {
	// sRGB's (255, 0, 0) and (40, 180, 60), as Display P3 numbers them.
	for p3, want := range map[color.NRGBA]color.NRGBA{{234, 51, 35, 255}: {255, 0, 0, 255}, {89, 177, 76, 255}: green, white: white} {
		img, profile := imaging.New(16, 16, p3), displayP3()
		segment := func(n byte, part []byte) []byte { return slices.Concat([]byte("ICC_PROFILE\x00"), []byte{n, 2}, part) }
		for name, data := range map[string][]byte{
			"PNG profile": sample.WithChunk(asPNG(img), "iCCP", append([]byte("P3\x00\x00"), deflate(profile)...)),
			"PNG cICP":    sample.WithChunk(asPNG(img), "cICP", []byte{12, 13, 0, 1}),
			"JPEG":        sample.WithSegment(sample.WithSegment(asJPEG(img), 0xE2, segment(2, profile[99:])), 0xE2, segment(1, profile[:99])),
			"WebP":        webpWith(t, img, "ICCP", profile),
		} {
			t.Run(name, func(t *testing.T) {
				_, got := decode(t, data)
				wantColour(t, got, image.Pt(8, 8), want, 7)
			})
		}
	}
}

func TestABrokenProfileLeavesThePictureAlone(t *testing.T) {
	endless := displayP3()
	copy(endless[128:], words(0xFFFFFFFF))
	for _, profile := range [][]byte{[]byte("nonsense"), displayP3()[:200], endless} {
		_, got := decode(t, sample.WithChunk(asPNG(quarters(8, 8)), "iCCP", append([]byte("P3\x00\x00"), deflate(profile)...)))
		wantQuarters(t, got, quarters(8, 8), 0)
	}
}

func TestHEIC(t *testing.T) {
	want := quarters(256, 128)
	t.Run("of any brand", func(t *testing.T) {
		data := produce(t, map[string][]byte{"in.png": asPNG(want)}, "out", "heif-enc", "-q", "90", "in.png", "-o", "out")
		for _, brand := range []string{"mif1", "heix", "heim", "hevc"} {
			copy(data[8:], brand)
			_, got := decode(t, data)
			wantQuarters(t, got, want, 8)
			for x := range 40 {
				wantColour(t, got, image.Pt(x, 0), red, 8)
			}
		}
	})
	t.Run("from a phone", func(t *testing.T) { // sideways, located and in Display P3
		photo := sample.WithSegment(asJPEG(imaging.Rotate90(want)), 0xE2, append([]byte("ICC_PROFILE\x00\x01\x01"), displayP3()...))
		photo = sample.WithEXIF(photo, sample.EXIF(6, true))
		_, want := decode(t, photo)
		data := produce(t, map[string][]byte{"in.jpg": photo}, "out", "heif-enc", "-q", "90", "in.jpg", "-o", "out")
		variants := [][]byte{data}
		if !bytes.Contains(data, []byte("irot")) { // an older heif-enc leaves the turn to EXIF; a phone gives both
			variants = append(variants, bytes.Replace(data, []byte("pixi\x00"), []byte("irot\x03"), 1))
		}
		for _, data := range variants {
			src, got := decode(t, data)
			if wantQuarters(t, got, want, 10); !src.Located {
				t.Error("the location was not found")
			}
		}
	})
	t.Run("too narrow for the decoder", func(t *testing.T) {
		data := produce(t, map[string][]byte{"in.png": asPNG(quarters(64, 64))}, "out", "heif-enc", "in.png", "-o", "out")
		if _, err := Open(data); !errors.Is(err, ErrUnsupported) {
			t.Fatal(err)
		}
	})
}

// clipboardBMP is two pixels of 32 bits with BI_BITFIELDS, as Windows offers a screenshot.
func clipboardBMP(headerBytes uint32, alphaMask uint32) []byte {
	header := make([]byte, max(headerBytes, 52))
	_, _ = binary.Encode(header, binary.LittleEndian, []uint32{headerBytes, 2, 1, 32<<16 | 1, 3, 8, 0, 0, 0, 0, 0xFF0000, 0xFF00, 0xFF})
	if headerBytes > 52 {
		binary.LittleEndian.PutUint32(header[52:], alphaMask)
	}
	file, _ := binary.Append([]byte("BM"), binary.LittleEndian, []uint32{0, 0, 14 + uint32(len(header))})
	return slices.Concat(file, header, []byte{red.B, red.G, red.R, 0, blue.B, blue.G, blue.R, 0})
}

func TestTheBMPOfWindowsClipboard(t *testing.T) {
	for _, data := range [][]byte{clipboardBMP(40, 0), clipboardBMP(124, 0), clipboardBMP(124, 0xFF000000)} {
		_, got := decode(t, data)
		wantColour(t, got, image.Pt(0, 0), red, 0)
		wantColour(t, got, image.Pt(1, 0), blue, 0)
	}
}

func TestPixelBombsAreRefusedFromTheirHeaders(t *testing.T) {
	png := func(w, h uint32) []byte {
		return slices.Concat(sample.PNG(1, 1)[:8], sample.Chunk("IHDR", append(words(w, h), 8, 6, 0, 0, 0)), sample.PNG(1, 1)[33:])
	}
	jpeg, gif, long, bmp := sample.JPEG(8, 8), sample.GIF(1), sample.GIF(30), clipboardBMP(40, 0)
	copy(jpeg[bytes.Index(jpeg, []byte{0xFF, 0xC0})+5:], "\xFF\x00\xFF\x00")
	copy(gif[6:], "\xFF\xFF\xFF\xFF")
	copy(long[6:], "\x00\x28\x00\x28")
	copy(bmp[18:], "\xFF\xFF\xFF\x7F\x00\x00\x00\x80")
	for i, data := range [][]byte{png(12_248, 12_248), png(100_000_000, 1), png(1, 100_000_000), jpeg, gif, long, bmp} {
		if _, err := Open(data); err == nil || !strings.Contains(err.Error(), "over the limit") {
			t.Errorf("bomb %d: %v", i, err)
		}
	}
	if _, err := Open(png(15_000, 10_000)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
}

func TestFlatteningKeepsWhatIsDrawn(t *testing.T) {
	for ink, ground := range map[color.NRGBA]color.NRGBA{{0, 0, 0, 255}: white, white: {0x30, 0x30, 0x30, 255}} {
		img := image.NewNRGBA(image.Rect(0, 0, 2, 1))
		img.SetNRGBA(0, 0, ink)
		flat := NRGBA(Flatten(img))
		wantColour(t, flat, image.Pt(0, 0), ink, 0)
		wantColour(t, flat, image.Pt(1, 0), ground, 0)
	}
}

func FuzzImage(f *testing.F) {
	img := quarters(8, 6)
	var asTIFF bytes.Buffer
	_ = tiff.Encode(&asTIFF, img, nil)
	box := func(kind string, parts ...[]byte) []byte {
		body := slices.Concat(parts...)
		return slices.Concat(words(uint32(8+len(body))), []byte(kind), body)
	}
	for _, seed := range [][]byte{
		sample.WithChunk(asPNG(img), "eXIf", sample.EXIF(6, true)), sample.WithEXIF(asJPEG(img), sample.EXIF(3, true)),
		webpWith(f, img, "ICCP", displayP3()), layeredGIF(), layeredAPNG(), clipboardBMP(124, 0xFF000000), asTIFF.Bytes(),
		slices.Concat(box("ftyp", []byte("heic"), words(0)), box("meta", words(0), box("pitm", words(0), []byte{0, 1}),
			box("iprp", box("ipco", box("ispe", words(0, 64, 64))), box("ipma", words(0, 1), []byte{0, 1, 1, 1})))),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		src, err := Open(data)
		if err != nil || src.Memory(src.Width, src.Height) > 16<<20 || src.name == "HEIC" { // its decoder is slow, and sandboxed
			return
		}
		w, h := Inside(src.Width, src.Height, 5, 5)
		img, err := src.Render(t.Context(), w, h)
		if proof := src.Verify(t.Context()); (proof == nil) != (err == nil) {
			t.Fatalf("Verify gives %v and Render %v", proof, err)
		}
		if err == nil && img.Bounds() != image.Rect(0, 0, w, h) {
			t.Fatalf("got %v, not %dx%d", img.Bounds(), w, h)
		}
	})
}

func FuzzProfile(f *testing.F) {
	f.Add(displayP3())
	f.Fuzz(func(t *testing.T, profile []byte) {
		if convert := fromProfile(profile, 3); convert != nil {
			pix := []byte{1, 2, 3, 77}
			if convert(pix); pix[3] != 77 {
				t.Fatal("alpha changed")
			}
		}
	})
}
