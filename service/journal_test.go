package service

import (
	"errors"
	"testing"

	"github.com/staple/staple/service/store"
	"github.com/staple/staple/service/store/storetest"
	"github.com/staple/staple/wire"
)

// When a connection breaks in a commit, the journal cannot tell what was stored.
func TestTheJournalWritesEachDeltaOnceAndOnlyForItsRun(t *testing.T) {
	rows, ctx := storetest.New(t).Open(t, 0), t.Context()
	s := New(Config{Store: rows})
	plan, planErr := rows.AddPlan(ctx, Owner, wire.Plan{ID: "plan"})
	c, err := rows.Create(ctx, s.newConversation(Owner, plan.ID, wire.Choice{}, ""), "key", func(tx *store.Tx) error { return begin(tx, store.Job{}, "") })
	if err := errors.Join(planErr, err); err != nil {
		t.Fatal(err)
	}
	update := func(change func(*store.Tx) error) error {
		_, err := rows.Update(ctx, Owner, c.ID, store.Quick, change)
		return err
	}
	j := newJournal(s, c, c.Turn.Run)
	j.Apply(wire.Delta{Part: &wire.Part{Type: wire.TextPart}})
	j.Apply(wire.Delta{Text: "stored, "})
	unconfirmed := update(j.write)
	j.Apply(wire.Delta{Text: "rolled back, "})
	_ = update(func(tx *store.Tx) error { return errors.Join(j.write(tx), errStopped) })
	j.Apply(wire.Delta{Text: "new"})
	if err := errors.Join(unconfirmed, j.Sync(ctx), update(handOver)); err != nil {
		t.Fatal(err)
	}
	j.Apply(wire.Delta{Text: ", too late"})
	fenced := j.Sync(ctx)
	if messages, err := rows.Messages(ctx, Owner, c.ID); err != nil || messages[0].Words() != "stored, rolled back, new" || !errors.Is(fenced, errFenced) {
		t.Errorf("got %s, %v and %v", wire.Marshal(messages), err, fenced)
	}
}
