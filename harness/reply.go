package harness

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/prompt"
	"github.com/staple/staple/wire"
)

// errAsking ends a Run that waits for an approval.
var errAsking = errors.New("waiting for approval")

// A reply is the turn's message, and its only way to the journal. Once it has
// ended it takes no more changes, whatever is still running.
type reply struct {
	mu      sync.Mutex
	message *wire.Growing
	journal Journal
	over    bool
}

func (r *reply) applyLocked(d wire.Delta) {
	if !r.over {
		r.message.Apply(d)
		r.journal.Apply(d)
	}
}

func (r *reply) apply(deltas ...wire.Delta) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, d := range deltas {
		r.applyLocked(d)
	}
}

func (r *reply) set(index int, p wire.Part) { r.apply(wire.Delta{Index: index, Part: &p}) }

// add appends p and returns its index.
func (r *reply) add(p wire.Part) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	index := len(r.message.Parts)
	r.applyLocked(wire.Delta{Index: index, Part: &p})
	return index
}

func (r *reply) cut(from int) {
	if from < len(r.snapshot().Parts) {
		r.apply(wire.Delta{Index: from, Cut: true})
	}
}

func (r *reply) snapshot() wire.Message {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.message.Snapshot()
}

func (r *reply) ended() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.over
}

func (r *reply) sync(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	return r.journal.Sync(ctx)
}

func (r *reply) queued(ctx context.Context) ([]wire.Message, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return r.journal.Queued(ctx)
}

func (r *reply) measured(tokens wire.Tokens, costUSD float64, window wire.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.over {
		r.journal.Measured(tokens, costUSD, window)
	}
}

// end settles the reply according to how the turn returned.
func (r *reply) end(ctx context.Context, err error) Outcome {
	r.mu.Lock()
	defer r.mu.Unlock()
	defer func() { r.over = true }()
	if errors.Is(err, errAsking) {
		return Outcome{Asking: true}
	}
	for _, d := range Interrupt(r.message.Message) {
		r.applyLocked(d)
	}
	switch {
	case err == nil:
		return Outcome{}
	case ctx.Err() != nil:
		return Outcome{Ending: wire.EndedStopped}
	}
	r.applyLocked(wire.Delta{Index: len(r.message.Parts), Part: new(wire.Note{Text: err.Error()}.Part(wire.ErrorPart))})
	outcome := Outcome{Ending: wire.EndedFailed, Failure: wire.FailedOther}
	if refusal, ok := errors.AsType[*model.Error](err); ok {
		outcome.Failure = wire.FailedModel
		if refusal.Fault == model.BadKey {
			outcome.Failure = wire.FailedProviderKey
		}
	}
	return outcome
}

// Interrupt gives the deltas that settle whatever a crash or a stop left open
// in a reply: streaming text, unfinished calls, a question, a countdown.
func Interrupt(reply wire.Message) []wire.Delta {
	var deltas []wire.Delta
	for i, p := range reply.Parts {
		switch {
		case p.Type == wire.RetryPart && i == len(reply.Parts)-1:
			deltas = append(deltas, wire.Delta{Index: i, Cut: true})
		case p.State == wire.Streaming:
			p.State = wire.Done
			deltas = append(deltas, wire.Delta{Index: i, Part: &p})
		case p.IsTool() && !p.Settled():
			deltas = append(deltas, wire.Delta{Index: i, Part: new(interrupted(p))})
		}
	}
	return deltas
}

func interrupted(p wire.Part) wire.Part {
	switch {
	case p.Approval != nil && p.Approval.Approved == nil:
		approval := *p.Approval
		approval.Approved, approval.Reason = new(false), "the turn was interrupted before the user answered"
		p.Approval = &approval
		return denied(p)
	case p.Approval != nil && !*p.Approval.Approved:
		return denied(p)
	case p.State == wire.InputStreaming:
		p.Input = nil // which keeps it out of the model's view
		return failed(p, "The call was cut off, and did not run.")
	case p.Preliminary:
		return failed(p, p.Result().Text+"\n"+prompt.Interrupted)
	}
	return failed(p, prompt.Interrupted)
}

func failed(p wire.Part, why string) wire.Part {
	p.State, p.ErrorText, p.Output, p.Preliminary = wire.OutputError, why, nil, false
	return p
}

func denied(p wire.Part) wire.Part {
	p.State, p.Output, p.Preliminary = wire.OutputDenied, nil, false
	return p
}

// waiting lists the indexes of the calls that have yet to run.
func waiting(reply wire.Message) []int {
	var calls []int
	for i, p := range reply.Parts {
		if p.IsTool() && p.State == wire.InputAvailable {
			calls = append(calls, i)
		}
	}
	return calls
}

func findCall(reply wire.Message, id string) int {
	return slices.IndexFunc(reply.Parts, func(p wire.Part) bool { return p.IsTool() && p.ToolCallID == id })
}
