package tui

import (
	"cmp"
	"context"
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/tui/widget"
	"github.com/staple/staple/wire"
)

// A turn is what the screen knows of the open conversation's turn.
type turn struct {
	owned map[string]bool // the conversations whose running turn this terminal started

	running  bool // when last looked at
	stopping bool
	ticking  bool // the clock's next second is due
	approval *approval
	answered string // the id of an approval whose answer is on its way
}

// reappear is for when the question comes back into sight: the Enter or the
// click that brought it back must not answer it.
func (t *turn) reappear() tea.Cmd {
	if t.approval == nil {
		return nil
	}
	return t.approval.awaitPause()
}

// watching reports whether the running turn was started somewhere else.
func (c *chat) watching() bool {
	return c.conv.running() && !c.turn.owned[c.conv.agent.ID] && !c.outbox.sending() && c.turn.approval == nil
}

// observeTurn acts on what has become of the turn since the last update.
func (c *chat) observeTurn() tea.Cmd {
	cmds := []tea.Cmd{c.observeApproval(), c.tick()}
	for _, key := range c.conv.sent.takeRefused() {
		cmds = append(cmds, c.composer.Recall(key))
	}
	if t, running := &c.turn, c.conv.running(); running != t.running {
		if t.running = running; !running && t.owned[c.conv.agent.ID] && !t.stopping {
			cmds = append(cmds, c.notifier.finished("Staple has finished"))
		}
	}
	if !c.turn.running && !c.outbox.sending() {
		c.turn.stopping = false
		if c.conv.loaded() && c.conv.feed == nil {
			delete(c.turn.owned, c.conv.agent.ID)
		}
	}
	return tea.Batch(cmds...)
}

func (c *chat) observeApproval() tea.Cmd {
	t := &c.turn
	call, asking := c.conv.asking()
	switch {
	case !asking || call.Approval.ID == t.answered || t.stopping:
		t.approval = nil
	case t.approval == nil || t.approval.call.Approval.ID != call.Approval.ID:
		t.approval = newApproval(call)
		return tea.Batch(t.approval.awaitPause(), c.notifier.needed("Staple needs your approval"))
	}
	return nil
}

// tick redraws the clock each second, and only while the agent works.
func (c *chat) tick() tea.Cmd {
	if c.turn.ticking || !c.conv.running() || c.turn.approval != nil {
		return nil
	}
	c.turn.ticking = true
	return widget.After(time.Second-c.elapsed()%time.Second, func() tea.Cmd {
		c.turn.ticking = false
		return nil
	})
}

func (c *chat) elapsed() time.Duration {
	if started := c.conv.state.RunStartedAt; started != 0 {
		return max(time.Since(time.UnixMilli(started)), 0)
	}
	return 0
}

func (c *chat) answer(reply wire.Answer) tea.Cmd {
	id := c.turn.approval.call.Approval.ID
	c.turn.answered = id
	c.conv.view.Bottom()
	return c.outbox.add(job{
		to: c.conv, startsTurn: true,
		work: func(ctx context.Context, agent wire.Agent) (wire.Agent, error) {
			return c.Client.Answer(ctx, agent.ID, id, reply)
		},
		done: func(err error) tea.Cmd {
			if err != nil {
				c.turn.answered = ""
			}
			return c.notice.fail(err)
		},
	})
}

// stop goes past the outbox, unless the turn to stop may still be in it.
func (c *chat) stop() tea.Cmd {
	c.turn.stopping = true
	conv, agent := c.conv, c.conv.agent
	work := func(ctx context.Context, agent wire.Agent) (wire.Agent, error) {
		if agent.ID == "" {
			return agent, nil
		}
		return c.Client.Stop(ctx, agent.ID)
	}
	done := func(err error) tea.Cmd {
		c.turn.stopping = c.turn.stopping && err == nil
		return tea.Batch(c.notice.fail(err), conv.sync())
	}
	if c.outbox.sending() {
		return c.outbox.add(job{to: conv, work: work, done: done})
	}
	return widget.Do(func() (wire.Agent, error) { return work(c.ctx, agent) }, func(_ wire.Agent, err error) tea.Cmd { return done(err) })
}

// unreachable is why the server cannot be reached, while it cannot.
func (c *chat) unreachable() error { return cmp.Or(c.outbox.trouble, c.conv.offline) }

// activity says in a few words what is going on, or is empty when nothing is.
func (c *chat) activity(on widget.Canvas) string {
	clock := ""
	if elapsed := c.elapsed(); elapsed >= time.Second {
		clock = on.Dim.Render(fmt.Sprint(" ", elapsed.Truncate(time.Second)))
	}
	switch {
	case c.unreachable() != nil:
		return on.Warn.Render("○ No answer from the server; trying again")
	case !c.conv.running() || c.turn.approval != nil:
		return ""
	case c.turn.stopping:
		return on.Warn.Render("■ Stopping…")
	case c.watching():
		return on.Warn.Render("◉ Watching a turn started elsewhere") + clock
	}
	return on.Accent.Render("◆ "+doing(c.conv.turn)) + clock
}

func doing(turn wire.Message) string {
	if n := len(turn.Parts); n > 0 && turn.FinishedAt == 0 && turn.Parts[n-1].Type == wire.ReasoningPart {
		return "Thinking…"
	}
	return "Working…"
}
