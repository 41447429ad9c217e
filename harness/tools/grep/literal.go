package grep

import (
	"bytes"
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxNeedles bounds the passes over each file.
const maxNeedles = 32

// A needle is text that a match may have to contain.
type needle struct {
	text string
	fold bool // in either ASCII case
}

// required is a set of needles of which every match of re contains one, or nil.
func required(re *syntax.Regexp) []needle {
	switch re.Op {
	case syntax.OpLiteral:
		return longestRun(re.Rune, re.Flags&syntax.FoldCase != 0)
	case syntax.OpCapture, syntax.OpPlus:
		return required(re.Sub[0])
	case syntax.OpConcat:
		var best []needle
		for _, sub := range re.Sub {
			if set := required(sub); worth(set) > worth(best) {
				best = set
			}
		}
		return best
	case syntax.OpAlternate:
		var all []needle
		for _, sub := range re.Sub {
			set := required(sub)
			if all = append(all, set...); set == nil || len(all) > maxNeedles {
				return nil
			}
		}
		return all
	}
	return nil
}

// worth favours long needles, which few lines hold, and then few of them.
func worth(set []needle) int {
	if len(set) == 0 {
		return 0
	}
	const longEnough = 8
	shortest := slices.MinFunc(set, func(a, b needle) int { return len(a.text) - len(b.text) })
	return min(len(shortest.text), longEnough)*2*maxNeedles - len(set)
}

// longestRun is the longest part of a literal that comparing bytes can find.
// That leaves out U+FFFD, which matches any bad byte, and when folding, the
// letters with a case outside ASCII: k and s are two, for K and ſ.
func longestRun(runes []rune, fold bool) []needle {
	runs := strings.FieldsFunc(string(runes), func(r rune) bool {
		for other := unicode.SimpleFold(r); fold && other != r; other = unicode.SimpleFold(other) {
			if other >= utf8.RuneSelf || r >= utf8.RuneSelf {
				return true
			}
		}
		return r == utf8.RuneError
	})
	if len(runs) == 0 {
		return nil
	}
	return []needle{{slices.MaxFunc(runs, func(a, b string) int { return len(a) - len(b) }), fold}}
}

// A literal is found by scanning for its rarest byte, which IndexByte does with
// vector instructions.
type literal struct {
	text []byte
	rare int
}

func newLiteral(text []byte) literal {
	// Roughly as in source code, commonest first. Any other byte counts as rare.
	const common = " \tetrnisaoc_ldupf,()m.0hg=;\"b/v*-1xy:ETSRAkwICN2OLPD{}"
	rarity := func(b byte) uint { return uint(strings.IndexByte(common, b)) }
	l := literal{text: text}
	for i, b := range text {
		if rarity(b) >= rarity(text[l.rare]) {
			l.rare = i
		}
	}
	return l
}

// index is where l first occurs in haystack, or its length.
func (l literal) index(haystack []byte) int {
	for from := 0; from+len(l.text) <= len(haystack); from++ {
		skip := bytes.IndexByte(haystack[from+l.rare:], l.text[l.rare])
		if skip < 0 {
			break
		}
		if from += skip; haystack[from] == l.text[0] && bytes.HasPrefix(haystack[from:], l.text) {
			return from
		}
	}
	return len(haystack)
}

// lowered is text with A to Z in lower case, in buffer's memory if it fits.
func lowered(buffer, text []byte) []byte {
	const word, ones = 8, 0x0101010101010101
	buffer = append(append(buffer[:0], text...), make([]byte, word)...)
	for rest := buffer; len(rest) >= word; rest = rest[word:] {
		w := binary.LittleEndian.Uint64(rest)
		low := w & (0x7F * ones)
		// The sums carry into a byte's top bit from 'A' on, and past 'Z'.
		upper := (low + (0x80-'A')*ones) &^ (low + (0x7F-'Z')*ones) &^ w & (0x80 * ones)
		binary.LittleEndian.PutUint64(rest, w|upper>>2)
	}
	return buffer[:len(text)]
}
