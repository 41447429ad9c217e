package tools

import (
	"bytes"
	"context"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/staple/staple/encode"
)

// decoded reads r as its BOM says, and unchanged if it has none.
func decoded(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// bomEncoding is the encoding that data's BOM announces, or nil.
func bomEncoding(data []byte) encoding.Encoding {
	switch {
	case bytes.HasPrefix(data, []byte("\xef\xbb\xbf")):
		return unicode.UTF8BOM
	case bytes.HasPrefix(data, []byte("\xff\xfe")):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}

// isBinary judges a file by its start.
func isBinary(head []byte) bool { return bomEncoding(head) == nil && bytes.IndexByte(head, 0) >= 0 }

// A document is a file's text and how to store it again. Text in an encoding
// that nothing announces is handled as bytes, so the rest of it is untouched.
type document struct {
	text     string
	encoding encoding.Encoding // nil when there is no BOM
}

func parseDocument(data []byte) (document, error) {
	d := document{text: string(data), encoding: bomEncoding(data)}
	if d.encoding == nil && !isBinary(data) {
		return d, nil
	}
	d.text, _ = encode.Text(data)
	if again, err := d.with(d.text); err != nil || !bytes.Equal(again, data) {
		return d, errors.New("it is not text; change it with a shell command")
	}
	return d, nil
}

// with is the bytes of the file if it held text.
func (d document) with(text string) ([]byte, error) {
	if d.encoding == nil {
		return []byte(text), nil
	}
	return d.encoding.NewEncoder().Bytes([]byte(strings.TrimPrefix(text, "\uFEFF")))
}

// accepts refuses text that would leave the file in two encodings.
func (d document) accepts(text string) error {
	if !utf8.ValidString(d.text) && utf8.RuneCountInString(text) != len(text) {
		return errors.New("it is not in UTF-8, so only ASCII can be put in it; use escapes, or convert it with iconv")
	}
	return nil
}

func normalized(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func withCRLF(text string) string { return strings.ReplaceAll(normalized(text), "\n", "\r\n") }

// clip is the start of line, in at most limit bytes of valid UTF-8.
func clip(line []byte, limit int) string {
	if len(line) > limit {
		for back := 0; back < utf8.UTFMax && limit > 0 && !utf8.RuneStart(line[limit]); back++ {
			limit--
		}
		line = line[:limit]
	}
	return strings.ToValidUTF8(string(line), "\uFFFD")
}

// cancellable makes a long read end with ctx.
type cancellable struct {
	ctx context.Context
	io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}
