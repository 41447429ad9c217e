package widget_test

import (
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/staple/staple/internal/theme"
	"github.com/staple/staple/tui/widget"
)

func canvas(width int) widget.Canvas {
	return widget.Canvas{Theme: new(theme.New(true)), Width: width, Height: 20}
}

func TestHintsKeepTheLast(t *testing.T) {
	hints := []widget.Hint{{Key: "a", Does: "one"}, {Key: "b", Does: "two"}, {Key: "esc", Does: "back"}}
	for width, want := range map[int]string{25: " a one · b two · esc back", 24: " a one · esc back", 10: " esc back"} {
		if got := ansi.Strip(canvas(width).Hints(hints...)); got != want {
			t.Errorf("at %d columns: %q; want %q", width, got, want)
		}
	}
}

func TestListKeepsItsCursorInSight(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var list widget.List
		for range 20 {
			count, height := rapid.IntRange(1, 50).Draw(t, "count"), rapid.IntRange(1, 10).Draw(t, "height")
			list.Update(tea.KeyPressMsg{Code: rapid.SampledFrom([]rune{tea.KeyUp, tea.KeyDown, tea.KeyPgUp, tea.KeyPgDown}).Draw(t, "key")}, count)
			if from, to := list.Window(count, height); list.At < from || list.At >= to || to-from != min(count, height) {
				t.Fatalf("the cursor is at %d, and rows %d to %d of %d show", list.At, from, to, count)
			}
		}
	})
}

func TestFieldScrollsToItsCursorAndStaysText(t *testing.T) {
	field := widget.NewField("", "")
	field.Update(tea.PasteMsg{Content: strings.Repeat("幅", 20) + "\x1b[2J\nend\n"})
	frame := field.View(canvas(16), "> ")
	if line := frame.Lines[0]; !strings.HasSuffix(line, "幅 end ") || frame.Cursor.X != 15 || ansi.StringWidth(line) > 16 {
		t.Errorf("the field shows %q with the cursor at %d", line, frame.Cursor.X)
	}
}

func TestPickerPrefersAnExactNameAndOffersAnyOther(t *testing.T) {
	for typed, want := range map[string]string{"": "gpt-large", "gpt": "gpt", "LAR": "gpt-large", "mine": "other mine"} {
		var got string
		option := func(label string) widget.Option {
			return widget.Option{Label: label, Choose: func() tea.Cmd { got = label; return nil }}
		}
		picker := widget.NewPicker("Model")
		picker.Other = func(typed string) widget.Option { return option("other " + typed) }
		picker.Update(tea.PasteMsg{Content: typed})
		picker.Offer([]widget.Option{option("gpt-large"), option("gpt")}, 0)
		if _, done := picker.Update(tea.KeyPressMsg{Code: tea.KeyEnter}); !done || got != want {
			t.Errorf("%q chose %q; want %q", typed, got, want)
		}
	}
}
