package encode

import (
	"bytes"
	"io"
	"net/http"
	"strings"

	"github.com/staple/staple/encode/internal/picture"
	"github.com/staple/staple/wire"
)

// headBytes is how much of a file its type is read from.
const headBytes = 8192

const (
	binaryType = "application/octet-stream"
	zipType    = "application/zip"
	gzipType   = "application/x-gzip"
	tarType    = "application/x-tar"
)

// sniff tells a file's type from its start, and a zip file's from its entries.
func sniff(r io.ReaderAt, size int64) (string, error) {
	head, err := readFirst(r, min(size, headBytes))
	if err != nil {
		return "", err
	}
	mediaType := sniffHead(head)
	switch {
	case mediaType == zipType:
		mediaType, _ = openZip(r, size)
	case mediaType == wire.PDF && startsAsText(head) && !endsAsPDF(r, size):
		mediaType = wire.Text
	}
	return mediaType, nil
}

func sniffHead(data []byte) string {
	head := data[:min(len(data), headBytes)]
	if mediaType := picture.Sniff(head); mediaType != "" {
		return mediaType
	}
	switch {
	case bytes.HasPrefix(bytes.TrimLeft(head, utf8BOM+" \t\r\n"), []byte("%PDF-")):
		return wire.PDF
	case isTar(head):
		return tarType
	case startsAsText(head):
		return wire.Text
	}
	mediaType, _, _ := strings.Cut(http.DetectContentType(head), ";")
	if picture.Reads(mediaType) { // by a looser signature than the one just tried
		return binaryType
	}
	return mediaType
}

func isTar(head []byte) bool {
	const magicAt = 257
	return len(head) > magicAt && bytes.HasPrefix(head[magicAt:], []byte("ustar")) && bytes.IndexByte(head[:magicAt], 0) >= 0
}

func endsAsPDF(r io.ReaderAt, size int64) bool {
	n := min(size, headBytes)
	tail, err := readFirst(io.NewSectionReader(r, size-n, n), n)
	return err == nil && bytes.Contains(tail, []byte("%%EOF"))
}
