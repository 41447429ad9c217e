package history

import (
	"context"
	"slices"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/tui/widget"
)

func TestOnlyTheNewestAnswerCounts(t *testing.T) {
	var r request
	var shown []string
	search := func(words string) tea.Cmd {
		return ask(t.Context(), &r, func(context.Context) (string, error) { return words, nil }, func(answer string, _ error) tea.Cmd {
			shown = append(shown, answer)
			return nil
		})
	}
	early := search("g")()
	late, newest := search("gr"), search("grid")
	for _, msg := range []tea.Msg{early, newest(), late()} {
		msg.(widget.Then)()
	}
	if !slices.Equal(shown, []string{"grid"}) || r.pending() {
		t.Errorf("shown %q, and pending: %v", shown, r.pending())
	}
}

func TestAge(t *testing.T) {
	now := time.Date(2027, 3, 10, 12, 0, 0, 0, time.Local)
	for past, want := range map[time.Duration]string{
		-time.Hour: "just now", 59 * time.Minute: "59m ago", 23 * time.Hour: "23h ago",
		29 * 24 * time.Hour: "29d ago", 60 * 24 * time.Hour: "9 Jan 2027",
	} {
		if got := age(now.Add(-past).UnixMilli(), now); got != want {
			t.Errorf("%v ago reads %q; want %q", past, got, want)
		}
	}
}
