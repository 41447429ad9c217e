package harness

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"os"

	"github.com/natefinch/atomic"

	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/wire"
)

// A question is an approval that a turn waits for. The history that brings
// its answer may be a client's claim, so what runs is what is stored here.
type question struct {
	ReplyID    string      `json:"replyId"`
	ApprovalID string      `json:"approvalId"`
	Ask        tools.Ask   `json:"ask"`
	Calls      []wire.Part `json:"calls"` // the one asked about, then the rest of its step
}

// ask parks the turn on a question about the call p, at index.
func (t *turn) ask(ctx context.Context, index int, p wire.Part, ask tools.Ask) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	p.State = wire.ApprovalRequested
	p.Approval = &wire.Approval{ID: rand.Text(), RequestReason: ask.Reason, Diff: ask.Diff, AllowAlways: ask.AllowAlways}
	q := question{ReplyID: t.req.ReplyID, ApprovalID: p.Approval.ID, Ask: ask, Calls: []wire.Part{p}}
	reply := t.reply.snapshot()
	for _, later := range waiting(reply) {
		if later != index {
			q.Calls = append(q.Calls, reply.Parts[later])
		}
	}
	if err := atomic.WriteFile(t.private(questionFile), bytes.NewReader(wire.Marshal(q))); err != nil {
		return fmt.Errorf("save the question: %w", err)
	}
	t.reply.set(index, p)
	return errAsking
}

// pending returns the stored question and its approval as the reply now has
// it, which is nil if the reply is not waiting on that question.
func (t *turn) pending(reply wire.Message) (question, *wire.Approval) {
	var q question
	data, _ := os.ReadFile(t.private(questionFile))
	if wire.Unmarshal(data, &q) != nil || q.ReplyID != reply.ID || len(q.Calls) == 0 {
		return q, nil
	}
	if at := findCall(reply, q.Calls[0].ToolCallID); at >= 0 {
		if p := reply.Parts[at]; !p.Settled() && p.Approval != nil && p.Approval.ID == q.ApprovalID {
			return q, p.Approval
		}
	}
	return q, nil
}

// resume carries on from the answer to the stored question. Whatever else is
// open in the reply was interrupted, or never happened, and is not run.
func (t *turn) resume(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	reply := t.reply.snapshot()
	q, answer := t.pending(reply)
	if answer != nil && answer.Approved == nil {
		return errAsking
	}
	// Removing succeeds once, so an answer that is sent twice runs once. It also
	// discards a question that the conversation has moved on from.
	if claimed := os.Remove(t.private(questionFile)) == nil; !claimed || answer == nil {
		t.reply.apply(Interrupt(reply)...)
		return nil
	}

	call := &q.Calls[0]
	call.State, call.Approval = wire.ApprovalResponded, answer
	if !*answer.Approved {
		*call = denied(*call)
		if q.Ask.Output != "" {
			call.Data = wire.Marshal(wire.Note{Text: q.Ask.Output})
		}
	}
	for _, d := range Interrupt(reply) {
		for _, stored := range q.Calls {
			if findCall(reply, stored.ToolCallID) == d.Index {
				d.Part = &stored
			}
		}
		t.reply.apply(d)
	}
	if *answer.Approved {
		if err := t.runCall(ctx, findCall(reply, call.ToolCallID), *call, &q.Ask); err != nil {
			return err
		}
	}
	return t.runCalls(ctx)
}
