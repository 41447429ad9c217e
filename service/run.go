package service

import (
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
	defer s.release(c.ID, r) // if the end cannot be written, the next reader abandons the turn
	j := newJournal(s, c, r.number)
	var helpers sync.WaitGroup
	helpers.Go(func() { r.cancel(j.keepFlushing(r.ctx)) })
	helpers.Go(func() { r.cancel(s.awaitStop(r.ctx, c, r.number)) })
	outcome := s.runHarness(r.ctx, c, j)
	cause := context.Cause(r.ctx)
	r.cancel(nil)
	helpers.Wait()

	if cause != nil && !errors.Is(cause, errStopped) && !errors.Is(cause, errClosing) {
		outcome = j.fail(fmt.Errorf("the answer could not be saved: %w", cause))
	}
	ctx := context.WithoutCancel(r.ctx)
	_ = j.Sync(ctx) // shows the last words before the wait for the disk; a failure comes again below
	_, err := s.change(ctx, c, store.Synced, func(tx *store.Tx) error {
		if err := j.write(tx, j.take()); err != nil {
			return err
		}
		s.release(c.ID, r)
		switch {
		case outcome.Asking && !tx.Turn.StopAsked:
			return park(tx)
		case errors.Is(cause, errClosing):
			return abandon(tx)
		}
		return end(tx, outcome)
	})
	if err != nil {
		s.log.Error("a turn's end could not be saved", "conversation", c.ID)
	}
}

func (s *Service) runHarness(ctx context.Context, c store.Conversation, j *journal) (outcome harness.Outcome) {
	defer func() { // one conversation's bug must not end the others, or leave the terminal raw
		if p := recover(); p != nil {
			outcome = j.fail(fmt.Errorf("a bug in Staple ended this turn: %v", p))
		}
	}()
	messages, err := s.store.Messages(ctx, c.Account, c.ID)
	if err != nil {
		return j.fail(err)
	}
	if i := slices.IndexFunc(messages, func(m wire.Message) bool { return m.Seq == c.Turn.Seq }); i >= 0 {
		j.parts = len(messages[i].Parts)
	}
	h, err := s.harness(ctx, c)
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
	watch := s.store.Watch(c.ID)
	defer watch.Close()
	for watch.Wait(ctx, pollEvery) == nil {
		switch now, err := s.store.Conversation(ctx, c.Account, c.ID); {
		case wire.Is(err, wire.NotFound), err == nil && now.Turn.Run != number:
			return errFenced
		case now.Turn.StopAsked:
			return errStopped
		}
	}
	return nil
}

// harness returns the conversation's harness, with no Model yet.
func (s *Service) harness(ctx context.Context, c store.Conversation) (*harness.Harness, error) {
	host, err := s.host(ctx, c)
	return &harness.Harness{
		Host:   host,
		Files:  conversationFiles{s.store, c.Account, c.ID},
		Tools:  s.cfg.Tools,
		Copies: s.copies,
	}, err
}

// host returns where the files and commands of the conversation's project live.
func (s *Service) host(ctx context.Context, c store.Conversation) (*harness.Local, error) {
	plan, err := s.store.Plan(ctx, c.Account, c.PlanID)
	if err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hosts[plan.ID] == nil {
		s.hosts[plan.ID] = &harness.Local{
			Project:  plan.Directory,
			Sessions: s.path(sessionsFolder),
			Rules:    s.path(rulesFolder, plan.ID),
			Hidden:   append([]string{s.path(copiesFolder), s.path(locksFolder), s.path(rulesFolder)}, s.cfg.Hidden...),
			Secrets:  s.cfg.Secrets,
		}
	}
	return s.hosts[plan.ID], nil
}
