// Package sample makes files for tests and benchmarks. The same arguments
// always give the same bytes.
package sample

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"image"
	"image/color"
	"image/color/palette"
	"image/draw"
	"image/gif"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"slices"

	"golang.org/x/image/font"
	"golang.org/x/image/font/basicfont"
	"golang.org/x/image/math/fixed"
)

// Screenshot is a PNG of a window of text on a grainy wallpaper: about 5 MB
// at 3840x2160.
func Screenshot(seed, w, h int) []byte {
	random := rand.New(rand.NewPCG(uint64(seed), 1))
	img := Gradient(w, h)
	for i := 0; i < len(img.Pix); i += 4 {
		grain := random.Uint32()
		for c := range 3 {
			img.Pix[i+c] = img.Pix[i+c]/2 + 40 + byte(grain>>(8*c))%6
		}
	}
	window := image.Rect(w/10, h/16, w*9/10, h*14/16)
	draw.Draw(img, window, image.White, image.Point{}, draw.Src)
	for y := window.Min.Y + 20; y < window.Max.Y; y += 36 {
		write(img, window.Min.X+10, y, fmt.Sprintf("order %d: total %d.%02d", random.IntN(1e6), random.IntN(1000), random.IntN(100)))
	}
	return encodePNG(img)
}

// Noise is a PNG of random opaque pixels, which no encoder can make small.
func Noise(seed, w, h int) []byte {
	random := rand.New(rand.NewPCG(uint64(seed), 2))
	img := image.NewNRGBA(image.Rect(0, 0, w, h))
	for i := 0; i < len(img.Pix); i += 4 {
		binary.LittleEndian.PutUint32(img.Pix[i:], random.Uint32()|0xFF000000)
	}
	return encodePNG(img)
}

// Gradient is an opaque image that grows red to the right and green downwards.
func Gradient(w, h int) *image.NRGBA {
	img := image.NewNRGBA(image.Rect(0, 0, w, h))
	for y := range h {
		for x := range w {
			img.SetNRGBA(x, y, color.NRGBA{R: byte(x * 255 / w), G: byte(y * 255 / h), B: 128, A: 255})
		}
	}
	return img
}

// PNG is a Gradient as a PNG.
func PNG(w, h int) []byte { return encodePNG(Gradient(w, h)) }

// JPEG is a Gradient as a JPEG.
func JPEG(w, h int) []byte {
	var out bytes.Buffer
	must(jpeg.Encode(&out, Gradient(w, h), &jpeg.Options{Quality: 90}))
	return out.Bytes()
}

// GIF is a 320x200 recording whose frames read "step 1", "step 2" and so on.
func GIF(frames int) []byte {
	var recording gif.GIF
	for i := range frames {
		frame := image.NewPaletted(image.Rect(0, 0, 320, 200), color.Palette{color.White, color.Black, palette.WebSafe[(i*37+5)%216]})
		for p := len(frame.Pix) / 2; p < len(frame.Pix); p++ {
			frame.Pix[p] = 2
		}
		write(frame, 20, 50, fmt.Sprint("step ", i+1))
		recording.Image = append(recording.Image, frame)
		recording.Delay = append(recording.Delay, 10)
	}
	var out bytes.Buffer
	must(gif.EncodeAll(&out, &recording))
	return out.Bytes()
}

// PadPNG grows a PNG to exactly size bytes, at least 12 more than it has, and keeps it sound.
func PadPNG(data []byte, size int) []byte {
	return WithChunk(data, "paDd", make([]byte, size-len(data)-12))
}

// WithChunk adds a chunk to a PNG, straight after its header.
func WithChunk(data []byte, kind string, body []byte) []byte {
	const headerEnd = 33
	return slices.Concat(data[:headerEnd], Chunk(kind, body), data[headerEnd:])
}

// Chunk is one chunk of a PNG, with its length and checksum.
func Chunk(kind string, body []byte) []byte {
	chunk := slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(body))), []byte(kind), body)
	return binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE(chunk[4:]))
}

func write(img draw.Image, x, y int, text string) {
	(&font.Drawer{Dst: img, Src: image.Black, Face: basicfont.Face7x13, Dot: fixed.P(x, y)}).DrawString(text)
}

func encodePNG(img image.Image) []byte {
	var out bytes.Buffer
	must((&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, img))
	return out.Bytes()
}

// must is for writes to memory, which fail only when the arguments are wrong.
func must(err error) {
	if err != nil {
		panic(err)
	}
}
