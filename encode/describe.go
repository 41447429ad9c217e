package encode

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/staple/staple/encode/internal/pdf"
	"github.com/staple/staple/encode/internal/picture"
	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/wire"
)

// Describe gives a file's type and one useful line about it, such as
// "812,004 lines", "140 pages" or "3 sheets: Q1, Q2, Totals". The line is empty
// when there is nothing to say. It streams, so a large file takes little memory.
func Describe(ctx context.Context, r io.ReaderAt, size int64) (mediaType, summary string) {
	mediaType, err := sniff(r, size)
	if err != nil {
		return binaryType, ""
	}
	whole := io.NewSectionReader(cancellable{ctx, r}, 0, size)
	switch {
	case picture.Reads(mediaType):
		summary = describeImage(whole)
	case mediaType == wire.PDF:
		summary = describePDF(ctx, whole)
	case strings.HasPrefix(mediaType, "text/"):
		summary = describeText(whole)
	case mediaType == tarType:
		summary = describeTar(whole)
	case mediaType == gzipType:
		summary = describeGzip(whole)
	case mediaType == zipType || strings.HasPrefix(mediaType, officeType):
		summary = describeZip(whole)
	}
	return mediaType, plain.Line(summary)
}

type cancellable struct {
	ctx context.Context
	r   io.ReaderAt
}

func (c cancellable) ReadAt(p []byte, offset int64) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.ReadAt(p, offset)
}

// maxDescribed is the most of a file that Describe holds in memory.
const maxDescribed = 4 << 20

func describeImage(file *io.SectionReader) string {
	data, err := readFirst(file, min(file.Size(), maxDescribed))
	if err != nil {
		return ""
	}
	src, err := picture.Open(data)
	if err != nil {
		return ""
	}
	if src.Frames > 1 {
		return count(int64(src.Frames), "frame")
	}
	return fmt.Sprintf("%dx%d", src.Width, src.Height)
}

func describePDF(ctx context.Context, file *io.SectionReader) string {
	if file.Size() <= wire.MaxPDFBytes {
		data, _ := readFirst(file, file.Size()) // what is missing makes Check fail
		if info, err := Check(ctx, wire.PDF, data); err == nil {
			return count(int64(info.Pages), "page")
		}
	}
	switch pages, encrypted := pdf.Skim(file); {
	case encrypted:
		return "encrypted"
	case pages > 0:
		return count(int64(pages), "page")
	}
	return ""
}

func describeText(r io.Reader) string {
	var lines int64
	newline, open, note := []byte("\n"), false, ""
	buffer := make([]byte, 64<<10)
	for first := true; ; first = false {
		n, err := io.ReadFull(r, buffer)
		chunk := buffer[:n]
		if order := utf16Order(chunk); first && order != nil {
			newline, note = make([]byte, 2), ", UTF-16"
			order.PutUint16(newline, '\n')
		}
		if n > 0 {
			lines += countAligned(chunk, newline)
			open = !bytes.HasSuffix(chunk, newline)
		}
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			break
		} else if err != nil {
			return ""
		}
	}
	if open {
		lines++
	}
	return count(lines, "line") + note
}

// countAligned counts unit at the multiples of its length.
func countAligned(data, unit []byte) (n int64) {
	if len(unit) == 1 {
		return int64(bytes.Count(data, unit))
	}
	for ; len(data) >= len(unit); data = data[len(unit):] {
		if bytes.HasPrefix(data, unit) {
			n++
		}
	}
	return n
}

func count(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return grouped(n) + " " + noun
}

func grouped(n int64) string {
	if n < 1000 {
		return strconv.FormatInt(n, 10)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
