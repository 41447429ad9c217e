package highlight

import (
	"archive/zip"
	_ "embed"
	"encoding/json"
	"io/fs"
	"regexp"
	"strings"

	"github.com/alecthomas/chroma/v2"
)

//go:generate go run generate.go

// bundle is chroma's lexer definitions, under the terms in lexers.license. Its
// own lexers package would read them all before main, at a cost of 4 ms.
//
//go:embed lexers.zip
var bundle string

// A library loads each lexer when it is first asked for.
type library struct {
	files    fs.FS
	index    map[string]string       // from a language, extension or file name to a file
	loaded   map[string]chroma.Lexer // by file
	registry *chroma.LexerRegistry   // where a lexer finds those that it hands text to
	handsTo  *regexp.Regexp
}

func openLibrary() (*library, error) {
	files, err := zip.NewReader(strings.NewReader(bundle), int64(len(bundle)))
	if err != nil {
		return nil, err
	}
	index, err := fs.ReadFile(files, "index.json")
	if err != nil {
		return nil, err
	}
	l := &library{
		files: files, loaded: map[string]chroma.Lexer{}, registry: chroma.NewLexerRegistry(),
		handsTo: regexp.MustCompile(`<using lexer="([^"]+)"`),
	}
	return l, json.Unmarshal(index, &l.index)
}

// lexer is nil for an unknown name.
func (l *library) lexer(name string) chroma.Lexer {
	name = strings.ToLower(name)
	file, ok := l.index[name]
	if !ok {
		file = l.index[name[strings.LastIndexByte(name, '.')+1:]]
	}
	if lexer, ok := l.loaded[file]; ok {
		return lexer
	}
	definition, err := fs.ReadFile(l.files, file)
	if err != nil {
		return nil
	}
	lexer, err := chroma.Unmarshal(definition)
	if err != nil {
		return nil
	}
	l.loaded[file] = l.registry.Register(lexer)
	for _, other := range l.handsTo.FindAllSubmatch(definition, -1) {
		l.lexer(string(other[1]))
	}
	return lexer
}
