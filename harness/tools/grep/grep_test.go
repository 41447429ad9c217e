package grep

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func scan(p *Pattern, text string) (lines []string) {
	p.Scan(iotest.HalfReader(strings.NewReader(text)), func(m Match) bool {
		lines = append(lines, fmt.Sprintf("%d:%s", m.Number, m.Line))
		return true
	})
	return lines
}

func agreeWithRegexp(t *testing.T, expr, text string) {
	p, err := Compile(expr)
	if err != nil || strings.Contains(text, "\x00") || text >= "\xef" {
		return
	}
	re := regexp.MustCompile(expr)
	var want []string
	for i, line := range slices.Collect(strings.Lines(text)) {
		if line = strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"); re.MatchString(line) {
			want = append(want, fmt.Sprintf("%d:%s", i+1, line))
		}
	}
	if got := scan(p, text); !slices.Equal(got, want) {
		t.Fatalf("%q finds %d lines, want %d: %.200q, %.200q", expr, len(got), len(want), got, want)
	}
}

func TestRandomPatternsAgreeWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	pick := func(n int, parts ...string) string {
		var s strings.Builder
		for range n {
			s.WriteString(parts[random.IntN(len(parts))])
		}
		return s.String()
	}
	for i := range 3000 {
		expr := pick(1+random.IntN(5), "ab", "B", "k", "s", "é", "(?i)", "|", "*", "+", "?", ".", `\b`, `\B`, "^", "$", "[ab]", `\w`, `\s`, "(ab|k)", "{2}", `\x{FFFD}`, `[^a]`, `\pL`)
		size := 60
		if i%300 == 0 {
			size = 2 * chunkBytes
		}
		agreeWithRegexp(t, expr, pick(size, "a", "b", "ab", "B", "AB", "K", "\u212a", "ſ", "é", "É", " ", "\n", "\r\n", "\xc3", "[", "@"))
	}
}

func TestLongLinesBOMsAndBinaries(t *testing.T) {
	p, _ := Compile("^x+needle$")
	long := strings.Repeat("x", 3*chunkBytes) + "needle"
	for text, want := range map[string][]string{
		"a\n" + long + "\nxneedle": {"2:" + long, "3:xneedle"},
		"\uFEFFxneedle\r\n":        {"1:xneedle"},
		"\xff\xfe" + strings.Join(strings.Split("xneedle\n", ""), "\x00") + "\x00": {"1:xneedle"},
		"\x00\nxneedle": nil,
	} {
		if got := scan(p, text); !slices.Equal(got, want) {
			t.Errorf("%.20q: got %.40q", text, got)
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add(`(?i)func \w+|x$`, "FUNC a\r\nx\r\n")
	f.Fuzz(agreeWithRegexp)
}
