package service

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

// windDown is how long a stopped turn is given to end. It takes far less,
// unless its owner is frozen.
const windDown = 5 * time.Second

var errBusy = &wire.Error{Word: wire.AgentNotReady, Detail: "a turn is running; stop it, or wait for it to end"}

func (s *Service) stop(c *call) (wire.AgentAnswer, error) {
	return agentAnswer(s.change(c.ctx, c.agent, store.Quick, func(tx *store.Tx) error {
		if tx.Turn.Seq != c.agent.Turn.Seq { // a later turn was not asked to stop
			return nil
		}
		return askStop(tx)
	}))
}

// rest stops the conversation's turn and waits for it to end.
func (s *Service) rest(ctx context.Context, c store.Conversation) error {
	watch := s.store.Watch(c.ID)
	defer watch.Close()
	ctx, cancel := context.WithTimeout(ctx, windDown)
	defer cancel()
	for {
		now, err := s.change(ctx, c, store.Quick, askStop)
		if err != nil || now.Turn.Phase == store.Resting {
			return err
		}
		if watch.Wait(ctx, pollEvery) != nil {
			return errBusy
		}
	}
}

func (s *Service) patchAgent(c *call, patch *wire.AgentPatch) (answer wire.AgentAnswer, err error) {
	switch {
	case patch.Archived != nil && *patch.Archived:
		err = s.rest(c.ctx, c.agent)
	case patch.Model != "":
		_, err = s.model(patch.Model)
	}
	if err != nil {
		return answer, err
	}
	return agentAnswer(s.change(c.ctx, c.agent, store.Synced, func(tx *store.Tx) error {
		switch {
		case patch.Title != nil:
			return tx.Rename(*patch.Title)
		case patch.Archived != nil:
			stamp(&tx.ArchivedAt, patch.Archived)
		case patch.Approve != "":
			tx.Approve = patch.Approve
		default:
			tx.Model, tx.Effort, tx.ContextWindow = patch.Model, patch.Effort, patch.ContextWindow
		}
		return nil
	}))
}

func (s *Service) answerApproval(c *call, answer *wire.Answer) (wire.AgentAnswer, error) {
	return agentAnswer(s.approve(c.ctx, c.agent, c.r.PathValue("approval"), *answer))
}

// approve answers an approval of the newest turn. A reader can see the question
// a moment before its turn is parked, so this waits for that.
func (s *Service) approve(ctx context.Context, c store.Conversation, approvalID string, answer wire.Answer) (store.Conversation, error) {
	watch := s.store.Watch(c.ID)
	defer watch.Close()
	ctx, cancel := context.WithTimeout(ctx, windDown)
	defer cancel()
	for {
		now, err := s.change(ctx, c, store.Synced, func(tx *store.Tx) error { return settle(tx, approvalID, answer) })
		if !wire.Is(err, wire.AgentNotReady) || watch.Wait(ctx, pollEvery) != nil {
			return now, err
		}
	}
}

func settle(tx *store.Tx, approvalID string, answer wire.Answer) error {
	errUnknown := wire.Refuse(wire.NotFound, "the turn is not waiting for that approval")
	if tx.TurnID == nil {
		return errUnknown
	}
	reply, err := tx.Reply()
	i := slices.IndexFunc(reply.Parts, func(p wire.Part) bool { return p.Approval != nil && p.Approval.ID == approvalID })
	switch {
	case err != nil:
		return err
	case i < 0:
		return errUnknown
	case reply.Parts[i].State != wire.ApprovalRequested: // a repeat changes nothing
		return nil
	case tx.Turn.Phase != store.Asking:
		return errBusy
	}
	return resume(tx, approvalID, answer)
}

func (s *Service) compact(c *call) (wire.AgentAnswer, error) {
	if c.agent.Seq == 0 {
		return wire.AgentAnswer{}, wire.Invalid("there is nothing to compact yet")
	}
	return s.beginJob(c, store.Job{Compact: true}, "")
}

func (s *Service) shell(c *call, shell *wire.Shell) (wire.AgentAnswer, error) {
	return s.beginJob(c, store.Job{Command: shell.Command}, shell.ClientKey)
}

func (s *Service) beginJob(c *call, job store.Job, key string) (wire.AgentAnswer, error) {
	if err := cmp.Or(s.writable(c.ctx, c.agent), s.store.Fits(c.ctx, c.account, int64(len(job.Command)))); err != nil {
		return wire.AgentAnswer{}, err
	}
	return agentAnswer(s.change(c.ctx, c.agent, store.Synced, func(tx *store.Tx) error {
		if _, repeat, err := tx.Keyed(key); repeat || err != nil {
			return err
		}
		if tx.Turn.Phase != store.Resting {
			return errBusy
		}
		return begin(tx, job, key)
	}))
}
