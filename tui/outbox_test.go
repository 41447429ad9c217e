package tui

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/tui/widget"
	"github.com/staple/staple/wire"
)

// An outboxRig runs an outbox's commands one by one, and logs how each job ends.
type outboxRig struct {
	outbox
	conv conversation
	log  []string
}

func newOutboxRig(t *testing.T) *outboxRig {
	r := &outboxRig{}
	r.outbox = outbox{ctx: t.Context(), remote: true, settled: func(j job, agent wire.Agent) tea.Cmd {
		j.to.agent = agent
		return nil
	}}
	return r
}

// job adds its name to the conversation's id, or fails with each of errs first.
func (r *outboxRig) job(name string, message *sending, errs ...error) tea.Cmd {
	return r.add(job{
		to: &r.conv, message: message, patient: true,
		work: func(_ context.Context, agent wire.Agent) (_ wire.Agent, err error) {
			if agent.ID += name; len(errs) > 0 {
				err, errs = errs[0], errs[1:]
			}
			return agent, err
		},
		done: func(err error) tea.Cmd {
			r.log = append(r.log, fmt.Sprint(name, ": ", err))
			return nil
		},
	})
}

func step(cmd tea.Cmd) tea.Cmd { return cmd().(widget.Then)() }

func (r *outboxRig) want(t *testing.T, cmd tea.Cmd, id string, log ...string) {
	t.Helper()
	for cmd != nil {
		cmd = step(cmd)
	}
	if r.conv.agent.ID != id || !slices.Equal(r.log, log) {
		t.Errorf("the jobs made %q and ended as %q; want %q and %q", r.conv.agent.ID, r.log, id, log)
	}
}

var errDown = wire.Refuse(wire.Unavailable, "down")

func TestJobsKeepTheirOrderWhileTheServerIsDown(t *testing.T) {
	r := newOutboxRig(t)
	cmd := r.job("a", &sending{}, errDown)
	r.job("b", nil)
	r.job("c", &sending{})
	if cmd = step(cmd); !r.stalled() {
		t.Error("the message is not shown as waiting")
	}
	r.want(t, cmd, "abc", "a: <nil>", "b: <nil>", "c: <nil>")
}

func TestRefusedMessageHoldsBackLaterMessagesOnly(t *testing.T) {
	r := newOutboxRig(t)
	cmd := r.job("a", &sending{}, errors.New("refused"))
	r.job("b", nil)
	r.job("c", &sending{})
	r.want(t, cmd, "b", "a: refused", "c: refused", "b: <nil>")
}

func TestTakingBackCancelsEveryMessage(t *testing.T) {
	r := newOutboxRig(t)
	cmd := step(r.job("a", &sending{}, errDown))
	r.job("b", &sending{})
	r.takeBack()
	r.want(t, cmd, "", "a: context canceled", "b: context canceled")
}

func TestEmbeddedServiceIsNotWaitedFor(t *testing.T) {
	r := newOutboxRig(t)
	r.remote = false
	r.want(t, r.job("a", &sending{}, errDown), "", "a: down")
}
