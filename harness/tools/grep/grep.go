// Package grep finds the lines of a stream that match a regular expression.
//
// Package regexp is too slow to run over a whole repository, so it sees only
// the lines that pass two quicker tests: they hold a literal which every match
// must contain, and an automaton does not turn them away.
package grep

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	chunkBytes   = 128 << 10 // holds most files whole, and stays in the processor's cache
	maxLineBytes = 16 << 20  // a longer line is searched in pieces
	maxPattern   = 8 << 10   // bytes; far past what is written in earnest
)

// A Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	re       *regexp.Regexp
	literals []literal // a matching line holds one of these; with none, any line may match
	fold     bool      // the literals are in lower case, and so must the text be
	scanners sync.Pool
}

// Compile parses an expression in RE2 syntax.
func Compile(expr string) (*Pattern, error) {
	if len(expr) > maxPattern {
		return nil, fmt.Errorf("the pattern has %d bytes; the limit is %d", len(expr), maxPattern)
	}
	re, err := regexp.Compile(expr)
	if err != nil {
		return nil, fmt.Errorf("%w; patterns are RE2, with no look-around or back-references, and a literal ( [ { * + or ? needs a backslash", err)
	}
	tree, _ := syntax.Parse(expr, syntax.Perl) // it has just compiled
	p := &Pattern{re: re}
	tree = tree.Simplify()
	prog, _ := syntax.Compile(tree)
	needed := required(tree)
	if len(needed) > 0 && !slices.ContainsFunc(needed, func(n needle) bool { return !strings.Contains(n.text, "\n") }) {
		return nil, errors.New("a pattern is matched within one line, so it cannot hold a newline; search for one of the lines")
	}
	p.fold = slices.ContainsFunc(needed, func(n needle) bool { return n.fold })
	for _, n := range needed {
		text := []byte(n.text)
		if p.fold {
			text = lowered(nil, text)
		}
		p.literals = append(p.literals, newLiteral(text))
	}
	p.scanners.New = func() any {
		return &scanner{Pattern: p, automaton: newAutomaton(prog), buffer: make([]byte, chunkBytes), next: make([]int, len(p.literals))}
	}
	return p, nil
}

// A Match is one matching line. Line is valid only until the callback returns.
type Match struct {
	Number int    // from 1
	Line   []byte // without its ending
	re     *regexp.Regexp
}

// Column is the offset in Line at which the match starts.
func (m Match) Column() int { return m.re.FindIndex(m.Line)[0] }

// Scan calls found for each matching line of r until it returns false or r
// fails. A BOM is honoured, and a stream with a NUL near its start is skipped.
func (p *Pattern) Scan(r io.Reader, found func(Match) bool) {
	s := p.scanners.Get().(*scanner)
	defer p.scanners.Put(s)
	n, err := io.ReadFull(r, s.buffer[:chunkBytes])
	if n > 0 && s.buffer[0] >= 0xEF { // as every BOM starts
		r = transform.NewReader(io.MultiReader(bytes.NewReader(bytes.Clone(s.buffer[:n])), r), unicode.BOMOverride(transform.Nop))
		n, err = io.ReadFull(r, s.buffer[:chunkBytes])
	}
	const sniffBytes = 8 << 10
	if bytes.IndexByte(s.buffer[:min(n, sniffBytes)], 0) >= 0 {
		return
	}
	number := 1
	for err == nil {
		end := bytes.LastIndexByte(s.buffer[:n], '\n') + 1
		if end == 0 && n >= maxLineBytes {
			end = n
		}
		if !s.lines(s.buffer[:end], number, found) {
			return
		}
		number += bytes.Count(s.buffer[:end], []byte{'\n'})
		if n = copy(s.buffer, s.buffer[end:n]); n > len(s.buffer)/2 {
			s.buffer = append(s.buffer, make([]byte, len(s.buffer))...)
		}
		var more int
		more, err = io.ReadFull(r, s.buffer[n:])
		n += more
	}
	s.lines(s.buffer[:n], number, found)
}

type scanner struct {
	*Pattern
	*automaton
	buffer, lower []byte
	next          []int // where each literal next occurs in the chunk
}

// lines reports the matches in a chunk of whole lines, of which the first has this number.
func (s *scanner) lines(chunk []byte, number int, found func(Match) bool) bool {
	haystack := chunk
	if s.fold {
		s.lower = lowered(s.lower, chunk)
		haystack = s.lower
	}
	for i := range s.next {
		s.next[i] = -1
	}
	counted := 0
	for from := 0; from < len(chunk); {
		at := s.candidate(haystack, from)
		if at == len(chunk) {
			break
		}
		start := from + bytes.LastIndexByte(chunk[from:at], '\n') + 1
		line, _, _ := bytes.Cut(chunk[start:], []byte{'\n'})
		from = start + len(line) + 1
		if line = bytes.TrimSuffix(line, []byte{'\r'}); !s.mayMatch(line) || !s.re.Match(line) {
			continue
		}
		number += bytes.Count(chunk[counted:start], []byte{'\n'})
		if counted = start; !found(Match{number, line, s.re}) {
			return false
		}
	}
	return true
}

// candidate is the first offset, from this one on, in a line that may match.
func (s *scanner) candidate(haystack []byte, from int) int {
	if len(s.literals) == 0 {
		return from
	}
	for i, l := range s.literals {
		if s.next[i] < from {
			s.next[i] = from + l.index(haystack[from:])
		}
	}
	return slices.Min(s.next)
}
