package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/transcript"
	"github.com/staple/staple/tui/widget"
	"github.com/staple/staple/wire"
)

var errNotBegun = errors.New("this conversation has not begun; send a message first")

// change queues a change to the open conversation, and gives the news once it is made.
func (c *chat) change(news string, work change) tea.Cmd {
	return c.outbox.add(job{to: c.conv, work: work, done: func(err error) tea.Cmd { return c.notice.report(news, err) }})
}

// begun refuses a conversation that the service does not have yet.
func begun(work change) change {
	return func(ctx context.Context, agent wire.Agent) (wire.Agent, error) {
		if agent.ID == "" {
			return agent, errNotBegun
		}
		return work(ctx, agent)
	}
}

// ask queues a request about the open conversation. Its answer is dropped if
// the user has gone to another.
func (c *chat) ask[T any](request func(ctx context.Context, id string) (T, error), show func(T) tea.Cmd) tea.Cmd {
	var answer T
	conv := c.conv
	return c.outbox.add(job{
		to: conv,
		work: begun(func(ctx context.Context, agent wire.Agent) (_ wire.Agent, err error) {
			answer, err = request(ctx, agent.ID)
			return agent, err
		}),
		done: func(err error) tea.Cmd {
			if err != nil || conv != c.conv {
				return c.notice.fail(err)
			}
			return show(answer)
		},
	})
}

// offer asks for the whole conversation, of which only the end may be loaded,
// and lets the user pick among the options made from it, newest first.
func (c *chat) offer(title, none string, options func(wire.Message) []widget.Option) tea.Cmd {
	id := c.conv.agent.ID
	if id == "" {
		return c.notice.fail(errNotBegun)
	}
	picker := widget.NewPicker(title)
	picker.Note = "Reading the conversation…"
	c.layers.show(picker)
	return widget.Do(func() (all []widget.Option, err error) {
		messages, err := c.Client.Messages(c.ctx, id)
		for _, m := range slices.Backward(messages) {
			all = append(all, options(m)...)
		}
		return all, err
	}, func(all []widget.Option, err error) tea.Cmd {
		if err != nil || len(all) == 0 {
			c.layers.close(picker)
			return c.notice.report(none, err)
		}
		picker.Note = ""
		picker.Offer(all, 0)
		return nil
	})
}

// excerpt is as much of the start of a text as a row could show.
func excerpt(text string) string {
	const widest = 200
	return strings.Join(strings.Fields(plain.Line(wire.Cut(text, widest))), " ")
}

func (c *chat) compact() tea.Cmd {
	return c.outbox.add(job{to: c.conv, startsTurn: true, done: c.notice.fail, work: begun(func(ctx context.Context, agent wire.Agent) (wire.Agent, error) {
		return c.Client.Compact(ctx, agent.ID)
	})})
}

func (c *chat) diff() tea.Cmd {
	return c.ask(func(ctx context.Context, id string) (wire.Changes, error) {
		return c.Client.Changes(ctx, id, "")
	}, func(changes wire.Changes) tea.Cmd {
		if changes.Diff == "" {
			return c.notice.say("This conversation has changed no file.")
		}
		c.layers.show(&widget.Pager{Title: "Changes to " + widget.Count(len(changes.Files), "file"), Lines: func(on widget.Canvas) []string {
			return transcript.Diff(*on.Theme, changes.Diff, on.Width)
		}})
		return nil
	})
}

func (c *chat) undo() tea.Cmd { return c.undoFrom("") }

// undoFrom says nothing itself: the service records what was taken back in the conversation.
func (c *chat) undoFrom(messageID string) tea.Cmd {
	return c.change("", begun(func(ctx context.Context, agent wire.Agent) (wire.Agent, error) {
		_, err := c.Client.Undo(ctx, agent.ID, messageID)
		return agent, err
	}))
}

func (c *chat) rewind() tea.Cmd {
	return c.offer("Take back the file changes since", "There is no message to go back to.", func(m wire.Message) []widget.Option {
		if m.Role != wire.User {
			return nil
		}
		return []widget.Option{{Label: excerpt(m.Words()), Choose: func() tea.Cmd { return c.confirmRewind(m.ID) }}}
	})
}

func (c *chat) confirmRewind(messageID string) tea.Cmd {
	return c.ask(func(ctx context.Context, id string) (wire.Changes, error) {
		return c.Client.Changes(ctx, id, messageID)
	}, func(changes wire.Changes) tea.Cmd {
		if len(changes.Files) == 0 {
			return c.notice.say("No file has been changed since that message.")
		}
		c.layers.show(&widget.Confirm{
			Title: fmt.Sprintf("Take back the changes to %s?", widget.Count(len(changes.Files), "file")),
			Text:  excerpt(strings.Join(changes.Files, ", ")), Verb: "take them back",
			Agree: func() tea.Cmd { return c.undoFrom(messageID) },
		})
		return nil
	})
}

func (c *chat) fork() tea.Cmd {
	return c.offer("Fork, keeping everything up to", "There is no message to fork from.", func(m wire.Message) []widget.Option {
		if m.Role == wire.System {
			return nil
		}
		label := "staple  " + excerpt(m.Words())
		if m.Role == wire.User {
			label = "you     " + excerpt(m.Words())
		}
		return []widget.Option{{Label: label, Choose: func() tea.Cmd { return c.forkAt(m.ID) }}}
	})
}

func (c *chat) forkAt(messageID string) tea.Cmd {
	return c.ask(func(ctx context.Context, id string) (wire.Agent, error) {
		return c.Client.Fork(ctx, id, messageID)
	}, func(fork wire.Agent) tea.Cmd {
		return tea.Batch(c.open(wire.Found{Agent: fork, Project: c.conv.project}), c.notice.say("This is the fork. The original is in the history."))
	})
}

func (c *chat) rename(title string) tea.Cmd {
	if title != "" {
		return c.setTitle(title)
	}
	c.layers.show(&widget.Prompt{Title: "Rename", Field: widget.NewField(c.conv.title(), "a title"), Accept: c.setTitle})
	return nil
}

func (c *chat) setTitle(title string) tea.Cmd {
	return c.change("Renamed.", begun(func(ctx context.Context, agent wire.Agent) (wire.Agent, error) {
		return c.Client.Patch(ctx, agent.ID, wire.AgentPatch{Title: &title})
	}))
}

func (c *chat) help() tea.Cmd {
	c.layers.show(&widget.Pager{Title: "Help", Lines: c.table.help})
	return nil
}
