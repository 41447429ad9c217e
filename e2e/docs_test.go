package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"mvdan.cc/sh/v3/syntax"

	"github.com/staple/staple/cli"
	"github.com/staple/staple/cli/config"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/internal/termtest"
)

// A manualPage is what the tests need of one Markdown file.
type manualPage struct {
	blocks                map[string][]string // by language
	links, anchors, spans []string
}

// manual is every page, by its path from the top of the repository.
func manual(t *testing.T) map[string]manualPage {
	top, _ := fs.Glob(os.DirFS(".."), "*.md")
	docs, _ := fs.Glob(os.DirFS(".."), "docs/*.md")
	punctuation := regexp.MustCompile(`[^\pL\pN _-]`)
	pages := map[string]manualPage{}
	for _, path := range append(top, docs...) {
		source, err := os.ReadFile("../" + path)
		if err != nil {
			t.Fatal(err)
		}
		page := manualPage{blocks: map[string][]string{}}
		tree := parser.New(parser.WithExtensions(extension.NewTableParser())).Parse(source)
		_ = ast.Walk(tree, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
			if !entering {
				return ast.WalkContinue, nil
			}
			switch node := node.(type) {
			case *ast.CodeBlock:
				language, _ := node.Language(source)
				page.blocks[language] = append(page.blocks[language], node.Value.Str(source))
			case *ast.Link:
				page.links = append(page.links, node.Destination.Value(source))
			case *ast.Image:
				page.links = append(page.links, node.Destination.Value(source))
			case *ast.CodeSpan:
				page.spans = append(page.spans, node.Value.Value(source))
			case *ast.Heading:
				title := punctuation.ReplaceAllString(strings.ToLower(string(node.Source()[0].Bytes(source))), "")
				page.anchors = append(page.anchors, strings.ReplaceAll(title, " ", "-"))
			}
			return ast.WalkContinue, nil
		})
		pages[path] = page
	}
	return pages
}

func TestTheManualsLinksAndPathsLeadSomewhere(t *testing.T) {
	pages := manual(t)
	sourcePath := regexp.MustCompile(`^(\.ci|bench|cli|client|composer|docs|e2e|encode|harness|internal|service|transcript|tui|wire)/[\w./*-]*$`)
	for path, page := range pages {
		for _, link := range page.links {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, _ := strings.Cut(link, "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			if _, err := os.Stat("../" + target); err != nil || anchor != "" && !slices.Contains(pages[target].anchors, anchor) {
				t.Errorf("%s: the link %s is broken", path, link)
			}
		}
		for _, span := range page.spans {
			if found, _ := filepath.Glob(filepath.Join("..", span)); sourcePath.MatchString(span) && len(found) == 0 {
				t.Errorf("%s: there is no %s", path, span)
			}
		}
	}
}

func TestTheManualsSettingsLoad(t *testing.T) {
	w := newBareWorld(t)
	t.Setenv("STAPLE_HOME", w.data)
	for path, page := range manual(t) {
		for _, block := range page.blocks["toml"] {
			w.write("../staple/config.toml", []byte(block))
			if _, err := config.Load(); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

// A step is one line of an example.
type step struct {
	line   string
	screen bool // it opens the chat screen
}

// parseExample checks each use of staple against its flags, and returns the
// steps of an example that needs no more than a model and a few files.
func parseExample(t *testing.T, example string) (steps []step) {
	script, err := syntax.NewParser().Parse(strings.NewReader(example), "")
	if err != nil {
		t.Fatal(err)
	}
	usesStaple, needsMore := false, strings.Contains(example, "STAPLE_")
	for _, statement := range script.Stmts {
		s := step{line: example[statement.Pos().Offset():statement.End().Offset()]}
		syntax.Walk(statement, func(node syntax.Node) bool {
			call, ok := node.(*syntax.CallExpr)
			if !ok || len(call.Args) == 0 {
				return true
			}
			var args []string
			for _, word := range call.Args {
				args = append(args, example[word.Pos().Offset():word.End().Offset()])
			}
			if args[0] != "staple" {
				needsMore = needsMore || args[0] != "echo" && !slices.Contains([]string{"git --version", "go test ./..."}, strings.Join(args, " "))
				return true
			}
			cmd := parseCommand(t, args[1:])
			usesStaple, s.screen = true, !cmd.HasParent()
			needsMore = needsMore || cmd.Flags().Changed("server") || !slices.Contains([]string{"staple", "run", "fit", "history", "show"}, cmd.Name())
			return true
		})
		steps = append(steps, s)
	}
	if needsMore || !usesStaple {
		return nil
	}
	return steps
}

func parseCommand(t *testing.T, args []string) *cobra.Command {
	root := cli.Command()
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	cmd, rest, err := root.Find(args)
	if cmd.InitDefaultHelpFlag(); err == nil {
		err = cmd.ParseFlags(rest)
	}
	if err == nil {
		err = cmd.ValidateArgs(cmd.Flags().Args())
	}
	if err != nil {
		t.Errorf("staple %s: %v", strings.Join(args, " "), err)
	}
	return cmd
}

func TestTheHelpsExamplesParse(t *testing.T) {
	for _, cmd := range append(cli.Command().Commands(), cli.Command()) {
		parseExample(t, cmd.Example)
	}
}

func TestTheManualsExamplesRun(t *testing.T) {
	t.Parallel()
	ran := 0
	for path, page := range manual(t) {
		for i, block := range page.blocks["sh"] {
			t.Run(fmt.Sprint(filepath.Base(path), " ", i+1), func(t *testing.T) {
				steps := parseExample(t, block)
				if steps == nil {
					return
				}
				ran++
				w := newWorld(t)
				w.env = append(w.env, "PATH="+filepath.Dir(binary)+string(filepath.ListSeparator)+w.getenv("PATH"))
				for _, name := range regexp.MustCompile(`\w+\.(png|md|har|log)\b`).FindAllString(block, -1) {
					if w.write(name, []byte("some text\n")); strings.HasSuffix(name, ".png") {
						w.write(name, sample.PNG(40, 30))
					}
				}
				for _, s := range steps {
					w.follow(s)
				}
			})
		}
	}
	if ran < 3 {
		t.Errorf("only %d examples ran", ran)
	}
}

func (w *world) follow(s step) {
	cmd := exec.Command("sh", "-c", s.line)
	cmd.Dir, cmd.Env = w.project, w.env
	term := termtest.Start(w.t, cmd, termtest.Options{})
	if s.screen {
		if term.WaitFor(" staple "); s.line != "staple" {
			term.WaitFor("OK.", idle)
		}
		term.Press("ctrl+d")
	}
	if status := term.Wait(); status != 0 {
		w.t.Errorf("%s: status %d\n%s", s.line, status, term.Screen())
	}
}
