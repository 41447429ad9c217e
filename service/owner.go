package service

import (
	"context"
	"errors"
	"os"

	"github.com/gofrs/flock"

	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

// A turn's owner holds a file lock, which dies with its process. Locks are
// taken and given up only inside a write transaction, so those of different
// processes never race: a Running turn whose lock is free has lost its owner.

var (
	errClosing = &wire.Error{Word: wire.Unavailable, Detail: "Staple is shutting down"}
	errStopped = errors.New("stopped")
	errFenced  = errors.New("the turn is no longer this process's")
)

// A run is a turn that this process owns.
type run struct {
	number int64 // store.Turn.Run
	lock   *flock.Flock
	ctx    context.Context
	cancel context.CancelCauseFunc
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
	var claimed *run
	c, err := write(func(tx *store.Tx) (err error) {
		if err := s.reap(tx); err != nil {
			return err
		}
		before := tx.Turn.Run
		if err := f(tx); err != nil || tx.Turn.Run == before {
			return err
		}
		claimed, err = s.claim(tx)
		return err
	})
	switch {
	case claimed == nil:
	case err != nil:
		s.release(c.ID, claimed)
		s.running.Done()
	default:
		go func() {
			defer s.running.Done()
			s.run(c, claimed)
		}()
	}
	return c, err
}

func (s *Service) claim(tx *store.Tx) (*run, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errClosing
	}
	lock, err := s.tryLock(tx.ID)
	if err != nil {
		return nil, err
	} else if lock == nil {
		return nil, wire.Refuse(wire.AgentNotReady, "another process still holds this conversation")
	}
	r := &run{number: tx.Turn.Run, lock: lock}
	r.ctx, r.cancel = context.WithCancelCause(context.Background())
	s.runs[tx.ID] = r
	s.running.Add(1)
	return r, nil
}

// release may be called twice.
func (s *Service) release(id string, r *run) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.runs[id] == r {
		delete(s.runs, id)
	}
	r.cancel(nil)
	_ = r.lock.Close() // the system lets go of it at exit anyway
}

// orphanable reports whether c's turn might have lost its owner.
func (s *Service) orphanable(c store.Conversation) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return c.Turn.Phase == store.Running && s.runs[c.ID] == nil
}

func (s *Service) reap(tx *store.Tx) error {
	if !s.orphanable(*tx.Conversation) {
		return nil
	}
	lock, err := s.tryLock(tx.ID)
	if lock == nil {
		return err
	}
	return errors.Join(lock.Close(), abandon(tx))
}

// revisit returns c as it stands once a lost turn has been abandoned.
func (s *Service) revisit(ctx context.Context, c store.Conversation) (store.Conversation, error) {
	if !s.orphanable(c) {
		return c, nil
	}
	return s.change(ctx, c, store.Quick, func(*store.Tx) error { return nil })
}

// tryLock returns nil if another holds the lock.
func (s *Service) tryLock(id string) (*flock.Flock, error) {
	if err := os.MkdirAll(s.path(locksFolder), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(s.path(locksFolder, id), flock.SetPermissions(0o600))
	if locked, err := lock.TryLock(); !locked {
		return nil, err
	}
	return lock, nil
}
