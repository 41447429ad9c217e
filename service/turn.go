package service

import (
	"cmp"
	"encoding/json"
	"slices"
	"uuid"

	"github.com/staple/staple/harness"
	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

// These are all the ways in which a turn changes phase. Each runs inside one
// transaction; Service.change then finds an owner for a turn that is Running.
//
//	          begin              park
//	Resting ────────▶ Running ────────▶ Asking
//	   ▲                │  ▲   resume     │
//	   │      end       │  └──────────────┤
//	   └────────────────┴─────────────────┘
//
// handOver goes from Running to Running, with a new owner.

// deliver journals a user's message, and sees that a turn will take it.
func deliver(tx *store.Tx, m wire.Message, key string) error {
	m.Queued = true
	if tx.Seq == 0 && tx.Title == nil {
		if err := tx.Rename(titleFor(m)); err != nil {
			return err
		}
	}
	if err := tx.Add(m, key); err != nil {
		return err
	}
	switch tx.Turn.Phase {
	case store.Resting:
		return begin(tx, store.Job{}, "")
	case store.Asking:
		return resume(tx, "", wire.Answer{Reason: "The user sent a message instead of approving."})
	default:
		tx.Status = wire.Running // a stopped turn that still winds down is followed by a new one
		return nil
	}
}

// begin opens a turn, which takes the queued rows.
func begin(tx *store.Tx, job store.Job, key string) error {
	reply := wire.Message{
		ID: uuid.NewV4().String(), Role: wire.Assistant, StartedAt: store.Now(),
		Model: tx.Model, Effort: tx.Effort, Metadata: json.RawMessage(`{"author":"brain"}`),
	}
	if err := dequeue(tx, reply.ID, nil); err != nil {
		return err
	}
	if err := tx.Add(reply, key); err != nil {
		return err
	}
	tx.Turn = store.Turn{Phase: store.Running, Run: tx.Turn.Run + 1, Seq: tx.Seq, Job: job}
	tx.TurnID, tx.RunStartedAt, tx.Status = &reply.ID, reply.StartedAt, wire.Running
	tx.Failure, tx.TurnUsage = "", nil
	return nil
}

// dequeue gives the queued rows, or only those in ids, to a turn. With no turn
// they simply stay in the history, for the next one to read.
func dequeue(tx *store.Tx, turnID string, ids []string) error {
	queued, err := tx.Queued()
	for _, m := range queued {
		if err == nil && (ids == nil || slices.Contains(ids, m.ID)) {
			m.Queued, m.TurnID = false, turnID
			err = tx.Replace(m)
		}
	}
	return err
}

// park leaves a turn, with no owner, to wait for an approval.
func park(tx *store.Tx) error {
	reply, err := tx.Reply()
	if err != nil {
		return err
	}
	tx.Turn.Phase = store.Asking
	return tx.Replace(reply)
}

// resume answers an approval, or with no id all that are open. The turn carries
// on once none is left. An approval that has had its answer keeps it.
func resume(tx *store.Tx, approvalID string, answer wire.Answer) error {
	reply, err := tx.Reply()
	if err != nil {
		return err
	}
	for i, part := range reply.Parts {
		if a := part.Approval; part.State == wire.ApprovalRequested && a != nil && cmp.Or(approvalID, a.ID) == a.ID {
			a.Approved, a.Always, a.Reason = &answer.Approved, answer.Always && answer.Approved && a.AllowAlways, answer.Reason
			reply.Parts[i].State = wire.ApprovalResponded
		}
	}
	if _, open := reply.Asking(); !open {
		tx.Turn.Phase = store.Running
		tx.Turn.Run++
	}
	return tx.Replace(reply)
}

// askStop ends a turn that has no owner, and tells an owner to.
func askStop(tx *store.Tx) error {
	if tx.Turn.Phase == store.Resting {
		return nil
	}
	tx.Turn.StopAsked, tx.Status = true, wire.Cancelled
	if err := dequeue(tx, "", nil); err != nil || tx.Turn.Phase == store.Running {
		return err
	}
	return end(tx, harness.Outcome{Ending: wire.EndedStopped})
}

// abandon ends a turn whose owner has gone. Nothing runs until the user says so.
func abandon(tx *store.Tx) error {
	if err := dequeue(tx, "", nil); err != nil {
		return err
	}
	return end(tx, harness.Outcome{Ending: wire.EndedAbandoned, Failure: wire.FailedAbandoned})
}

// handOver has a new run carry on with a turn whose owner has let go. The harness
// settles a call that was in flight as interrupted, and does not run it again.
func handOver(tx *store.Tx) error {
	reply, err := tx.Reply()
	if err != nil {
		return err
	}
	if tx.Turn.StopAsked || tx.Turn.Job.Command != "" && len(reply.Parts) > 0 { // carrying on would run the command again
		return end(tx, harness.Outcome{Ending: wire.EndedAbandoned, Failure: wire.FailedAbandoned})
	}
	reply.Parts = withoutOpenStep(reply.Parts)
	tx.Turn.Run++
	return tx.Replace(reply)
}

// withoutOpenStep drops the last model call if nothing has come of it. It is
// made again, since a model cannot pick up in the middle of its own answer.
func withoutOpenStep(parts []wire.Part) []wire.Part {
	for i, p := range slices.Backward(parts) {
		switch unbegun := p.IsTool() && (p.State == wire.InputStreaming || p.Input == nil); {
		case p.Type == wire.StepPart:
			return parts[:i]
		case !unbegun && !slices.Contains([]string{wire.TextPart, wire.ReasoningPart, wire.RetryPart, wire.NoticePart}, p.Type):
			return parts
		}
	}
	return parts
}

// end closes a turn, and begins the next if rows are waiting.
func end(tx *store.Tx, outcome harness.Outcome) error {
	stored, err := tx.Reply()
	if err != nil {
		return err
	}
	reply := wire.Grow(stored)
	for _, delta := range harness.Interrupt(stored) {
		reply.Apply(delta)
	}
	if tx.Turn.StopAsked {
		outcome = harness.Outcome{Ending: wire.EndedStopped}
	}
	reply.Ending, reply.FinishedAt, reply.Tokens = outcome.Ending, store.Now(), new(tx.Turn.Tokens)
	tx.Turn.Phase, tx.Failure, tx.RunStartedAt, tx.UpdatedAt = store.Resting, outcome.Failure, 0, reply.FinishedAt
	switch outcome.Ending {
	case "":
		tx.Status = wire.Completed
	case wire.EndedStopped:
		tx.Status = wire.Cancelled
	default:
		tx.Status = wire.Failed
	}
	if err := tx.Replace(reply.Message); err != nil {
		return err
	}
	if queued, err := tx.Queued(); len(queued) == 0 {
		return err
	}
	return begin(tx, store.Job{}, "")
}
