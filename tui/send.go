package tui

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/client"
	"github.com/staple/staple/composer"
	"github.com/staple/staple/tui/widget"
	"github.com/staple/staple/wire"
)

// progressInterval is how often an upload's bar moves.
const progressInterval = 100 * time.Millisecond

// A sending is a message between the composer and the service.
type sending struct {
	composer.SendMsg
	staged   int64        // bytes to upload
	uploaded atomic.Int64 // of those
	settled  bool
	shown    progress // by the composer
}

func (s *sending) uploading() bool { return s.uploaded.Load() < s.staged }

// shellCommand is the command in "!command". Markdown's "![image]" is not one.
func shellCommand(words string) (string, bool) {
	command, ok := strings.CutPrefix(words, "!")
	return command, ok && !strings.HasPrefix(command, "[")
}

func (c *chat) send(msg composer.SendMsg) tea.Cmd {
	s, conv := &sending{SendMsg: msg}, c.conv
	for _, file := range msg.Files {
		if file.Route == wire.Staged {
			s.staged += file.Bytes
		}
	}
	conv.sent.add(msg)
	conv.view.Bottom()
	return tea.Batch(s.pulse(), c.outbox.add(job{
		to: conv, message: s, startsTurn: !c.watching(), patient: true,
		work: func(ctx context.Context, agent wire.Agent) (wire.Agent, error) {
			return s.deliver(ctx, c.Client, agent)
		},
		done: func(err error) tea.Cmd {
			if s.settled = true; err != nil {
				return c.composer.Failed(s.Key, err)
			}
			return c.composer.Sent(s.Key)
		},
	}))
}

// pulse has the screen drawn again for as long as an upload's bar may move.
func (s *sending) pulse() tea.Cmd {
	if s.staged == 0 || s.settled {
		return nil
	}
	return widget.After(progressInterval, s.pulse)
}

type progress struct {
	status      string
	done, total int64
}

// showProgress tells the composer how each message in the outbox is getting on.
func (c *chat) showProgress() {
	for _, j := range c.outbox.jobs {
		s, now := j.message, progress{}
		switch {
		case s == nil:
			continue
		case s.uploading() && s.uploaded.Load() > 0:
			now = progress{"uploading", s.uploaded.Load(), s.staged}
		case c.outbox.trouble != nil:
			now.status = "waiting for the server"
		case s.staged > 0:
			now.status = "sending"
		}
		if now != s.shown {
			s.shown = now
			c.composer.Sending(s.Key, now.status, now.done, now.total)
		}
	}
}

// deliver is safe to repeat: the service knows the message by its key.
func (s *sending) deliver(ctx context.Context, service *client.Client, agent wire.Agent) (wire.Agent, error) {
	if agent.Model == "" {
		return agent, errNoModel
	}
	start := wire.Start{IdempotencyKey: s.Key, Choice: choiceOf(agent), Approve: agent.Approve}
	if command, ok := shellCommand(s.Words); ok {
		return s.run(ctx, service, agent, start, command)
	}
	attachments, err := client.Attach(ctx, service, s.Files, s.uploaded.Store)
	switch {
	case err != nil:
		s.uploaded.Store(0)
		return agent, err
	case agent.ID == "":
		start.Task, start.Attachments = &s.Words, attachments
		return service.Start(ctx, agent.PlanID, start)
	}
	return service.Send(ctx, agent.ID, wire.Send{Text: s.Words, ClientKey: s.Key, Attachments: attachments})
}

func (s *sending) run(ctx context.Context, service *client.Client, agent wire.Agent, start wire.Start, command string) (_ wire.Agent, err error) {
	shell := wire.Shell{Command: command, ClientKey: s.Key}
	if len(s.Files) > 0 {
		return agent, errors.New("a command takes no files; remove them, or the ! that makes it one")
	}
	if err = shell.Validate(); err == nil && agent.ID == "" {
		agent, err = service.Start(ctx, agent.PlanID, start)
	}
	if err != nil {
		return agent, err
	}
	return service.Shell(ctx, agent.ID, shell)
}
