package service

import (
	"context"
	"errors"

	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

// Why a run is cut short.
var (
	errClosing  = &wire.Error{Word: wire.Unavailable, Detail: "Staple is shutting down"}
	errStopped  = errors.New("stopped")
	errFenced   = errors.New("the turn is no longer this process's")
	errConfined = errors.New("the server has gained an account")
)

// ownership sees that a Running turn has one owner: locks does it on SQLite,
// and leases on Postgres.
type ownership interface {
	// assign finds an owner for the run that tx has begun. What it returns is
	// called with the transaction's result.
	assign(tx *store.Tx) (done func(store.Conversation, error), err error)
	// suspect reports whether c's turn may have lost its owner, with nobody to notice.
	suspect(c store.Conversation) bool
	// reap settles a suspect turn, if it has.
	reap(tx *store.Tx) error
	// leave settles a turn whose owner is shutting down.
	leave(tx *store.Tx) error
}

// A run is a turn that this process owns.
type run struct {
	id     string // of the conversation
	number int64  // store.Turn.Run
	ctx    context.Context
	cancel context.CancelCauseFunc
	unlock func()
}

// change is store.Update, minding owners: it first abandons a turn that has
// lost its own, and afterwards runs the turn that f has made ready.
func (s *Service) change(ctx context.Context, c store.Conversation, d store.Durability, f func(*store.Tx) error) (store.Conversation, error) {
	return s.withOwner(f, func(f func(*store.Tx) error) (store.Conversation, error) {
		return s.store.Update(ctx, c.Account, c.ID, d, f)
	})
}

// create is change for store.Create.
func (s *Service) create(ctx context.Context, c store.Conversation, key string, f func(*store.Tx) error) (store.Conversation, error) {
	return s.withOwner(f, func(f func(*store.Tx) error) (store.Conversation, error) {
		return s.store.Create(ctx, c, key, f)
	})
}

func (s *Service) withOwner(f func(*store.Tx) error, write func(func(*store.Tx) error) (store.Conversation, error)) (store.Conversation, error) {
	var done func(store.Conversation, error)
	c, err := write(func(tx *store.Tx) (err error) {
		if err := s.owners.reap(tx); err != nil {
			return err
		}
		before := tx.Turn
		if err := f(tx); err != nil || tx.Turn.Run == before.Run {
			return err
		}
		if before.Phase != store.Running {
			if err := s.admitTurn(tx); err != nil {
				return err
			}
		}
		done, err = s.owners.assign(tx)
		return err
	})
	if done != nil {
		done(c, err)
	}
	return c, err
}

// revisit returns c as it stands once a lost turn has been abandoned.
func (s *Service) revisit(ctx context.Context, c store.Conversation) (store.Conversation, error) {
	if !s.owners.suspect(c) {
		return c, nil
	}
	return s.change(ctx, c, store.Quick, func(*store.Tx) error { return nil })
}

// enrol records that this process owns c's turn. The caller must release the
// run, and then call s.running.Done.
func (s *Service) enrol(c store.Conversation, unlock func()) (*run, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errClosing
	}
	if earlier := s.runs[c.ID]; earlier != nil && earlier.number > c.Turn.Run {
		return nil, errFenced
	} else if earlier != nil {
		earlier.cancel(errFenced)
	}
	r := &run{id: c.ID, number: c.Turn.Run, unlock: unlock}
	r.ctx, r.cancel = context.WithCancelCause(context.Background())
	s.runs[c.ID] = r
	s.running.Add(1)
	return r, nil
}

// release may be called twice.
func (s *Service) release(r *run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.runs[r.id] == r {
		delete(s.runs, r.id)
	}
	r.cancel(nil)
	r.unlock()
}

func (s *Service) owns(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.runs[id] != nil
}
