package pngrows

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"iter"
)

// Signature starts every PNG.
const Signature = "\x89PNG\r\n\x1A\n"

// A Chunk is one part of a PNG.
type Chunk struct {
	Kind string
	Body []byte
}

// Chunks calls see with each chunk, up to and including IEND. It stops with an
// error at a wrong checksum or where data is cut short.
func Chunks(data []byte, see func(Chunk)) error {
	for _, framed := range frames(data) {
		if !isIntact(framed) {
			return errChecksum
		}
		end := len(framed) - 4
		chunk := Chunk{string(framed[4:8]), framed[8:end:end]}
		if see(chunk); chunk.Kind == "IEND" {
			return nil
		}
	}
	return io.ErrUnexpectedEOF
}

// Mend returns data without the optional chunks whose checksum is wrong, which
// viewers skip. It returns nil if there are none.
func Mend(data []byte) (mended []byte) {
	kept := 0
	for at, framed := range frames(data) {
		if optional := framed[4]&0x20 != 0; optional && !isIntact(framed) {
			mended, kept = append(mended, data[kept:at]...), at+len(framed)
		}
	}
	if mended == nil {
		return nil
	}
	return append(mended, data[kept:]...)
}

// frames yields each whole chunk, with its length and checksum, and where it starts.
func frames(data []byte) iter.Seq2[int, []byte] {
	const framing = 12
	return func(yield func(int, []byte) bool) {
		for at := len(Signature); bytes.HasPrefix(data, []byte(Signature)) && len(data)-at >= framing; {
			size := framing + int64(binary.BigEndian.Uint32(data[at:]))
			if size > int64(len(data)-at) || !yield(at, data[at:][:size]) {
				return
			}
			at += int(size)
		}
	}
}

func isIntact(framed []byte) bool {
	end := len(framed) - 4
	return crc32.ChecksumIEEE(framed[4:end]) == binary.BigEndian.Uint32(framed[end:])
}

// AppendChunk adds a chunk to file, with its length and checksum.
func AppendChunk(file []byte, chunk Chunk) []byte {
	file = binary.BigEndian.AppendUint32(file, uint32(len(chunk.Body)))
	start := len(file)
	file = append(append(file, chunk.Kind...), chunk.Body...)
	return binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(file[start:]))
}
