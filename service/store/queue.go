package store

import (
	"context"
	"database/sql"
	"log/slog"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
)

const (
	// LeaseLife is how long, by the database's clock, a lease lasts unrenewed.
	LeaseLife = 10 * time.Second
	// fetchEvery finds a job that River did not announce, which it does not
	// within a millisecond of the one before.
	fetchEvery = 100 * time.Millisecond
	// jobsKept leaves a short trail for whoever looks into River's table.
	jobsKept = time.Hour
)

// A Lease is the right to run one Turn.Run, and the arguments of its River job.
type Lease struct {
	Account string `json:"account"`
	ID      string `json:"id"` // of the conversation
	Run     int64  `json:"run"`
}

// Kind implements river.JobArgs.
func (Lease) Kind() string { return "turn" }

// A Queue hands the turns of a Postgres store to its nodes.
//
//	Add ─ River ─▶ Take ─ Renew ─ Renew …
//	 ▲                            │ the node dies or freezes
//	 └─ Turn.Run+1 ◀── Expired ◀──┘
//
// River only delivers: a job is tried once, and does nothing unless it can take
// its lease. So a job that is lost, late or rescued costs nothing.
type Queue struct {
	store *Store
	river *river.Client[*sql.Tx]
}

// Shared reports whether the store is on Postgres, and so has a Queue.
func (s *Store) Shared() bool {
	_, ok := s.db.(*postgres)
	return ok
}

// NewQueue needs a store that is Shared. After Start it calls work, each time in
// a new goroutine, with the turns for this node.
func (s *Store) NewQueue(work func(Lease)) (q *Queue, err error) {
	p, workers := s.db.(*postgres), river.NewWorkers()
	q = &Queue{store: s}
	river.AddWorker(workers, river.WorkFunc(func(_ context.Context, job *river.Job[Lease]) error {
		work(job.Args)
		return nil
	}))
	q.river, err = river.NewClient(riverdatabasesql.NewWithPgxListener(p.db, p.listeners), &river.Config{
		Queues:  map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: river.QueueNumWorkersMax}},
		Workers: workers, Logger: silent(), MaxAttempts: 1, JobTimeout: -1,
		FetchCooldown: river.FetchCooldownMin, FetchPollInterval: fetchEvery,
		CompletedJobRetentionPeriod: jobsKept, DiscardedJobRetentionPeriod: jobsKept,
	})
	return q, err
}

// Start begins to take turns.
func (q *Queue) Start(ctx context.Context) error { return q.river.Start(context.WithoutCancel(ctx)) }

// silent keeps River's errors, which quote the database's address, out of logs.
func silent() *slog.Logger { return slog.New(slog.DiscardHandler) }

// Stop takes no more turns, and waits until work has returned or ctx ends. Add still works.
func (q *Queue) Stop(ctx context.Context) error { return q.river.Stop(ctx) }

// Add queues the turn's current run.
func (q *Queue) Add(tx *Tx) error {
	err := tx.exec(`UPDATE conversations SET lease_run = $2, lease_taken = FALSE, lease_until = clock_timestamp() + $3 * interval '1 second'
		WHERE id = $1`, tx.Turn.Run, LeaseLife.Seconds())
	if err == nil {
		_, err = q.river.InsertTx(context.WithoutCancel(tx.ctx), tx.q.(postgresTx).tx, Lease{tx.Account, tx.ID, tx.Turn.Run}, nil)
	}
	return err
}

// Take returns the conversation, if this is the first to ask for the lease and
// its run is still the current one. Otherwise the error is wire.NotFound.
func (q *Queue) Take(ctx context.Context, l Lease) (Conversation, error) {
	return q.extend(ctx, l, false)
}

// Renew extends a lease that has been taken, or fails as Take does.
func (q *Queue) Renew(ctx context.Context, l Lease) error {
	_, err := q.extend(ctx, l, true)
	return err
}

func (q *Queue) extend(ctx context.Context, l Lease, taken bool) (c Conversation, err error) {
	err = q.store.db.write(ctx, Synced, func(tx querier) error {
		c, err = document[Conversation](tx, "lease", `UPDATE conversations SET lease_taken = TRUE, lease_until = clock_timestamp() + $4 * interval '1 second'
			WHERE id = $1 AND running AND lease_run = $2 AND lease_taken = $3 RETURNING body`, l.ID, l.Run, taken, LeaseLife.Seconds())
		return err
	})
	return c, err
}

const expired = ` FROM conversations WHERE running AND lease_until < clock_timestamp()`

// Expired lists the conversations whose lease has run out.
func (q *Queue) Expired(ctx context.Context) ([]Conversation, error) {
	return q.store.fetch(ctx, func(tx querier) ([]Conversation, error) { return documents[Conversation](tx, `SELECT body`+expired) })
}

// StillExpired checks Expired's answer, now that the lease cannot be renewed,
// and says whether any node had taken it.
func (*Queue) StillExpired(tx *Tx) (still, taken bool, err error) {
	found, err := column[bool](tx.q, `SELECT lease_taken`+expired+` AND id = $1`, tx.ID)
	return len(found) > 0, len(found) > 0 && found[0], err
}
