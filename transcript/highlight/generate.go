//go:build ignore

// This program writes lexers.zip from the version of chroma in go.mod.
package main

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"encoding/xml"
	"log"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
)

func main() {
	files := map[string][]byte{}
	for _, lexer := range lexers.GlobalLexerRegistry.Lexers {
		if lexer == lexers.Markdown { // a wrapper that adds front matter
			lexer = reflect.ValueOf(lexer).Elem().FieldByName("Lexer").Interface().(chroma.Lexer)
		}
		if regex, ok := lexer.(*chroma.RegexLexer); ok {
			if data, err := chroma.Marshal(asData(regex)); err == nil {
				files[fileName(lexer)] = data
			}
		}
	}
	index := map[string]string{}
	for _, lexer := range lexers.GlobalLexerRegistry.Lexers {
		config := lexer.Config()
		for _, name := range slices.Concat([]string{config.Name}, config.Aliases, config.Filenames) {
			name = strings.TrimPrefix(name, "*.")
			if best := lexers.Get(name); best != nil && files[fileName(best)] != nil && !strings.ContainsAny(name, "*[") {
				index[strings.ToLower(name)] = fileName(best)
			}
		}
	}
	files["index.json"] = must(json.Marshal(index))

	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(must(archive.Create(name)).Write(files[name]))
	}
	check(archive.Close())
	check(os.WriteFile("lexers.zip", out.Bytes(), 0o644))

	dir := must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/alecthomas/chroma/v2").Output())
	check(os.WriteFile("lexers.license", must(os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "COPYING"))), 0o644))
}

func fileName(lexer chroma.Lexer) string {
	return strings.ReplaceAll(lexer.Config().Name, "/", "_") + ".xml"
}

// asData makes a string of whatever a rule hands to Go code, which XML cannot
// hold. Go's raw strings are such a rule.
func asData(lexer *chroma.RegexLexer) *chroma.RegexLexer {
	rules := must(lexer.Rules()).Clone()
	for _, state := range rules {
		for i, rule := range state {
			if _, err := xml.Marshal(chroma.Rule{Type: rule.Type}); err != nil {
				state[i].Type = chroma.LiteralString
			}
		}
	}
	config := *lexer.Config()
	config.Analyse = nil
	return chroma.MustNewLexer(&config, func() chroma.Rules { return rules })
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
