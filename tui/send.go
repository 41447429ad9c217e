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
	waits := func(error) { c.composer.Sending(s.Key, "waiting for the server", 0, 0) }
	if c.outbox.waiting {
		waits(nil)
	}
	conv.sent[wire.Trim(s.Words)] = s.Key
	conv.view.Bottom()
	return tea.Batch(c.showProgress(s), c.outbox.add(job{
		to: conv, message: s, startsTurn: !c.watching(), waits: waits,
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

func (c *chat) showProgress(s *sending) tea.Cmd {
	if s.staged == 0 || s.settled {
		return nil
	}
	if !c.outbox.waiting || s.uploaded.Load() > 0 {
		c.composer.Sending(s.Key, "uploading", s.uploaded.Load(), s.staged)
	}
	return widget.After(progressInterval, func() tea.Cmd { return c.showProgress(s) })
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
