package pngrows

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"errors"
	"hash/adler32"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/disintegration/imaging"

	"github.com/staple/staple/internal/sample"
)

func deflate(data []byte) []byte {
	var out bytes.Buffer
	w, _ := zlib.NewWriterLevel(&out, zlib.BestSpeed)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

// wrap makes a PNG with right checksums around any stream.
func wrap(w, h int, alpha bool, stream []byte) []byte {
	header := append(binary.BigEndian.AppendUint64(nil, uint64(w)<<32|uint64(h)), 8, 2, 0, 0, 0)
	if alpha {
		header[9] = 6
	}
	half := len(stream) / 2
	return slices.Concat([]byte(Signature), sample.Chunk("IHDR", header),
		sample.Chunk("IDAT", stream[:half]), sample.Chunk("IDAT", stream[half:]), sample.Chunk("IEND", nil))
}

// agree holds this package to image/png: the same pixels, or an error from both.
func agree(t *testing.T, data []byte) (decoded bool) {
	t.Helper()
	img := Open(data)
	if img == nil || img.Width > 1<<12 || img.Height > 1<<12 {
		return false
	}
	var got []byte
	err := img.Rows(t.Context(), func(row []byte) { got = append(got, row...) })
	if proof := img.Rows(t.Context(), nil); (proof == nil) != (err == nil) {
		t.Fatalf("proving gives %v and decoding %v", proof, err)
	}
	want, wantErr := png.Decode(bytes.NewReader(data))
	if err == nil && wantErr != nil && strings.Contains(wantErr.Error(), "too much pixel data") {
		return false // image/png minds bytes after the stream's end only when they miss its buffer
	}
	if (err == nil) != (wantErr == nil) {
		t.Fatalf("got %v; image/png gives %v", err, wantErr)
	}
	if err == nil && !bytes.Equal(got, imaging.Clone(want).Pix) {
		t.Fatal("the pixels differ from image/png's")
	}
	return err == nil
}

func TestEveryFilterAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 400 {
		w, h, size, sparse := 1+random.IntN(150), 1+random.IntN(12), 3+i%2, 1+random.IntN(3)*200
		if i < 4 {
			w, h = 700, 900 // more batches than there are buffers
		}
		rows := make([]byte, h*(1+w*size))
		for at := range rows {
			if at%(1+w*size) == 0 {
				rows[at] = byte(min(random.IntN(7), paeth))
			} else if random.IntN(sparse) == 0 {
				rows[at] = byte(random.Uint32())
			}
		}
		if !agree(t, wrap(w, h, size == 4, deflate(rows))) {
			t.Fatalf("a sound %dx%d image was not decoded", w, h)
		}
	}
}

func TestPaethKernelEqualsThePortableOne(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	src, above, got, want := make([]byte, 256), make([]byte, 256), make([]byte, 256), make([]byte, 256)
	for i := range 5000 {
		for j := range src {
			src[j], above[j] = byte(random.Uint32())>>(i%8), byte(random.Uint32())>>(i%7)
		}
		left, corner, size, fill := random.Uint32(), random.Uint32(), 3+i%2, uint32(1-i%2)*0xFF000000
		paethKernel(got, src, above, size, left, corner, fill)
		if paethPortable(want, src, above, size, left, corner, fill); !bytes.Equal(got, want) {
			t.Fatalf("got %v\nwant %v", got, want)
		}
	}
}

func TestAdlerAgreesWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	data := bytes.Repeat([]byte{255}, 3<<20)
	for i := range 5000 {
		data[i] = byte(random.Uint32())
	}
	for _, n := range []int{0, 1, 63, 64, 65, 4999, len(data)} {
		if got, want := adler(adler(1, data[:n/3]), data[n/3:n]), adler32.Checksum(data[:n]); got != want {
			t.Errorf("%d bytes: got %08x, want %08x", n, got, want)
		}
	}
}

func TestDamageIsFound(t *testing.T) {
	rows := make([]byte, 2*(1+3*3))
	sound := deflate(rows)
	for name, stream := range map[string][]byte{
		"a row short":    deflate(rows[:10]),
		"a byte over":    deflate(append(rows, 0)),
		"unknown filter": deflate(append([]byte{5}, rows[1:]...)),
		"wrong checksum": append(slices.Clone(sound[:len(sound)-1]), 9),
		"no checksum":    sound[:len(sound)-4],
		"wrong header":   append([]byte{0x79}, sound[1:]...),
	} {
		if data := wrap(3, 2, false, stream); Open(data) == nil || agree(t, data) {
			t.Errorf("%s was not found while decoding", name)
		}
	}
}

func TestDecodingStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	img := Open(wrap(4000, 4000, false, deflate(make([]byte, 4000*12001))))
	if err := img.Rows(ctx, func([]byte) { cancel() }); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

// FuzzRows reads its input as filtered rows, as their compressed stream, and as a whole file.
func FuzzRows(f *testing.F) {
	f.Add([]byte("\x04abcdef\x03ghijkl\x01mnopqr"), uint8(1), false)
	f.Add(deflate([]byte("\x02abcd")), uint8(0), true)
	f.Add(sample.PNG(5, 4), uint8(0), false)
	f.Fuzz(func(t *testing.T, data []byte, width uint8, alpha bool) {
		w := int(width) + 1
		stride := 1 + 3*w
		if alpha {
			stride += w
		}
		h := len(data) / stride
		agree(t, wrap(w, h, alpha, deflate(data[:h*stride])))
		agree(t, wrap(w, 1, alpha, data))
		agree(t, data)
	})
}
