package drop

import (
	"strings"
)

// blank is ASCII only: other spaces belong to names.
const blank = " \t\r\n"

// parse tries each way that terminals write paths, the most literal first, and
// returns the first reading in which locate finds every word.
func parse(text string, locate func(word string) (string, bool)) []string {
	if len(text) > maxText || strings.ContainsRune(text, 0) {
		return nil
	}
	var paths []string
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		if strings.Trim(line, blank) == "" {
			continue
		}
		found := parseLine(line, locate)
		if found == nil {
			return nil
		}
		paths = append(paths, found...)
	}
	return paths
}

func parseLine(line string, locate func(string) (string, bool)) []string {
	trimmed := strings.Trim(line, blank)
readings:
	for _, words := range [][]string{
		{line},
		{trimmed},
		unquote(trimmed, true),
		unquote(strings.TrimPrefix(trimmed, "& "), false), // PowerShell writes & 'C:\a b'
		splitBare(trimmed),
	} {
		var paths []string
		for _, word := range words {
			path, ok := locate(word)
			if !ok {
				continue readings
			}
			paths = append(paths, path)
		}
		if paths != nil {
			return paths
		}
	}
	return nil
}

// unquote splits a line at unquoted blanks, or returns nil if a quote is left
// open. Backslashes escape as in a POSIX shell, or not at all as on Windows.
// A shell's own parser would not do: it reads $, ( and # as syntax, and
// terminals leave them bare.
func unquote(line string, escapes bool) []string {
	var (
		words []string
		word  []byte
		quote byte
	)
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '\\' && escapes && i+1 < len(line) && (quote == 0 || quote == '"' && strings.IndexByte("\"\\$`", line[i+1]) >= 0):
			i++
			word = append(word, line[i])
		case c == '\'' && quote == c && !escapes && strings.HasPrefix(line[i+1:], "'"): // PowerShell doubles it
			i++
			word = append(word, c)
		case quote != 0 && c == quote:
			quote = 0
		case quote == 0 && (c == '"' || c == '\'' && (escapes || len(word) == 0)):
			quote = c
		case quote != 0 || c != ' ' && c != '\t':
			word = append(word, c)
		case len(word) > 0:
			words, word = append(words, string(word)), word[:0]
		}
	}
	if quote != 0 {
		return nil
	}
	if len(word) > 0 {
		words = append(words, string(word))
	}
	return words
}

// splitBare splits unquoted paths that hold spaces, wherever a new one begins.
func splitBare(line string) []string {
	var words []string
	start := 0
	for i := range len(line) {
		if line[i] == ' ' && anchored(line[i+1:]) {
			words, start = append(words, line[start:i]), i+1
		}
	}
	return append(words, line[start:])
}
