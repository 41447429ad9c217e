// Package highlight tells keywords, strings and comments apart in source code.
package highlight

import (
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"

	"github.com/staple/staple/transcript/layout"
)

// patience is how long one call may lex; the rest stays plain. Some patterns
// backtrack without end on odd input.
const patience = 500 * time.Millisecond

// A Class is what a token is, as far as its colour goes.
type Class uint8

// The classes.
const (
	Plain Class = iota
	Comment
	Keyword
	Name
	String
	Number
)

// A Token is a run of one class within a line.
type Token struct {
	Text  string
	Class Class
}

// oneCore leaves the others to the screen.
var oneCore sync.Mutex

// Lines splits each line of code into tokens. The language may also be an
// extension or a file name. It gives fewer lines, or none, where the language
// is unknown or lexing fails. It takes milliseconds: keep it off the UI loop.
func Lines(language, code string) (lines [][]Token) {
	if language == "" {
		return nil // without trying it against every lexer's file names
	}
	oneCore.Lock()
	defer oneCore.Unlock()
	defer func() { _ = recover() }() // a lexer has no other way to fail
	lexer := lexers.Get(language)
	if lexer == nil {
		lexer = lexers.Get(strings.ToLower(language)) // MAIN.GO
	}
	if lexer == nil {
		return nil
	}
	tokens, err := lexer.Tokenise(code + "\n")
	if err != nil {
		return nil
	}
	var line []Token
	deadline := time.Now().Add(patience)
	for token := range tokens {
		if time.Now().After(deadline) {
			break
		}
		for text := range strings.Lines(token.Value) {
			text, ends := strings.CutSuffix(text, "\n")
			line = append(line, Token{text, classOf(token.Type)})
			if ends {
				lines, line = append(lines, line), nil
			}
		}
	}
	return lines
}

func classOf(t chroma.TokenType) Class {
	switch {
	case t.InCategory(chroma.Comment):
		return Comment
	case t.InCategory(chroma.Keyword), t == chroma.OperatorWord:
		return Keyword
	case t.InSubCategory(chroma.LiteralString):
		return String
	case t.InSubCategory(chroma.LiteralNumber):
		return Number
	case t == chroma.NameFunction, t == chroma.NameClass, t == chroma.NameTag, t == chroma.NameDecorator,
		t == chroma.GenericHeading, t == chroma.GenericSubheading:
		return Name
	}
	return Plain
}

// Match is the tokens of line i of the code that tokens came from. They always
// spell line: whatever has changed in it since is Plain.
func Match(line string, tokens [][]Token, i int) []Token {
	var known []Token
	if i < len(tokens) {
		known = tokens[i]
	}
	n := 0
	for ; n < len(known) && strings.HasPrefix(line, known[n].Text); n++ {
		line = line[len(known[n].Text):]
	}
	return append(known[:n:n], Token{Text: line})
}

// Spans colours the tokens of a line.
func Spans(p *layout.Palette, tokens []Token) []layout.Span {
	styles := [...]layout.Style{Comment: p.Dim, Keyword: p.Code, Name: p.Accent, String: p.Good, Number: p.Warn}
	spans := make([]layout.Span, len(tokens))
	for i, token := range tokens {
		spans[i] = layout.Span{Text: token.Text, Style: styles[token.Class]}
	}
	return spans
}
