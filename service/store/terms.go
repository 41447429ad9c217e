package store

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Search splits text itself, so that both databases find the same things:
//
//	"parseConfig Café"  →  parseconfig config cafe
//	"東京都"             →  東京 京都 都
//
// Scripts written without spaces become overlapping pairs. A query is split
// the same way, and each of its terms must begin one of the text's.

// maxTermBytes keeps base64 and the like from swelling the index.
const maxTermBytes = 48

type class int

const (
	gap      class = iota
	spaced         // a letter or digit of a script with spaces between words
	unspaced       // of one without
	symbol         // an emoji, say, which is a word by itself
)

func classify(r rune, previous class) class {
	switch {
	case r < utf8.RuneSelf:
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return spaced
		}
	case unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar),
		strings.ContainsRune("ーｰﾞﾟ", r): // kana's length and voicing marks belong to no script
		return unspaced
	case unicode.IsLetter(r) || unicode.IsNumber(r):
		return spaced
	case unicode.IsMark(r) && previous != symbol:
		return previous
	case unicode.Is(unicode.So, r) && r != utf8.RuneError:
		return symbol
	}
	return gap
}

// split yields each term of text, with the offset of the word it comes from.
func split(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		start, current := 0, gap
		for i, r := range text + " " {
			next := classify(r, current)
			if next == current && next != symbol {
				continue
			}
			if current != gap && !splitWord(text[start:i], current, func(term string) bool { return yield(start, term) }) {
				return
			}
			start, current = i, next
		}
	}
}

func splitWord(word string, kind class, yield func(string) bool) bool {
	emit := func(term string) bool {
		return term == "" || yield(strings.ToValidUTF8(term[:min(len(term), maxTermBytes)], ""))
	}
	if kind == unspaced {
		runes := []rune(fold(word))
		for i := range runes {
			if !emit(string(runes[i:min(i+2, len(runes))])) {
				return false
			}
		}
		return true
	}
	previous := ' '
	for i, r := range word[:min(len(word), maxTermBytes)] {
		if hump := unicode.IsLower(previous) && unicode.IsUpper(r); (i == 0 || hump) && !emit(fold(word[i:min(len(word), i+4*maxTermBytes)])) {
			return false
		}
		previous = r
	}
	return true
}

// fold removes case, accents and width, and any ASCII but letters and digits.
func fold(word string) string {
	if !strings.ContainsFunc(word, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(word)
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if r >= '\u0300' && r <= '\u036F' || r == utf8.RuneError || r < utf8.RuneSelf && classify(r, gap) == gap {
			return -1
		}
		return r
	}, cases.Fold().String(norm.NFKD.String(word))))
}

// terms returns each of text's terms once.
func terms(text string) []string {
	var all []string
	seen := map[string]bool{}
	for _, term := range split(text) {
		if !seen[term] {
			seen[term], all = true, append(all, term)
		}
	}
	return all
}

// queryTerms is terms for a query. It leaves out humps, so that a query's case
// does not matter.
func queryTerms(query string) []string {
	const most = 32 // more would only slow it down
	all := terms(strings.ToLower(query))
	return slices.Clip(all[:min(len(all), most)])
}

// snippet returns one line of text round the first word that begins with prefix.
func snippet(text, prefix string) string {
	const before, after = 30, 130 // bytes
	at := 0
	for offset, term := range split(text) {
		if strings.HasPrefix(term, prefix) {
			at = offset + max(0, strings.Index(text[offset:min(len(text), offset+1024)], term))
			break
		}
	}
	from := max(0, at-before)
	line := strings.Join(strings.Fields(strings.ToValidUTF8(text[from:min(len(text), at+after)], "")), " ")
	if from > 0 {
		return "…" + line
	}
	return line
}
