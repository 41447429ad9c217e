package service

import (
	"errors"
	"os"

	"github.com/gofrs/flock"

	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

// With locks, the process that begins a turn runs it, and holds a file lock that
// dies with it. Locks are taken and given up only inside a write transaction, so
// those of different processes never race: a Running turn whose lock is free
// has lost its owner.
type locks struct{ s *Service }

func (l locks) assign(tx *store.Tx) (func(store.Conversation, error), error) {
	lock, err := l.try(tx.ID)
	if err != nil {
		return nil, err
	} else if lock == nil {
		return nil, wire.Refuse(wire.AgentNotReady, "another process still holds this conversation")
	}
	unlock := func() { _ = lock.Close() } // the system lets go of it at exit anyway
	r, err := l.s.enrol(*tx.Conversation, unlock)
	if err != nil {
		unlock()
		return nil, err
	}
	return func(c store.Conversation, err error) {
		go func() {
			defer l.s.running.Done()
			if err == nil {
				l.s.run(c, r)
			}
		}()
		if err != nil {
			l.s.release(r)
		}
	}, nil
}

func (l locks) suspect(c store.Conversation) bool {
	return c.Turn.Phase == store.Running && !l.s.owns(c.ID)
}

func (l locks) reap(tx *store.Tx) error {
	if !l.suspect(*tx.Conversation) {
		return nil
	}
	lock, err := l.try(tx.ID)
	if lock == nil {
		return err
	}
	return errors.Join(lock.Close(), abandon(tx))
}

func (locks) leave(tx *store.Tx) error { return abandon(tx) }

// try returns nil if another holds the lock.
func (l locks) try(id string) (*flock.Flock, error) {
	if err := os.MkdirAll(l.s.path(locksFolder), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(l.s.path(locksFolder, id), flock.SetPermissions(0o600))
	if locked, err := lock.TryLock(); !locked {
		return nil, err
	}
	return lock, nil
}
