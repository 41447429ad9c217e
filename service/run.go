package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/staple/staple/harness"
	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

// pollEvery is how soon a change by another process is noticed, a stop included.
const pollEvery = 50 * time.Millisecond

// run carries a turn through to its end, or to an approval.
func (s *Service) run(c store.Conversation, r *run) {
	defer s.release(r) // if the end cannot be written, the turn is found to have lost its owner
	j := newJournal(s, c, r.number)
	var helpers sync.WaitGroup
	helpers.Go(func() { r.cancel(j.keepFlushing(r.ctx)) })
	helpers.Go(func() { r.cancel(s.awaitStop(r.ctx, c, r.number)) })
	outcome := s.runHarness(r.ctx, c, j)
	cause := context.Cause(r.ctx)
	r.cancel(nil)
	helpers.Wait()

	ending, settle := string(cmp.Or(outcome.Ending, "completed")), func(tx *store.Tx) error { return end(tx, outcome) }
	switch {
	case errors.Is(cause, errFenced):
		s.logEnd(c, "fenced")
		return
	case outcome.Asking:
		ending, settle = "asking", park
	case cause == nil || outcome.Ending == "" || errors.Is(cause, errStopped):
	case errors.Is(cause, errClosing):
		ending, settle = "left", s.owners.leave
	case errors.Is(cause, errConfined):
		ending, settle = "left", handOver
	default:
		outcome = j.fail(fmt.Errorf("the answer could not be saved: %w", cause))
		ending = string(outcome.Ending)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.ctx), store.LeaseLife)
	defer cancel()
	_ = j.Sync(ctx) // shows the last words before the wait for the disk; a failure comes again below
	_, err := outlast(ctx, func() (store.Conversation, error) {
		return s.change(ctx, c, store.Synced, func(tx *store.Tx) error {
			if err := j.write(tx); err != nil {
				return err
			}
			if s.release(r); tx.Turn.StopAsked {
				return end(tx, outcome)
			}
			return settle(tx)
		})
	})
	switch {
	case errors.Is(err, errFenced):
		s.logEnd(c, "fenced")
	case err != nil:
		s.logFault("a turn's end could not be saved", err, "conversation", c.ID)
	default:
		s.logEnd(c, ending)
	}
}

func (s *Service) logEnd(c store.Conversation, ending string) {
	s.metrics.turn(ending)
	s.log.Info("turn", "conversation", c.ID, "run", c.Turn.Run, "ending", ending)
}

func (s *Service) runHarness(ctx context.Context, c store.Conversation, j *journal) (outcome harness.Outcome) {
	defer func() { // one conversation's bug must not end the others, or leave the terminal raw
		if p := recover(); p != nil {
			outcome = j.fail(fmt.Errorf("a bug in Staple ended this turn: %v", p))
		}
	}()
	if c.Turn.StopAsked { // while it waited in the queue
		return harness.Outcome{Ending: wire.EndedStopped}
	}
	messages, err := outlast(ctx, func() ([]wire.Message, error) { return s.store.Messages(ctx, c.Account, c.ID) })
	if err != nil {
		return j.fail(err)
	}
	if i := slices.IndexFunc(messages, func(m wire.Message) bool { return m.Seq == c.Turn.Seq }); i >= 0 {
		j.parts = len(messages[i].Parts)
	}
	h, err := outlast(ctx, func() (*harness.Harness, error) { return s.harness(ctx, c) })
	if err == nil {
		h.Model, err = s.model(c.Model)
	}
	if err != nil {
		return j.fail(err)
	}
	return h.Run(ctx, harness.Request{
		SessionID: c.ID, Messages: messages, ReplyID: *c.TurnID,
		Mode: c.Approve, Effort: c.Effort, Compact: c.Turn.Job.Compact, Command: c.Turn.Job.Command,
	}, j)
}

// awaitStop returns why the run must end, or nil once ctx has.
func (s *Service) awaitStop(ctx context.Context, c store.Conversation, number int64) error {
	watch := s.store.WatchAsOwner(c.ID)
	defer watch.Close()
	for more := true; more; more = watch.Wait(ctx, pollEvery) == nil {
		switch now, err := outlast(ctx, func() (store.Conversation, error) { return s.store.Conversation(ctx, c.Account, c.ID) }); {
		case wire.Is(err, wire.NotFound), err == nil && now.Turn.Run != number:
			return errFenced
		case now.Turn.StopAsked:
			return errStopped
		}
	}
	return nil
}
