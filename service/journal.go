package service

import (
	"cmp"
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/staple/staple/harness"
	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

// A growing reply is written at once, until that has happened flushBurst times in
// quick succession; a flood then costs 40 writes a second. The burst lets the
// first word through straight after the parts that open a step.
const (
	flushEvery = 25 * time.Millisecond
	flushBurst = 4
)

// A journal writes what the harness does into the turn's row. Readers see only
// what it has written, so nothing on a screen is lost in a crash.
type journal struct {
	store        *store.Store
	model        func(id string) (model.Model, error)
	conversation store.Conversation
	run          int64
	ready        chan struct{}

	flushing sync.Mutex // keeps batches in order
	unsure   []batch    // taken from pending, and not known to be stored
	batches  int64      // the number of the last of them

	mu      sync.Mutex
	pending batch
	parts   int // how many the row has, pending ones included
}

type batch struct {
	number int64 // see store.Turn.Batches
	deltas []wire.Delta
	calls  []measure
}

type measure struct {
	tokens  wire.Tokens
	cost    float64
	context wire.Context
}

func newJournal(s *Service, c store.Conversation, run int64) *journal {
	return &journal{store: s.store, model: s.model, conversation: c, run: run, batches: c.Turn.Batches, ready: make(chan struct{}, 1)}
}

// Apply implements harness.Journal.
func (j *journal) Apply(d wire.Delta) {
	j.mu.Lock()
	defer j.mu.Unlock()
	deltas := j.pending.deltas
	if last := len(deltas) - 1; d.Text != "" && last >= 0 && deltas[last].Text != "" && deltas[last].Index == d.Index {
		deltas[last].Text += d.Text
	} else {
		j.pending.deltas = append(j.pending.deltas, d)
	}
	if j.parts = max(j.parts, d.Index+1); d.Cut {
		j.parts = d.Index
	}
	select {
	case j.ready <- struct{}{}:
	default: // one pending flush covers any number of deltas
	}
}

// Measured implements harness.Journal. It is written with the next delta or Sync.
func (j *journal) Measured(tokens wire.Tokens, costUSD float64, context wire.Context) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.pending.calls = append(j.pending.calls, measure{tokens, costUSD, context})
}

// Queued implements harness.Journal.
func (j *journal) Queued(ctx context.Context) ([]wire.Message, error) {
	queued, err := outlast(ctx, func() ([]wire.Message, error) { return j.store.Queued(ctx, j.conversation) })
	return queued, explain(j.conversation.Account, err)
}

// Settings implements harness.Journal.
func (j *journal) Settings(ctx context.Context) (m model.Model, effort string, mode wire.Mode, err error) {
	now, err := outlast(ctx, func() (store.Conversation, error) {
		return j.store.Conversation(ctx, j.conversation.Account, j.conversation.ID)
	})
	if err == nil {
		m, err = j.model(now.Model)
	}
	return m, now.Effort, now.Approve, explain(j.conversation.Account, err)
}

// Sync implements harness.Journal. It fails if the turn is no longer this
// run's, even with nothing to write.
func (j *journal) Sync(ctx context.Context) error {
	return explain(j.conversation.Account, j.flush(ctx))
}

func (j *journal) flush(ctx context.Context) error {
	j.flushing.Lock()
	defer j.flushing.Unlock()
	_, err := outlast(ctx, func() (store.Conversation, error) {
		return j.store.Update(ctx, j.conversation.Account, j.conversation.ID, store.Quick, j.write)
	})
	if err == nil { // otherwise keep them for the next try: a gap would garble what follows
		j.unsure = nil
	}
	return err
}

// keepFlushing returns the first failure, or nil once ctx has ended.
func (j *journal) keepFlushing(ctx context.Context) error {
	for pace := rate.NewLimiter(rate.Every(flushEvery), flushBurst); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-j.ready:
		}
		if wait := pace.Reserve().Delay(); wait > 0 && !sleep(ctx, wait) {
			return nil
		}
		if err := j.flush(ctx); err != nil && ctx.Err() == nil {
			return err
		}
	}
}

// fail ends the reply with a fault that the harness could not report itself.
func (j *journal) fail(err error) harness.Outcome {
	j.mu.Lock()
	index := j.parts
	j.mu.Unlock()
	j.Apply(wire.Delta{Index: index, Part: new(wire.Note{Text: explain(j.conversation.Account, err).Error()}.Part(wire.ErrorPart))})
	return harness.Outcome{Ending: wire.EndedFailed, Failure: wire.FailedOther}
}

// write stores whatever the row lacks, and must not overlap with another write.
func (j *journal) write(tx *store.Tx) (err error) {
	if tx.Turn.Run != j.run || tx.Turn.Phase != store.Running {
		return errFenced
	}
	j.mu.Lock()
	if len(j.pending.deltas)+len(j.pending.calls) > 0 {
		j.batches++
		j.pending.number = j.batches
		j.unsure, j.pending = append(j.unsure, j.pending), batch{}
	}
	select {
	case <-j.ready: // this write covers it
	default:
	}
	j.mu.Unlock()
	for _, b := range j.unsure {
		if err == nil && b.number > tx.Turn.Batches {
			err = b.write(tx)
		}
	}
	return err
}

// write lets a receipt claim its rows in the same transaction, so that each is seen exactly once.
func (b batch) write(tx *store.Tx) error {
	tx.Turn.Batches = b.number
	for _, d := range b.deltas {
		if d.Part != nil && d.Part.Type == wire.ReceiptPart {
			if err := dequeue(tx, *tx.TurnID, d.Part.Note().IDs); err != nil {
				return err
			}
		}
	}
	for _, call := range b.calls {
		tx.Turn.Tokens = tx.Turn.Tokens.Plus(call.tokens)
		tx.Usage, tx.TurnUsage, tx.Context = call.addTo(tx.Usage), call.addTo(tx.TurnUsage), &call.context
	}
	return tx.Grow(b.deltas)
}

func (m measure) addTo(usage *wire.Usage) *wire.Usage {
	usage = cmp.Or(usage, &wire.Usage{})
	usage.InputTokens += m.tokens.InputTokens
	usage.OutputTokens += m.tokens.OutputTokens
	usage.CachedInputTokens += m.tokens.CachedInputTokens
	usage.CostUSD += m.cost
	return usage
}
