package markdown

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/internal/theme"
	"github.com/staple/staple/transcript/layout"
)

func draw(d *Document, width int) []string {
	r := Renderer{Palette: layout.NewPalette(theme.New(true))}
	var lines []string
	for i := range d.Len() {
		for _, line := range r.Lines(d.Block(i), width, "", nil) {
			lines = append(lines, line.Text)
		}
	}
	return lines
}

func whole(kind Kind, text string) *Document {
	d := New(kind)
	d.Set(text)
	return d
}

func screen(text string, width int) string {
	lines := draw(whole(Prose, text), width)
	for i, line := range lines {
		lines[i] = strings.TrimRight(ansi.Strip(line), " ")
	}
	return strings.Join(lines, "\n")
}

func TestDrawing(t *testing.T) {
	for _, c := range []struct{ name, source, want string }{
		{"emphasis", "a **b** *c* ~~d~~ `e`", "a b c d e"},
		{"wrapping", "one two three four five six seven", "one two three four five\nsix seven"},
		{"long word", strings.Repeat("x", 30), strings.Repeat("x", 24) + "\nxxxxxx"},
		{"wide characters", strings.Repeat("漢", 14), strings.Repeat("漢", 12) + "\n漢漢"},
		{"heading", "intro\n## Title\ntext", "intro\n\nTitle\n\ntext"},
		{"nested list", "- a\n  - b\n    - c\n- d", "• a\n  • b\n    • c\n• d"},
		{"list indented by four", "1. a\n    - b\n2. c", "1. a\n   • b\n2. c"},
		{"hanging item", "- one two three four five six", "• one two three four\n  five six"},
		{"ones count up", "1. a\n\n1. b\n\n1. c", "1. a\n\n2. b\n\n3. c"},
		{"numbers are kept", "3. a\n7. b", "3. a\n7. b"},
		{"a year is no item", "It was in\n2021. Then", "It was in\n2021. Then"},
		{"code in an item", "1. run\n   ```sh\n   make\n     all\n   ```\n   then\n2. b", "1. run\n\n   │ make\n   │   all\n\n   then\n2. b"},
		{"fence on the marker's line", "- ```\n  x\n  ```\nafter", "•\n  │ x\n\nafter"},
		{"longer fence", "````md\n```\n# x\n```\n````", "│ ```\n│ # x\n│ ```"},
		{"blank lines in code", "```\na\n\n\tb\n```", "│ a\n│\n│     b"},
		{"open fence", "```go\nx := 1", "│ x := 1"},
		{"quote", "> a\n> - b", "┃ a\n┃ • b"},
		{"rule", "a\n\n* * *", "a\n\n" + strings.Repeat("─", 24)},
		{"link", "[go](https://go.dev)", "go (https://go.dev)"},
		{"link to itself", "[a.go](a.go)", "a.go"},
		{"link definition", "[1]: https://go.dev", "[1]: https://go.dev"},
		{"angle brackets", "<div>List<T></div>", "<div>List<T></div>"},
		{"entities", `&lt; \&lt; \* ` + "`&lt;`", "< &lt; * &lt;"},
		{"CRLF", "- a\r\n\r\n```\r\nb\r\n```\r\nc\r\n", "• a\n\n│ b\n\nc"},
		{"table", "| a | n |\n|---|--:|\n| 漢字 | 1 |\n| `x\\|y` | 22 |", "a      n\n────  ──\n漢字   1\nx|y   22"},
		{"squeezed table", "a|b\n-|-\nid|one two three four five six", "a   b\n──  ────────────────────\nid  one two three four\n    five six"},
		{"table as records", "first name|family name|home town\n-|-|-\nAda|King|London", "first name: Ada\nfamily name: King\nhome town: London"},
	} {
		if got := screen(c.source, 24); got != c.want {
			t.Errorf("%s:\n%s\nwant:\n%s", c.name, got, c.want)
		}
	}
}

var fragments = []string{
	"word ", "End. ", "漢字", "👩‍💻", "e\u0301", "\n", "\n", "\n\n", "\r\n", "  ", "\t", "- ", "1. ", "> ", "## ", "```", "```go\n", "~~~\n",
	"**", "*", "`", "[a](https://b.c)", "| a | b |\n", "|---|---|\n", "\x1b[2J", "\x1b]0;x\a", "&#27;[2J", "\\", "===\n",
	strings.Repeat("Long line. ", 300), strings.Repeat("x\n", 100), strings.Repeat("| 1 | 2 |\n", 300),
}

func TestStreamedEqualsWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(fragments), 0, 40).Draw(t, "fragments"), "")
		kind, width := rapid.SampledFrom([]Kind{Prose, Prose, Words}).Draw(t, "kind"), rapid.IntRange(8, 100).Draw(t, "width")
		streamed := New(kind)
		for at := 0; at < len(text); {
			at = min(len(text), at+rapid.SampledFrom([]int{1, 2, 3, 7, 50, 900}).Draw(t, "piece"))
			streamed.Set(text[:at])
		}
		want := draw(whole(kind, text), width)
		if diff := cmp.Diff(want, draw(streamed, width)); diff != "" {
			t.Fatal(diff)
		}
		checkLines(t, want, width)
	})
}

func checkLines(t interface{ Fatalf(string, ...any) }, lines []string, width int) {
	ours := regexp.MustCompile("\x1b\\[[0-9;]*m|\x1b]8;;(https?://[!-~]*)?\a")
	for _, line := range lines {
		if bare := ours.ReplaceAllString(line, ""); plain.Line(bare) != bare {
			t.Fatalf("%q holds a control character", line)
		}
		if got := ansi.StringWidth(line); got > width {
			t.Fatalf("%q is %d wide, in %d", line, got, width)
		}
	}
}

func FuzzLines(f *testing.F) {
	for _, seed := range []string{
		"&#27;[2J &#x9b;2J &#7; &#13; &#10; &#x202e;", "[a](https://x/&#27;]0;y&#7;) <https://a\x1b.b>", "![\x9b](\x1b)", "```\x1b\n\x1b[31m\n",
		"|&#27;|漢|\n|-|-|\n|a<br>b|**❤**\ufe0f|", "> > > > > > > > - 1. a", "```diff\n+a\x07\n", "a\rb\r\n\xff",
	} {
		f.Add(seed, uint8(20))
	}
	f.Fuzz(func(t *testing.T, text string, n uint8) {
		width := 4 + int(n%100)
		for _, kind := range []Kind{Prose, Words, Output, Diff} {
			checkLines(t, draw(whole(kind, text), width), width)
		}
	})
}

func longTexts(n int) map[string]string {
	return map[string]string{
		"code":      "```go\n" + strings.Repeat("x := call(y)\n", n/13),
		"list":      strings.Repeat("- an item\n", n/10),
		"table":     "a|b\n-|-\n" + strings.Repeat("one|two\n", n/8),
		"quote":     strings.Repeat("> a line\n", n/9),
		"paragraph": strings.Repeat("Some words. ", n/12),
		"word":      strings.Repeat("漢", n/3),
		"quotes":    strings.Repeat(">", n),
		"bullets":   strings.Repeat("- ", n/2) + "x",
		"brackets":  strings.Repeat("[", n),
		"links":     strings.Repeat("[a](", n/4),
		"emphasis":  strings.Repeat("*a _", n/4),
		"columns":   strings.Repeat("|a", 1000) + "\n" + strings.Repeat("|-", 1000) + "\n" + strings.Repeat("a\n", n/2),
	}
}

func TestNoBlockIsLarge(t *testing.T) {
	for name, text := range longTexts(1 << 20) {
		d := whole(Prose, text)
		for i := range d.Len() {
			if size := len(d.Block(i).Text()); size > 4*maxBlock {
				t.Fatalf("%s: block %d has %d bytes", name, i, size)
			}
		}
		r := Renderer{}
		if lines := r.Lines(d.Block(0), 80, "", nil); len(lines) > maxBlock {
			t.Errorf("%s: one block takes %d lines", name, len(lines))
		}
	}
}

func TestCutsLoseNothing(t *testing.T) {
	var code, table strings.Builder
	for i := range 900 {
		fmt.Fprintf(&code, "line%d\n\n", i)
		fmt.Fprintf(&table, "row%d|x\n", i)
	}
	code.WriteString(strings.Repeat("long ", 3000))
	if got := CodeBlocks("a\n```\n" + code.String() + "\n```\n- b\n  ~~~\n  c\n  ~~~"); !slices.Equal(got, []string{code.String(), "c"}) {
		t.Errorf("got %d blocks, or the wrong ones", len(got))
	}
	if got := screen("name|v\n-|-\n"+table.String(), 40); strings.Count(got, "row") != 900 || strings.Contains(got, "|") {
		t.Errorf("a long table lost rows or its shape:\n%s", got)
	}
	words := strings.Repeat("Some more words. ", 1000)
	if got := screen(words, 40); !slices.Equal(strings.Fields(got), strings.Fields(words)) {
		t.Error("a long paragraph lost or broke words")
	}
}

func TestDiffCountsTellCommentsFromFileNames(t *testing.T) {
	added, removed := DiffCounts("--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1,3 @@\n--- old\n+++ new\n+x\n y\n")
	if added != 2 || removed != 1 {
		t.Errorf("got +%d -%d", added, removed)
	}
}

// BenchmarkDelta adds to a long text and draws its last block.
func BenchmarkDelta(b *testing.B) {
	for name, text := range longTexts(10 << 20) {
		b.Run(name, func(b *testing.B) {
			d, r, at := New(Prose), Renderer{}, len(text)/2
			for d.Set(text[:at]); b.Loop(); {
				at = min(at+101, len(text))
				d.Set(text[:at])
				r.Lines(d.Block(d.Len()-1), 100, "", nil)
			}
		})
	}
}
