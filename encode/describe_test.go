package encode

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

func tarball(names ...string) []byte {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, name := range names {
		_ = w.WriteHeader(&tar.Header{Name: name})
	}
	_ = w.Close()
	return out.Bytes()
}

func zipped(names ...string) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range names {
		_, _ = w.Create(name)
	}
	_ = w.Close()
	return out.Bytes()
}

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func TestDescribe(t *testing.T) {
	log := bytes.Repeat([]byte("ok\r\n"), 812_004)
	for _, c := range []struct {
		data               []byte
		mediaType, summary string
	}{
		{log, wire.Text, "812,004 lines"},
		{[]byte("no final newline"), wire.Text, "1 line"},
		{[]byte("caf\xE9 au lait\nth\xE9\n"), wire.Text, "2 lines"},
		{asUTF16(binary.LittleEndian, "a\n\u0A15\u0100\n"), wire.Text, "2 lines, UTF-16"},
		{sample.PDF(make([]string, 140)...), wire.PDF, "140 pages"},
		{sample.PadPDF(sample.PDF("a", "b"), 9e6), wire.PDF, "2 pages"},
		{append(packedPDF(0), make([]byte, 4e6)...), wire.PDF, "3 pages"},
		{sample.EncryptedPDF(), wire.PDF, "encrypted"},
		{sample.Workbook("Q1", "R&D", "Totals"), workbookType, "3 sheets: Q1, R&D, Totals"},
		{zipped("ppt/presentation.xml", "ppt/slides/slide1.xml", "ppt/slides/_rels/slide1.xml.rels"), slidesType, "1 slide"},
		{sample.PadPNG(sample.PNG(192, 108), 6e6), wire.PNG, "192x108"},
		{sample.GIF(3), "image/gif", "3 frames"},
		{zipped("src/", "src/a\n\x1b[2J.go", "b"), zipType, "2 files: src/a .go, b"},
		{tarball(strings.Fields("a b c d e f g h i j")...), tarType, "10 files: a, b, c, d, e, f, g, h, …"},
		{gzipped(tarball("a")), gzipType, "1 file: a"},
		{gzipped(log), gzipType, "812,004 lines"},
		{gzipped(log)[:2000], gzipType, ""},
		{[]byte{0, 1, 2}, binaryType, ""},
	} {
		if mediaType, summary := Describe(t.Context(), bytes.NewReader(c.data), int64(len(c.data))); mediaType != c.mediaType || summary != c.summary {
			t.Errorf("got %s %q, want %s %q", mediaType, summary, c.mediaType, c.summary)
		}
	}
}
