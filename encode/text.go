package encode

import (
	"bytes"
	"encoding/binary"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

const utf8BOM = "\uFEFF"

// Text reads data as text: strict UTF-8 without NUL, or UTF-16 where a BOM
// says so. The BOM is dropped and line endings are kept.
func Text(data []byte) (string, bool) {
	if order := utf16Order(data); order != nil {
		return fromUTF16(data[2:], order)
	}
	if !isUTF8(data) {
		return "", false
	}
	return string(bytes.TrimPrefix(data, []byte(utf8BOM))), true
}

func isUTF8(data []byte) bool { return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 }

// utf16Order is the byte order that data's BOM gives, or nil without one.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}):
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		return binary.BigEndian
	}
	return nil
}

func fromUTF16(data []byte, order binary.ByteOrder) (string, bool) {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	runes := utf16.Decode(units) // replaces a lone surrogate, which encoding again reveals
	if len(data)%2 != 0 || slices.Contains(units, 0) || !slices.Equal(utf16.Encode(runes), units) {
		return "", false
	}
	return string(runes), true
}

// startsAsText reports whether head is text, but for a character that its end cuts in two.
func startsAsText(head []byte) bool {
	_, ok := Text(head)
	for cut := 1; !ok && len(head) == headBytes && cut < utf8.UTFMax; cut++ {
		_, ok = Text(head[:len(head)-cut])
	}
	return ok
}
