package store

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	// announceEvery gathers a busy node's changes into one NOTIFY. After a pause it goes at once.
	announceEvery = 5 * time.Millisecond
	// idsPerNotice keeps a payload under NOTIFY's 8000 bytes.
	idsPerNotice   = 200
	reconnectPause = 250 * time.Millisecond
	// unannouncedPoll finds the change of a node that died before announcing it.
	unannouncedPoll = 5 * time.Second
)

// A herald carries the bell between nodes, over LISTEN and NOTIFY. It notifies
// after the commit, not within it: transactions that notify commit one at a
// time, each waiting for the disk.
type herald struct {
	postgres *postgres
	bell     *bell
	node     string // tells its own notices from the others'
	ready    chan struct{}
	cancel   context.CancelFunc
	working  sync.WaitGroup

	mu      sync.Mutex
	pending map[string]struct{}
}

func startHerald(p *postgres, b *bell) *herald {
	ctx, cancel := context.WithCancel(context.Background())
	h := &herald{postgres: p, bell: b, node: rand.Text(), ready: make(chan struct{}, 1), cancel: cancel, pending: map[string]struct{}{}}
	b.leastPoll = unannouncedPoll
	h.working.Go(func() {
		for ctx.Err() == nil {
			_ = h.listen(ctx) // whatever broke the connection, the cure is a new one
			pause(ctx, reconnectPause)
		}
	})
	h.working.Go(func() {
		for ctx.Err() == nil {
			select {
			case <-h.ready:
			case <-ctx.Done(): // one last round
			}
			h.notify()
			pause(ctx, announceEvery)
		}
		h.notify()
	})
	return h
}

func (h *herald) stop() {
	h.cancel()
	h.working.Wait()
}

func (h *herald) announce(id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.pending[id] = struct{}{}
	select {
	case h.ready <- struct{}{}:
	default:
	}
}

func (h *herald) notify() {
	h.mu.Lock()
	ids := slices.Collect(maps.Keys(h.pending))
	clear(h.pending)
	h.mu.Unlock()
	for some := range slices.Chunk(ids, idsPerNotice) {
		// If this fails, listeners have lost their connections too, or else they poll.
		_, _ = h.postgres.db.Exec(`SELECT pg_notify('staple', $1)`, h.node+" "+strings.Join(some, " "))
	}
}

func (h *herald) listen(ctx context.Context) error {
	pooled, err := h.postgres.listeners.Acquire(ctx)
	if err != nil {
		return err
	}
	conn := pooled.Hijack()
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, `LISTEN staple`); err != nil {
		return err
	}
	h.bell.ringAll()
	for {
		notice, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		if node, ids, _ := strings.Cut(notice.Payload, " "); node != h.node {
			for id := range strings.FieldsSeq(ids) {
				h.bell.ring(id)
			}
		}
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
