// Package pngrows decodes the PNGs that screenshots are, 8-bit RGB or RGBA
// without interlacing, a row at a time. One goroutine inflates while the
// caller's undoes the filters and uses the rows.
//
// It proves as much as image/png does: every checksum, and the exact amount of data.
package pngrows

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/klauspost/compress/flate"
)

const (
	batchBytes = 256 << 10 // rows pass between the goroutines in batches that stay in the cache
	batches    = 8
	slack      = 1 // the last pixel of three bytes is read as four
)

var errChecksum = errors.New("a checksum is wrong")

// An Image is a PNG that this package can decode.
type Image struct {
	Width, Height int
	HasAlpha      bool
	parts         [][]byte // of the zlib stream
}

// Open returns nil for a PNG of another kind, or with anything wrong in its
// chunks: those are for image/png to decode or refuse.
func Open(data []byte) *Image {
	var img Image
	usual, previous := true, ""
	err := Chunks(data, func(chunk Chunk) {
		switch {
		case previous == "":
			usual = chunk.Kind == "IHDR" && img.readHeader(chunk.Body)
		case chunk.Kind == "IDAT" && (img.parts == nil || previous == "IDAT"):
			img.parts = append(img.parts, chunk.Body)
		case chunk.Kind == "IEND":
			usual = usual && len(chunk.Body) == 0
		case chunk.Kind == "IHDR", chunk.Kind == "IDAT", chunk.Kind == "PLTE", chunk.Kind == "tRNS":
			usual = false
		}
		previous = chunk.Kind
	})
	if err != nil || !usual || img.parts == nil {
		return nil
	}
	return &img
}

func (img *Image) readHeader(body []byte) bool {
	const rgb, rgba = "\x08\x02\x00\x00\x00", "\x08\x06\x00\x00\x00" // depth, colour type, compression, filter, interlace
	if len(body) != 13 {
		return false
	}
	img.Width, img.Height = int(int32(binary.BigEndian.Uint32(body))), int(int32(binary.BigEndian.Uint32(body[4:])))
	img.HasAlpha = string(body[8:]) == rgba
	return img.Width > 0 && img.Height > 0 && (img.HasAlpha || string(body[8:]) == rgb)
}

func (img *Image) pixelBytes() int {
	if img.HasAlpha {
		return 4
	}
	return 3
}

// Rows calls see with each row from the top, as straight RGBA that is valid
// during the call and must not be changed. With a nil see it only proves the
// image sound. The caller must have bounded Width.
func (img *Image) Rows(ctx context.Context, see func(row []byte)) error {
	stride := 1 + img.Width*img.pixelBytes()
	perBatch := min(max(1, batchBytes/stride), img.Height)
	full, free := make(chan []byte, batches), make(chan []byte, batches)
	for range min(batches, (img.Height+perBatch-1)/perBatch) {
		free <- make([]byte, perBatch*stride, perBatch*stride+slack)
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var stated uint32
	var inflateErr error
	go func() {
		defer close(full)
		stated, inflateErr = img.inflate(ctx, img.Height*stride, free, full)
	}()

	sum := uint32(1)
	row, above := make([]byte, 4*img.Width), make([]byte, 4*img.Width)
	for i := 3; !img.HasAlpha && i < len(above); i += 4 {
		above[i] = 255 // the first row may be copied from it
	}
	for batch := range full {
		sum = adler(sum, batch)
		for at := 0; at < len(batch); at += stride {
			if batch[at] > paeth {
				return errors.New("a row has an unknown filter")
			}
			if see != nil {
				unfilter(batch[at], row, batch[at+1:at+stride+slack], above, img.pixelBytes())
				see(row)
				row, above = above, row
			}
		}
		free <- batch
	}
	if inflateErr == nil && sum != stated {
		return errChecksum
	}
	return inflateErr
}

// inflate sends exactly size bytes in batches, and returns the checksum that follows them.
func (img *Image) inflate(ctx context.Context, size int, free <-chan []byte, full chan<- []byte) (uint32, error) {
	parts := make([]io.Reader, len(img.parts))
	for i, part := range img.parts {
		parts[i] = bytes.NewReader(part)
	}
	packed := bufio.NewReaderSize(io.MultiReader(parts...), 64<<10)

	// The zlib framing is read here to keep its checksum off this goroutine, the slower of the two.
	var frame [4]byte
	if _, err := io.ReadFull(packed, frame[:2]); err != nil {
		return 0, io.ErrUnexpectedEOF
	}
	if frame[0]&0x8F != 8 || frame[1]&0x20 != 0 || binary.BigEndian.Uint16(frame[:])%31 != 0 {
		return 0, errors.New("its compression header is invalid")
	}
	pixels := flate.NewReader(packed)
	for size > 0 {
		select {
		case <-ctx.Done():
			return 0, ctx.Err()
		case batch := <-free:
			batch = batch[:min(len(batch), size)]
			if _, err := io.ReadFull(pixels, batch); err != nil {
				return 0, err
			}
			size -= len(batch)
			full <- batch
		}
	}
	if _, err := io.ReadFull(pixels, frame[:1]); !errors.Is(err, io.EOF) {
		return 0, errors.New("its pixel data does not end with the last row")
	}
	_, err := io.ReadFull(packed, frame[:])
	return binary.BigEndian.Uint32(frame[:]), err
}
