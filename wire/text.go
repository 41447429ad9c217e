package wire

import (
	"strings"
	"unicode"
	"unicode/utf16"
)

// Trim is JavaScript's String.trim, which the protocol is defined by. Unlike
// strings.TrimSpace it strips U+FEFF and keeps U+0085.
func Trim(s string) string {
	return strings.TrimFunc(s, func(r rune) bool {
		return r == '\uFEFF' || r != '\u0085' && unicode.IsSpace(r)
	})
}

// Length counts s in UTF-16 code units, as every string limit does.
func Length(s string) int {
	n := 0
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

// Cut returns the longest prefix of s whose Length is at most limit.
func Cut(s string, limit int) string {
	for i, r := range s {
		if limit -= utf16.RuneLen(r); limit < 0 {
			return s[:i]
		}
	}
	return s
}

// bound trims *s in place and checks its length.
func bound(field string, s *string, least, most int) error {
	*s = Trim(*s)
	switch n := Length(*s); {
	case n < least:
		return Invalid("%s is missing or empty", field)
	case n > most:
		return Invalid("%s has %d characters; the limit is %d", field, n, most)
	}
	return nil
}
