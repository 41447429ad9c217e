// Package markdown draws Markdown, and plain text, for a terminal while it streams in.
//
// A Document cuts its text into small blocks, each of which can be drawn alone:
//
//	## Plan          block 0
//	1. Build it      block 1
//	   ```sh
//	   make          block 2, indented under its item
//	   ```
//	2. Test i…       block 3, the only one that the next delta changes
//
// Where a block ends depends only on the text before that point and on the line
// that follows. So a delta costs the same however long the text is, the pieces
// in which it arrived make no difference, and only visible blocks are parsed.
package markdown

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/staple/staple/internal/plain"
)

// A Kind is how a block is drawn.
type Kind uint8

// The kinds.
const (
	Prose  Kind = iota // Markdown
	Code               // a fenced block within Markdown
	Words              // as typed, wrapped between words
	Output             // as printed
	Diff               // a unified diff
)

// A Block is a piece of a document. Equal blocks draw alike.
type Block struct {
	Kind     Kind
	Source   string
	Language string // of Code
	Open     bool   // Code whose closing fence has not come yet

	head    string // the first two lines of the table that it continues
	indent  int    // columns of source that belong to enclosing list items
	margin  int    // the cells that those items take on screen
	number  int    // of the ordered item that it starts with
	gap     bool   // a blank line comes first
	more    bool   // it continues the code of the block before
	midLine bool   // it continues the very line that the block before ends in
}

// Text is the block's source, harmless and without the indentation of its list.
func (b Block) Text() string {
	source := strings.TrimSuffix(b.head+b.Source, "\n")
	if b.indent == 0 {
		return plain.Text(source)
	}
	var text strings.Builder
	for line := range strings.Lines(source) {
		if text.Len() > 0 || !b.midLine {
			_, line = unindent(line, b.indent)
		}
		text.WriteString(line)
	}
	return plain.Text(text.String())
}

// A Document is a text, cut into blocks.
type Document struct {
	text     string
	settled  splitter // has read every whole line
	unstable []piece  // the blocks that more text may still change
}

// New is an empty document of Markdown, for Prose, or else of one kind of plain text.
func New(kind Kind) *Document {
	return &Document{settled: splitter{kind: kind}}
}

// Set replaces the text. If that only adds to it, only the addition is read.
func (d *Document) Set(text string) {
	before := d.text
	if d.text = text; text == before { // kept even so: comparing a string with itself is free
		return
	}
	if !strings.HasPrefix(text, before) {
		d.settled = splitter{kind: d.settled.kind}
	}
	for {
		n := lineLength(text[d.settled.at:])
		if n == 0 {
			break
		}
		d.settled.read(text, n)
	}
	guess := d.settled
	guess.pieces = d.unstable[:0]
	if n := len(text) - guess.at; n > 0 {
		guess.read(text, n)
	}
	guess.current.Open = guess.fence.length > 0
	guess.cut()
	d.unstable = guess.pieces
}

// Len is the number of blocks.
func (d *Document) Len() int { return len(d.settled.pieces) + len(d.unstable) }

// Block is block i.
func (d *Document) Block(i int) Block {
	pieces := d.settled.pieces
	if i >= len(pieces) {
		i, pieces = i-len(pieces), d.unstable
	}
	block := pieces[i].Block
	block.Source = d.text[pieces[i].from:pieces[i].to]
	return block
}

// CodeBlocks lists the contents of the fenced blocks in a Markdown text.
func CodeBlocks(text string) []string {
	d := New(Prose)
	d.Set(text)
	var fences [][]string
	for i := range d.Len() {
		switch b, last := d.Block(i), len(fences)-1; {
		case b.Kind != Code:
		case !b.more:
			fences = append(fences, []string{b.Text()})
		case b.midLine:
			fences[last] = append(fences[last], b.Text())
		default:
			fences[last] = append(fences[last], "\n", b.Text())
		}
	}
	codes := make([]string, len(fences))
	for i, parts := range fences {
		codes[i] = strings.Join(parts, "")
	}
	return codes
}

// OpenFence is the line that would close the code that a text ends in, or "".
func OpenFence(text string) string {
	d := New(Prose)
	d.Set(text + "\n")
	f := d.settled.fence
	return strings.Repeat(" ", f.indent) + strings.Repeat(string(f.mark), f.length)
}

// lineLength is the length of the first line of s, or 0 while that is not yet
// known. A line too long for a block is cut after a sentence, or else a word.
func lineLength(s string) int {
	if i := strings.IndexByte(s[:min(len(s), maxBlock)], '\n'); i >= 0 {
		return i + 1
	}
	if len(s) < maxBlock {
		return 0
	}
	best := 0
	for at := maxBlock - utf8.UTFMax; at > maxBlock/2; at-- {
		if s[at-1] != ' ' {
			continue
		}
		if next, _ := utf8.DecodeRuneInString(s[at:]); unicode.IsLetter(next) { // anything else might read as markup
			if s[at-2] == '.' {
				return at
			}
			best = max(best, at)
		}
	}
	if best > 0 {
		return best
	}
	for best = maxBlock - 1; best > maxBlock-utf8.UTFMax && !utf8.RuneStart(s[best]); {
		best--
	}
	return best
}
