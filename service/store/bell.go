package store

import (
	"context"
	"sync"
	"time"
)

// A bell wakes the watchers of a conversation.
type bell struct {
	mu       sync.Mutex
	watchers map[string]map[*Watch]struct{}
}

func (b *bell) ring(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for w := range b.watchers[id] {
		select {
		case w.changed <- struct{}{}:
		default: // one pending wake-up covers any number of changes
		}
	}
}

// A Watch waits for one conversation to change.
type Watch struct {
	bell    *bell
	id      string
	changed chan struct{}
}

// Watch begins watching. Call it before the first read, so that no change
// falls between the two, and Close it afterwards.
func (s *Store) Watch(id string) *Watch {
	w := &Watch{bell: &s.bell, id: id, changed: make(chan struct{}, 1)}
	s.bell.mu.Lock()
	defer s.bell.mu.Unlock()
	if s.bell.watchers == nil {
		s.bell.watchers = map[string]map[*Watch]struct{}{}
	}
	if s.bell.watchers[id] == nil {
		s.bell.watchers[id] = map[*Watch]struct{}{}
	}
	s.bell.watchers[id][w] = struct{}{}
	return w
}

// Wait returns when the conversation may have changed. SQLite cannot announce
// another process's writes, so it also returns after poll.
func (w *Watch) Wait(ctx context.Context, poll time.Duration) error {
	select {
	case <-w.changed:
	case <-time.After(poll):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// Close ends the watch.
func (w *Watch) Close() {
	w.bell.mu.Lock()
	defer w.bell.mu.Unlock()
	delete(w.bell.watchers[w.id], w)
	if len(w.bell.watchers[w.id]) == 0 {
		delete(w.bell.watchers, w.id)
	}
}
