package words

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/composer/drafts"
	"github.com/staple/staple/internal/theme"
)

func ctrl(code rune) tea.KeyPressMsg { return tea.KeyPressMsg{Code: code, Mod: tea.ModCtrl} }

func editor(width, height int) *Editor {
	e := New(theme.New(true))
	e.SetSize(width, height)
	return e
}

// With each fold as one digit, the editor must behave as a plain line of text.
func TestFoldIsOneCharacter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	e := editor(14, 3)
	var want []rune
	at := 0
	short := func(spans []drafts.Span) string { return strings.ReplaceAll(Join(spans), "\nfolded", "") }
	for step := range 1500 {
		switch n := random.IntN(8); {
		case n == 0 && len(want) < 30:
			digit := '0' + rune(step%10)
			before, after := e.Split()
			e.Set(append(before, drafts.Span{Text: string(digit) + "\nfolded", Folded: true}), after)
			want, at = slices.Insert(want, at, digit), at+1
		case n <= 2 && len(want) < 30:
			r := []rune("a \t\n語")[random.IntN(5)]
			e.Type(string(r))
			want, at = slices.Insert(want, at, r), at+1
		case n <= 4:
			e.Edit(ctrl('b'))
			at = max(0, at-1)
		case n == 5:
			e.Edit(ctrl('f'))
			at = min(len(want), at+1)
		case n == 6:
			if e.Edit(ctrl('h')); at > 0 {
				want, at = slices.Delete(want, at-1, at), at-1
			}
		default:
			if e.Edit(ctrl('d')); at < len(want) {
				want = slices.Delete(want, at, at+1)
			}
		}
		before, after := e.Split()
		if got, want := short(before)+"|"+short(after), string(want[:at])+"|"+string(want[at:]); got != want {
			t.Fatalf("step %d: got %q, want %q", step, got, want)
		}
	}
}

func TestYankPutsBackAKilledLineWithItsFold(t *testing.T) {
	e := editor(40, 3)
	spans := []drafts.Span{{Text: "see\t"}, {Text: "a\nb", Folded: true}, {Text: " now"}}
	e.Set(spans, nil)
	e.Edit(ctrl('u'))
	if len(e.Spans()) != 0 {
		t.Fatal(e.Spans())
	}
	if e.Yank(); !slices.Equal(e.Spans(), spans) {
		t.Fatal(e.Spans())
	}
}

func TestCursorStaysInViewAsTheWordsScroll(t *testing.T) {
	e := editor(20, 3)
	check := func(want string) {
		t.Helper()
		lines := e.Lines(-1)
		if _, y := e.Cursor(); y < 0 || y >= len(lines) || !strings.Contains(ansi.Strip(lines[y]), want) {
			t.Fatalf("row %d of %q, want %q", y, lines, want)
		}
	}
	for i := range 9 {
		e.Type(fmt.Sprint("\nline", i))
		check(fmt.Sprint("line", i))
	}
	for i := 7; i >= 0; i-- {
		e.Edit(ctrl('p'))
		check(fmt.Sprint("line", i))
	}
}

func TestNoLineIsDroppedHoweverMany(t *testing.T) {
	e, text := editor(20, 3), strings.Repeat("a\n", 20_000)
	if e.Set([]drafts.Span{{Text: text}}, nil); Join(e.Spans()) != text {
		t.Fatalf("%d bytes are left", len(Join(e.Spans())))
	}
}
