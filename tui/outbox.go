package tui

import (
	"context"
	"slices"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/client"
	"github.com/staple/staple/tui/widget"
	"github.com/staple/staple/wire"
)

// retryPause follows the client's own quick tries. It is short, since the user
// is looking at a message that has not gone.
const retryPause = time.Second

// A change asks the service to do something to a conversation, off the UI
// loop. It is given the conversation as the changes before it left it, with no
// ID if it has not begun, and returns it as it is afterwards.
type change func(ctx context.Context, agent wire.Agent) (wire.Agent, error)

// A job is a change waiting for its turn.
type job struct {
	to   *conversation
	work change
	done func(error) tea.Cmd

	// A patient job is safe to repeat, and waits for a server that is down.
	patient bool
	// message is set for the user's message or command, which Esc takes back.
	message    *sending
	startsTurn bool // a turn that runs afterwards is this terminal's
}

// The outbox runs jobs one at a time, in the order the user asked for them, so
// a message can overtake neither another nor a change of mode or model.
type outbox struct {
	ctx    context.Context
	remote bool
	// settled takes in a job's result before its own done does.
	settled func(job, wire.Agent) tea.Cmd

	jobs    []job
	abandon context.CancelFunc // of the first job
	trouble error              // why the first job waits for the server
}

func (o *outbox) add(j job) tea.Cmd {
	if o.jobs = append(o.jobs, j); o.abandon != nil {
		return nil
	}
	return o.next()
}

func (o *outbox) next() tea.Cmd {
	if o.abandon != nil || len(o.jobs) == 0 {
		return nil
	}
	ctx, cancel := context.WithCancel(o.ctx)
	o.abandon = cancel
	return o.try(ctx, 0)
}

func (o *outbox) try(ctx context.Context, pause time.Duration) tea.Cmd {
	j, agent := o.jobs[0], o.jobs[0].to.agent
	return widget.Do(func() (wire.Agent, error) {
		select {
		case <-ctx.Done():
			return agent, ctx.Err()
		case <-time.After(pause):
			return j.work(ctx, agent)
		}
	}, func(agent wire.Agent, err error) tea.Cmd {
		if err != nil && ctx.Err() != nil {
			err = context.Canceled
		}
		if j.patient && o.remote && client.Passing(err) {
			o.trouble = err
			return o.try(ctx, retryPause)
		}
		return o.finish(agent, err)
	})
}

func (o *outbox) finish(agent wire.Agent, err error) tea.Cmd {
	j := o.jobs[0]
	o.abandon()
	o.jobs, o.abandon, o.trouble = o.jobs[1:], nil, nil
	if err == nil {
		return tea.Batch(o.settled(j, agent), j.done(nil), o.next())
	}
	cmds := []tea.Cmd{j.done(err)}
	if j.message != nil { // those after it may make no sense without it
		cmds = append(cmds, o.dropMessages(0, err))
	}
	return tea.Batch(append(cmds, o.next())...)
}

// sending reports whether there is a message that the service has not acknowledged.
func (o *outbox) sending() bool {
	return slices.ContainsFunc(o.jobs, func(j job) bool { return j.message != nil })
}

// stalled reports whether such a message is held up by an upload or by the server.
func (o *outbox) stalled() bool {
	return o.sending() && (o.trouble != nil || o.jobs[0].message != nil && o.jobs[0].message.uploading())
}

// takeBack gives up on every message. They fail in order, with context.Canceled.
func (o *outbox) takeBack() tea.Cmd {
	if o.jobs[0].message != nil {
		o.abandon()
		return nil
	}
	return o.dropMessages(1, context.Canceled)
}

func (o *outbox) dropMessages(from int, err error) tea.Cmd {
	var cmds []tea.Cmd
	jobs := o.jobs
	o.jobs = slices.Clone(jobs[:from])
	for _, j := range jobs[from:] {
		if j.message != nil {
			cmds = append(cmds, j.done(err))
		} else {
			o.jobs = append(o.jobs, j)
		}
	}
	return tea.Batch(cmds...)
}
