package service

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

const (
	// renewEvery lets several renewals fail before a lease runs out.
	renewEvery = store.LeaseLife / 5
	// maxDeaths ends a turn that may be what kills its nodes.
	maxDeaths = 3
)

// With leases, a turn is a job that any node may take. Its lease's number is
// Turn.Run, which the journal checks with each write, so a node that has lost
// the lease can write nothing, whatever it believes.
type leases struct {
	s     *Service
	queue *store.Queue
}

func (l *leases) assign(tx *store.Tx) (func(store.Conversation, error), error) {
	return nil, l.queue.Add(tx)
}

func (*leases) suspect(store.Conversation) bool { return false }
func (*leases) reap(*store.Tx) error            { return nil }
func (*leases) leave(tx *store.Tx) error        { return handOver(tx) }

// work runs a turn from the queue. Where it gives up, the lease runs out.
func (l *leases) work(lease store.Lease) {
	asked := time.Now()
	c, err := l.queue.Take(context.Background(), lease)
	if err != nil {
		return
	}
	r, err := l.s.enrol(c, func() {})
	if err != nil {
		return
	}
	defer l.s.running.Done()
	if c.Turn.Deaths > 0 {
		l.breakLocks(c.ID)
	}
	go l.renew(r, lease, asked)
	l.s.run(c, r)
}

// renew keeps the lease until the run ends. A node that cannot reach the
// database stops its tools by the time that another may take over.
func (l *leases) renew(r *run, lease store.Lease, taken time.Time) {
	expiry := time.AfterFunc(time.Until(taken.Add(store.LeaseLife)), func() { r.cancel(errFenced) })
	defer expiry.Stop()
	for sleep(r.ctx, renewEvery) {
		asked := time.Now()
		if err := l.queue.Renew(r.ctx, lease); err == nil {
			expiry.Reset(time.Until(asked.Add(store.LeaseLife)))
		} else if wire.Is(err, wire.NotFound) {
			r.cancel(errFenced)
		}
	}
}

// breakLocks replaces the lock files of a session's undo log, which a frozen
// node would hold for ever. Their times stay: they say when its tool last ran.
func (l *leases) breakLocks(id string) {
	folder := l.s.path(sessionsFolder, id, "undo")
	entries, _ := os.ReadDir(folder) // a turn that has changed nothing has none
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && filepath.Ext(entry.Name()) == ".lock" {
			path := filepath.Join(folder, entry.Name())
			if err := errors.Join(os.Remove(path), os.WriteFile(path, nil, 0o600), os.Chtimes(path, time.Time{}, info.ModTime())); err != nil {
				l.s.logFault("a lost node's lock could not be broken", err, "conversation", id)
			}
		}
	}
}

// rescue queues again the turns whose leases have run out.
func (l *leases) rescue(ctx context.Context) error {
	lost, err := l.queue.Expired(ctx)
	for _, c := range lost {
		var still, taken bool
		_, failed := l.s.change(ctx, c, store.Synced, func(tx *store.Tx) (err error) {
			if still, taken, err = l.queue.StillExpired(tx); !still {
				return err
			}
			if taken {
				tx.Turn.Deaths++
			}
			if tx.Turn.Deaths >= maxDeaths {
				return abandon(tx)
			}
			return handOver(tx)
		})
		if err = errors.Join(err, failed); failed == nil && still {
			l.s.metrics.rescues.Add(1)
			l.s.log.Warn("a turn's lease ran out", "conversation", c.ID, "run", c.Turn.Run)
		}
	}
	return err
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
