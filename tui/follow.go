package tui

import (
	"context"
	"iter"
	"time"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/time/rate"

	"github.com/staple/staple/wire"
)

const (
	// feedInterval is the least time between two drawings of a growing answer.
	// Drawing is most of what streaming costs, and 25 a second reads as smooth.
	feedInterval = 40 * time.Millisecond
	// feedBurst is how many drawings may come sooner after a quiet spell, so
	// that the start of an answer is never held back.
	feedBurst = 8
)

// An arrival is one result of client.Follow.
type arrival struct {
	page wire.Page
	err  error
}

// fedMsg carries what has arrived since the one before.
type fedMsg struct {
	feed     *feed
	arrivals []arrival
	ended    bool
}

// A feed brings the pages of a running turn to the UI loop in batches.
type feed struct {
	arrivals chan arrival
	pace     *rate.Limiter
}

func newFeed() *feed {
	return &feed{arrivals: make(chan arrival), pace: rate.NewLimiter(rate.Every(feedInterval), feedBurst)}
}

// pump is a command rather than a goroutine of ours, so that Bubble Tea
// restores the terminal should it panic.
func (f *feed) pump(ctx context.Context, pages iter.Seq2[wire.Page, error]) tea.Cmd {
	return func() tea.Msg {
		defer close(f.arrivals)
		for page, err := range pages {
			select {
			case f.arrivals <- arrival{page, err}:
			case <-ctx.Done():
				return nil
			}
		}
		return nil
	}
}

// next waits for a page, then gathers more until it is time to draw. The end
// of a turn is drawn at once.
func (f *feed) next() tea.Msg {
	msg := fedMsg{feed: f}
	var due <-chan time.Time
	for {
		select {
		case <-due:
			return msg
		case got, open := <-f.arrivals:
			if !open {
				msg.ended = true
				return msg
			}
			if msg.arrivals = append(msg.arrivals, got); got.page.Status.Ended() {
				return msg
			}
			if due == nil {
				due = time.After(f.pace.Reserve().Delay())
			}
		}
	}
}
