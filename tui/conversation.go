package tui

import (
	"cmp"
	"context"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/client"
	"github.com/staple/staple/transcript"
	"github.com/staple/staple/tui/widget"
	"github.com/staple/staple/wire"
)

// The first page is small, so that resuming costs the same for any length.
const (
	firstPageRows = 12
	olderPageRows = 100
)

// A conversation is the screen's copy of one on the service. It reads the
// newest page, follows while a turn runs, and fetches older pages as they are
// wanted. Between turns it asks nothing until sync is called.
type conversation struct {
	ctx    context.Context
	leave  context.CancelFunc
	client *client.Client
	view   *transcript.Model
	failed func(error) tea.Cmd

	agent      wire.Agent // has no ID until it has begun
	project    string
	beforePlan wire.Mode
	sent       sentLog

	state   wire.Page    // the newest page, without its rows
	turn    wire.Message // the newest assistant row, as last sent whole or with its new parts
	offline error        // why the service cannot be reached

	feed   *feed
	behind bool // something was done that the feed may end without seeing

	older     int64 // where the next older page ends; 0 when there is none
	loading   bool
	wanted    string // a message to jump to, once it is loaded
	wantedAll bool
}

func (v *conversation) title() string {
	if title := cmp.Or(v.state.Title, v.agent.Title); title != nil {
		return *title
	}
	return ""
}

// changed takes in what was done to a conversation, if it is this one.
func (v *conversation) changed(agent wire.Agent) {
	if agent.ID == v.agent.ID {
		v.agent, v.state.Title = agent, agent.Title
	}
}

func (v *conversation) running() bool { return v.state.Status != "" && !v.state.Status.Ended() }

func (v *conversation) loaded() bool { return v.state.Cursor != "" }

// sync catches up with the service, and follows a turn if one is running.
func (v *conversation) sync() tea.Cmd {
	switch {
	case v.agent.ID == "" || v.ctx.Err() != nil:
		return nil
	case !v.loaded():
		return v.load(0, firstPageRows)
	case v.feed != nil:
		v.behind = true
		return nil
	}
	v.feed, v.behind = newFeed(), false
	return tea.Batch(v.feed.pump(v.ctx, v.client.Follow(v.ctx, v.agent.ID, v.state.Cursor)), v.feed.next)
}

// fed takes in a batch from the feed.
func (v *conversation) fed(msg fedMsg) tea.Cmd {
	for _, got := range msg.arrivals {
		if v.offline = got.err; got.err == nil {
			v.apply(got.page)
		}
	}
	if !msg.ended {
		return v.feed.next
	}
	err := v.offline
	if v.feed, v.offline = nil, nil; err != nil {
		v.state.Status = wire.Failed // nothing will say that it has ended
		return v.failed(err)
	}
	if v.behind {
		return v.sync()
	}
	return nil
}

func (v *conversation) apply(page wire.Page) {
	v.view.Apply(page)
	v.sent.watch(page)
	for _, m := range page.Messages {
		if m.Role == wire.Assistant && m.Seq >= v.turn.Seq {
			v.turn = wire.Grow(m).Message
		}
	}
	for _, growth := range page.Growth {
		if growth.ID == v.turn.ID {
			v.growTurn(growth.Deltas)
		}
	}
	page.Messages, page.Growth = nil, nil
	v.state = page
}

// growTurn leaves out appended text, which only the transcript needs.
func (v *conversation) growTurn(deltas []wire.Delta) {
	turn := wire.Growing{Message: v.turn}
	for _, delta := range deltas {
		if delta.Text == "" {
			turn.Apply(delta)
		}
	}
	v.turn = turn.Message
}

// asking is the tool call that waits for the user, if there is one.
func (v *conversation) asking() (wire.Part, bool) {
	call, ok := v.turn.Asking()
	return call, ok && v.running()
}

func (v *conversation) load(before int64, rows int) tea.Cmd {
	if v.loading {
		return nil
	}
	v.loading = true
	id := v.agent.ID
	return widget.Do(func() (wire.Page, error) {
		return v.client.Newest(v.ctx, id, before, rows)
	}, func(page wire.Page, err error) tea.Cmd {
		if err != nil {
			return v.loadFailed(before, rows, err)
		}
		v.loading, v.offline, v.older = false, nil, page.Older
		if before != 0 {
			v.view.Apply(page)
			return nil
		}
		v.apply(page)
		return v.sync()
	})
}

func (v *conversation) loadFailed(before int64, rows int, err error) tea.Cmd {
	if v.ctx.Err() == nil && v.client.Remote() && client.Passing(err) {
		v.offline = err
		return widget.After(retryPause, func() tea.Cmd {
			v.loading = false
			return v.load(before, rows)
		})
	}
	v.loading, v.older = false, 0
	return v.failed(err)
}

// fill fetches an older page if the reader is near the top or looks for something.
func (v *conversation) fill() tea.Cmd {
	if v.older != 0 && (v.wanted != "" || v.wantedAll || v.view.NearTop()) {
		return v.load(v.older, olderPageRows)
	}
	return nil
}

// jump goes to the wanted message if it is here, and gives up if it never will be.
func (v *conversation) jump() {
	if v.wanted != "" && v.loaded() && (v.view.JumpTo(v.wanted) || v.older == 0 && v.feed == nil) {
		v.wanted = ""
	}
}
