package harness

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/prompt"
	"github.com/staple/staple/wire"
)

const (
	maxAttempts  = 6 // with doubling waits, this rides out a quarter of a minute
	firstBackoff = 500 * time.Millisecond
	maxWait      = 5 * time.Minute // past this the user would rather be told
)

// retry calls attempt until it succeeds, fails for good, or has failed too
// often. What a failed attempt added to the reply gives way to a countdown.
func (t *turn) retry(ctx context.Context, attempt func() error) error {
	mark := len(t.reply.snapshot().Parts)
	for n := 1; ; n++ {
		err := attempt()
		fault, ok := errors.AsType[*model.Error](err)
		if !ok || fault.Fault != model.Passing || n == maxAttempts {
			return err
		}
		if fault.RetryAfter > maxWait {
			return fmt.Errorf("%w (try again in %s)", err, fault.RetryAfter.Round(time.Second))
		}
		wait := max(fault.RetryAfter, cmp.Or(t.backoff, firstBackoff)<<(n-1))
		t.reply.cut(mark)
		t.reply.add(wire.Note{
			Text:  fmt.Sprintf("%s (attempt %d of %d)", fault.Message, n, maxAttempts),
			Until: time.Now().Add(wait).UnixMilli(),
		}.Part(wire.RetryPart))
		select {
		case <-time.After(wait):
			t.reply.cut(mark)
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// generate streams the model's answer to view into the reply.
func (t *turn) generate(ctx context.Context, view *prompt.View) (outcome model.Outcome, err error) {
	req := model.Request{System: t.state.System, Tools: t.state.Tools, Messages: view.Messages, Effort: t.req.Effort, CacheKey: t.req.SessionID}
	err = t.retry(ctx, func() (err error) {
		r := recorder{turn: t, stamp: view.Stamp, parts: map[int]placed{}}
		outcome, err = t.Model.Stream(ctx, req, r.record)
		return err
	})
	return outcome, err
}

// A recorder turns one call's events into parts.
type recorder struct {
	*turn
	stamp json.RawMessage
	parts map[int]placed // by block number
}

type placed struct {
	wire.Part
	index int
}

func (r *recorder) record(e model.Event) {
	p, known := r.parts[e.Index]
	if !known {
		p.Part = r.begin(e.Block)
		p.index = r.reply.add(p.Part)
		r.parts[e.Index] = p
		// The request has gone and the model is busy: a good time for slow work.
		if len(r.parts) == 1 && r.req.Mode != wire.ApprovePlan {
			r.session.Undo.Prepare()
		}
	}
	switch {
	case e.Done:
		r.reply.set(p.index, r.finish(p.Part, e))
	case e.Block.Kind != model.Call && e.Block.Text != "":
		r.reply.apply(wire.Delta{Index: p.index, Text: e.Block.Text})
	}
}

func (r *recorder) begin(block model.Block) wire.Part {
	switch block.Kind {
	case model.Call:
		id := block.CallID
		if id == "" || strings.HasPrefix(id, wire.UserCall) || findCall(r.reply.snapshot(), id) >= 0 {
			id = "call_" + rand.Text()
		}
		return wire.Part{Type: toolType(block.Name), State: wire.InputStreaming, ToolCallID: id}
	case model.Reasoning:
		return wire.Part{Type: wire.ReasoningPart, State: wire.Streaming}
	}
	return wire.Part{Type: wire.TextPart, State: wire.Streaming}
}

func toolType(name string) string { return "tool-" + cmp.Or(name, "unnamed") }

func (r *recorder) finish(p wire.Part, e model.Event) wire.Part {
	p.Replay = e.Block.Replay
	if e.Block.Kind != model.Call {
		p.State, p.Text = wire.Done, e.Block.Text
		if e.Block.Kind == model.Reasoning && p.Replay != nil {
			p.Data = r.stamp
		}
		return p
	}
	// Stores write JSON compactly. Doing so now keeps the next turn's bytes the same.
	p.Type, p.State, p.Input = toolType(e.Block.Name), wire.InputAvailable, wire.Marshal(e.Block.Input)
	if e.BadInput != "" {
		return failed(p, "The arguments were not a JSON object, so nothing ran: "+wire.Cut(e.BadInput, maxBadInput))
	}
	return p
}

// maxBadInput is enough characters for a model to see its mistake.
const maxBadInput = 500

// measure reports a call that answered view.
func (t *turn) measure(tokens wire.Tokens, view *prompt.View) {
	// Only a higher count is believed: Ollama counts what it kept of a prompt.
	if correction := max(0, int(tokens.InputTokens)-view.Tokens); correction != t.state.Learnt.Correction {
		t.state.Learnt.Correction, t.changed = correction, true
	}
	inView := tokens
	inView.InputTokens = cmp.Or(tokens.InputTokens, int64(view.Tokens))
	t.report(tokens, inView)
}

func (t *turn) report(spent, inView wire.Tokens) {
	t.reply.measured(spent, t.builder.Limits.Price.Cost(spent), wire.Context{
		WindowTokens:              int64(t.builder.Limits.Window),
		CompactionThresholdTokens: int64(t.builder.Threshold()),
		InputTokens:               inView.InputTokens,
		OutputTokens:              inView.OutputTokens,
		CachedInputTokens:         inView.CachedInputTokens,
		CacheWriteTokens:          inView.CacheWriteTokens,
		Estimated:                 t.builder.Fixed(),
		MeasuredAt:                time.Now().UnixMilli(),
		CompactedAt:               t.state.CompactedAt,
	})
}

// plainRequest is a request of one user message and no tools.
func (t *turn) plainRequest(system string, blocks ...model.Block) model.Request {
	return model.Request{System: system, Messages: []model.Message{{Role: wire.User, Blocks: blocks}}, Effort: t.req.Effort}
}

func textBlock(text string) model.Block { return model.Block{Kind: model.Text, Text: text} }
