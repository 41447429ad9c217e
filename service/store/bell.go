package store

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/staple/staple/wire"
)

// A bell wakes the watchers of a conversation, and lets them share pages.
//
// A page that was once read from some cursor is a true next step for any
// reader at that cursor. So of all the readers of a running turn, one asks the
// database, or none when the turn's owner is in this process:
//
//	Update ─ grew ─▶ page 3:7→3:8 ─▶ every reader at 3:7
//	NOTIFY ─ ring ─▶ one Read from 3:8 ─▶ every reader at 3:8
type bell struct {
	// leastPoll is set where the database announces other processes' writes.
	leastPoll time.Duration

	mu     sync.Mutex
	topics map[string]*topic
}

// recentPages is about half a second of a fast turn. A reader that is further
// behind catches up in one read of its own.
const recentPages = 20

// A topic is one conversation, while anybody watches it.
type topic struct {
	watchers map[*Watch]struct{}
	rings    int64
	recent   []*sharedPage
}

type sharedPage struct {
	after wire.Cursor
	rings int64 // it is known to hold the changes that these rings were for
	read  func() (Page, error)
}

// A moment is how often a topic had been rung.
type moment struct {
	topic *topic
	rings int64
}

func newBell() *bell { return &bell{topics: map[string]*topic{}} }

func (b *bell) now(id string) moment {
	b.mu.Lock()
	defer b.mu.Unlock()
	if t := b.topics[id]; t != nil {
		return moment{t, t.rings}
	}
	return moment{}
}

func (b *bell) ring(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if t := b.topics[id]; t != nil {
		t.ring()
	}
}

// ringAll makes up for announcements that may have been missed.
func (b *bell) ringAll() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, t := range b.topics {
		t.ring()
	}
}

func (t *topic) ring() {
	t.rings++
	for w := range t.watchers {
		w.wake()
	}
}

// grew is ring for a transaction that added only these deltas.
func (b *bell) grew(began moment, c Conversation, deltas []wire.Delta) {
	b.mu.Lock()
	defer b.mu.Unlock()
	t := b.topics[c.ID]
	if t == nil {
		return
	}
	page := Page{Conversation: c, Growth: []wire.Growth{{ID: *c.TurnID, Deltas: deltas}}, Cursor: wire.Cursor{Seq: c.Seq, Revision: c.Revision}}
	page.line = sync.OnceValue(page.Line)
	next := &sharedPage{after: wire.Cursor{Seq: c.Seq, Revision: c.Revision - 1}, read: func() (Page, error) { return page, nil }}
	if began == (moment{t, t.rings}) { // or else a later change may have rung first
		next.rings = t.rings + 1
	}
	t.remember(next)
	t.rings++
	for w := range t.watchers {
		if !w.ignoresGrowth {
			w.wake()
		}
	}
}

func (t *topic) remember(page *sharedPage) {
	if t.recent = append(t.recent, page); len(t.recent) > recentPages {
		t.recent = slices.Delete(t.recent, 0, 1)
	}
}

// A Watch waits for one conversation to change.
type Watch struct {
	store         *Store
	id            string
	topic         *topic
	changed       chan struct{}
	ignoresGrowth bool
}

// Watch begins watching. Call it before the first read, so that no change
// falls between the two, and Close it afterwards.
func (s *Store) Watch(id string) *Watch { return s.watch(&Watch{id: id}) }

// WatchAsOwner is Watch for the one who writes the turn's deltas, and need not hear of them.
func (s *Store) WatchAsOwner(id string) *Watch { return s.watch(&Watch{id: id, ignoresGrowth: true}) }

func (s *Store) watch(w *Watch) *Watch {
	s.bell.mu.Lock()
	defer s.bell.mu.Unlock()
	if s.bell.topics[w.id] == nil {
		s.bell.topics[w.id] = &topic{watchers: map[*Watch]struct{}{}}
	}
	w.store, w.topic, w.changed = s, s.bell.topics[w.id], make(chan struct{}, 1)
	w.topic.watchers[w] = struct{}{}
	return w
}

func (w *Watch) wake() {
	select {
	case w.changed <- struct{}{}:
	default: // one pending wake-up covers any number of changes
	}
}

// Read is Store.Read, for a caller that has already been let into the
// conversation. With r.Growth the page may be shared, so it must not be
// changed; and it may be behind, in which case Wait returns at once.
func (w *Watch) Read(ctx context.Context, account string, r Read) (Page, error) {
	if !r.Growth {
		return w.store.Read(ctx, account, w.id, r)
	}
	next := w.share(ctx, account, r)
	page, err := next.read()

	w.store.bell.mu.Lock()
	defer w.store.bell.mu.Unlock()
	if len(page.Growth) == 0 || len(page.Messages) > 0 || err != nil { // only deltas are news, and small
		w.topic.recent = slices.DeleteFunc(w.topic.recent, func(p *sharedPage) bool { return p == next })
	}
	select {
	case <-w.changed:
	default:
	}
	if next.rings < w.topic.rings {
		w.wake()
	}
	return page, err
}

func (w *Watch) share(ctx context.Context, account string, r Read) *sharedPage {
	w.store.bell.mu.Lock()
	defer w.store.bell.mu.Unlock()
	for _, page := range slices.Backward(w.topic.recent) {
		if page.after == r.After {
			return page
		}
	}
	next := &sharedPage{after: r.After, rings: w.topic.rings, read: sync.OnceValues(func() (Page, error) {
		page, err := w.store.Read(ctx, account, w.id, r)
		page.line = sync.OnceValue(page.Line)
		return page, err
	})}
	w.topic.remember(next)
	return next
}

// Wait returns when the conversation may have changed. SQLite cannot announce
// another process's writes, so there it also returns after poll.
func (w *Watch) Wait(ctx context.Context, poll time.Duration) error {
	select {
	case <-w.changed:
	case <-time.After(max(poll, w.store.bell.leastPoll)):
	case <-ctx.Done():
	}
	return ctx.Err()
}

// Close ends the watch.
func (w *Watch) Close() {
	w.store.bell.mu.Lock()
	defer w.store.bell.mu.Unlock()
	if delete(w.topic.watchers, w); len(w.topic.watchers) == 0 {
		delete(w.store.bell.topics, w.id)
	}
}
