//go:build linux

package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// A writer makes up questions and answers from a seed. Its words are as
// unevenly used as a language's, so that searches meet both rare and common ones.
type writer struct {
	random *rand.Rand
	rank   *rand.Zipf
	words  []string // the most used first
}

func newWriter(seed int) writer {
	const vocabulary = 30_000
	w := writer{random: rand.New(rand.NewPCG(uint64(seed), 0))}
	w.rank = rand.NewZipf(w.random, 1.1, 2, vocabulary-1)
	for range vocabulary {
		var word []byte
		for range 2 + w.random.IntN(3) {
			word = append(word, "bcdfglmnprstv"[w.random.IntN(13)], "aeiou"[w.random.IntN(5)])
		}
		w.words = append(w.words, string(word))
	}
	return w
}

func (w writer) word() string { return w.words[w.rank.Uint64()] }

func (w writer) sentence(words int) string {
	all := make([]string, words)
	for i := range all {
		all[i] = w.word()
	}
	return strings.Join(all, " ")
}

func (w writer) question() string { return fmt.Sprintf("%s %d?", w.sentence(5), w.random.IntN(1e6)) }

// ended gives an answer a last word that no other has.
func (w writer) ended(answer string) (whole, end string) {
	end = fmt.Sprintf("FIN%08d", w.random.IntN(1e8))
	return answer + "\n\n" + end, end
}

// markdown is about this many bytes of headings, prose, lists and code.
func (w writer) markdown(bytes int) string {
	var text strings.Builder
	for text.Len() < bytes {
		switch w.random.IntN(6) {
		case 0:
			fmt.Fprintf(&text, "## %s\n\n", w.sentence(3))
		case 1:
			fmt.Fprintf(&text, "- %s\n- %s\n\n", w.sentence(5), w.sentence(7))
		case 2, 3:
			fmt.Fprintf(&text, "%s\n\n", w.code(8))
		default:
			fmt.Fprintf(&text, "%s **%s** %s `%s` %s.\n\n", w.sentence(8), w.word(), w.sentence(9), w.word(), w.sentence(8))
		}
	}
	return text.String()
}

// code is a fenced block with this many lines, rounded up to a multiple of four.
func (w writer) code(lines int) string {
	var text strings.Builder
	for n := 0; n < lines; n += 4 {
		fmt.Fprintf(&text, "export function %s(%s: string): number {\n  const %s = lookUp(%q, %d); // %s\n  return %[3]s.length;\n}\n",
			w.word(), w.word(), w.word(), w.word(), w.random.IntN(100), w.sentence(2))
	}
	return "```typescript\n" + text.String() + "```"
}
