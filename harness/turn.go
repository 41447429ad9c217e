package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/prompt"
	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/wire"
)

// maxSteps ends a turn in which a model has fallen into a loop. Long tasks
// take a few hundred.
const maxSteps = 1000

// A turn is one Run:
//
//	resume → take queued rows → stage → build the view → call the model → run its tools
//	            ↑                          ↑ ↓ too much       ↓ refused         ↓
//	            │                          └─ drop, compact, forget             │
//	            └───────────────────────────────────────────────────────────────┘
type turn struct {
	Harness  // a copy, since Model may change between steps
	req      Request
	reply    *reply
	messages []wire.Message // the conversation; the reply's entry is brought up to date by history
	at       int            // the reply's place in it

	session Session
	state   state
	changed bool // state differs from its file
	builder prompt.Builder
	tools   map[string]tools.Tool
	notices map[string]string // of staging, by user row
	told    map[string]bool   // what the user has been told in this conversation
}

func newTurn(h *Harness, req Request, j Journal) *turn {
	req.Mode = cmp.Or(req.Mode, wire.ApproveAuto)
	t := &turn{Harness: *h, req: req, messages: slices.Clone(req.Messages), notices: map[string]string{}, told: map[string]bool{}}
	t.at = slices.IndexFunc(t.messages, func(m wire.Message) bool { return m.ID == req.ReplyID && m.Role == wire.Assistant })
	if t.at < 0 {
		t.at = len(t.messages)
		t.messages = append(t.messages, wire.Message{ID: req.ReplyID, Role: wire.Assistant})
	}
	t.reply = &reply{message: wire.Grow(t.messages[t.at]), journal: j}
	return t
}

func (t *turn) run(ctx context.Context) error {
	if err := t.open(ctx); err != nil {
		return err
	}
	defer func() {
		// What is left to save only spares a later turn some work.
		_ = t.saveState()
	}()
	if t.req.Command != "" {
		return t.runCommand(ctx)
	}
	if err := t.stageHistory(ctx); err != nil {
		return err
	}
	t.offerTools(ctx)
	if err := t.resume(ctx); err != nil {
		return err
	}
	if t.req.Compact {
		return t.compactAsked(ctx)
	}
	return t.steps(ctx)
}

func (t *turn) open(ctx context.Context) (err error) {
	if t.Host == nil || t.Model == nil {
		return errors.New("a Harness needs a Host and a Model")
	}
	if err := t.req.Mode.Validate(); err != nil {
		return err
	}
	if t.session, err = t.Host.Open(ctx, t.req.SessionID); err != nil {
		return err
	}
	t.loadState()
	if t.state.System == "" {
		t.state.System, t.changed = t.systemPrompt(), true
	}
	t.builder = prompt.Builder{System: t.state.System, Copies: t.Copies, Open: t.openFile}
	if t.Copies == nil {
		t.builder.Copies = prompt.NewCopies(t.private(copiesDir))
	}
	for _, m := range t.messages {
		for _, p := range m.Parts {
			if p.Type == wire.NoticePart {
				t.told[p.Note().Text] = true
			}
		}
	}
	return t.follow(ctx)
}

// offerTools adds any new tool to the conversation's list. A listed tool
// keeps its first description, since a change would void the cached prompt.
func (t *turn) offerTools(ctx context.Context) {
	available := t.session.Tools
	if t.Tools != nil {
		more, problems := t.Tools(ctx)
		available = slices.Concat(available, more)
		t.notifyOnce(problems...)
	}
	t.tools = map[string]tools.Tool{}
	for _, tool := range available {
		spec := tool.Spec()
		t.tools[spec.Name] = cmp.Or(t.tools[spec.Name], tool)
		if !slices.ContainsFunc(t.state.Tools, func(listed model.Tool) bool { return listed.Name == spec.Name }) {
			// A round trip gives the schema the same bytes now as when it is loaded.
			var listed model.Tool
			_ = wire.Unmarshal(wire.Marshal(model.Tool(spec)), &listed)
			t.state.Tools, t.changed = append(t.state.Tools, listed), true
		}
	}
	t.builder.Tools = t.state.Tools
}

func (t *turn) steps(ctx context.Context) error {
	due := true // the model has something to answer
	for range maxSteps {
		steered, err := t.takeQueued(ctx)
		if err != nil || !due && !steered {
			return err
		}
		if due, err = t.step(ctx); err != nil {
			return err
		}
		if err := t.runCalls(ctx); err != nil {
			return err
		}
	}
	return fmt.Errorf("stopped after %d steps; send a message to carry on", maxSteps)
}

// follow takes up the model, effort and mode that the user has chosen since.
func (t *turn) follow(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	m, effort, mode, err := t.reply.journal.Settings(ctx)
	if err != nil {
		return err
	}
	t.Model, t.req.Effort, t.req.Mode = cmp.Or(m, t.Model), cmp.Or(effort, t.req.Effort), cmp.Or(mode, t.req.Mode)
	if t.builder.Model = t.Model.Name(); t.state.Learnt.Model != t.builder.Model {
		t.state.Learnt = learnt{Model: t.builder.Model}
	}
	return nil
}

// takeQueued claims the rows that were sent during the turn.
func (t *turn) takeQueued(ctx context.Context) (bool, error) {
	rows, err := t.reply.queued(ctx)
	if err != nil {
		return false, fmt.Errorf("read queued messages: %w", err)
	}
	taken := prompt.Received(t.reply.snapshot())
	rows = slices.DeleteFunc(slices.Clone(rows), func(m wire.Message) bool { return slices.Contains(taken, m.ID) })
	if len(rows) == 0 {
		return false, nil
	}
	var receipt wire.Note
	var places []int
	for _, row := range rows {
		at := slices.IndexFunc(t.messages, func(m wire.Message) bool { return m.ID == row.ID })
		if at < 0 {
			at, t.messages = len(t.messages), append(t.messages, row)
		}
		receipt.IDs, places = append(receipt.IDs, row.ID), append(places, at)
	}
	t.reply.add(receipt.Part(wire.ReceiptPart))
	if err := t.reply.sync(ctx); err != nil {
		return false, fmt.Errorf("save the conversation: %w", err)
	}
	for _, at := range places {
		if err := t.stage(ctx, at, nil, true); err != nil {
			return false, err
		}
	}
	return true, nil
}

// step makes one model call succeed, and reports whether another is due.
func (t *turn) step(ctx context.Context) (due bool, err error) {
	if err := t.follow(ctx); err != nil {
		return false, err
	}
	t.offerTools(ctx)
	var tried remedies
	for {
		history, view, err := t.view(ctx)
		if err != nil {
			return false, err
		}
		first := t.reply.add(wire.Part{Type: wire.StepPart}) + 1
		outcome, err := t.generate(ctx, view)
		if err == nil {
			t.measure(outcome.Tokens, view)
			return t.conclude(history, outcome.Stop, first)
		}
		refusal, ok := errors.AsType[*model.Error](err)
		if !ok || ctx.Err() != nil || len(t.reply.snapshot().Parts) > first {
			return false, err // what was said before a failure is kept, and not said twice
		}
		if err := t.mend(ctx, history, view, refusal, &tried); err != nil {
			return false, err
		}
	}
}

// conclude acts on why the model stopped. Its step begins at part first.
func (t *turn) conclude(history *prompt.History, stop model.Stop, first int) (due bool, err error) {
	parts := t.reply.snapshot().Parts[first:]
	due = stop == model.Paused
	for i, p := range parts {
		due = due || p.IsTool() && p.Input != nil
		if p.State == wire.Streaming || p.State == wire.InputStreaming || stop == model.Refused {
			for _, d := range Interrupt(wire.Message{Parts: parts[i : i+1]}) {
				t.reply.set(first+i, *d.Part)
			}
		}
	}
	switch {
	case stop == model.Refused:
		return false, t.withdraw(history, "The provider's safety check refused this request. Reword it and send it again.")
	case stop == model.TooLong:
		t.notify("The reply was cut short at the model's limit. Send a message to have it go on.")
	case !due && len(parts) == 0:
		t.notify("The model gave an empty reply.")
	}
	return due, nil
}

func (t *turn) notify(text string) { t.reply.add(wire.Note{Text: text}.Part(wire.NoticePart)) }

func (t *turn) notifyOnce(texts ...string) {
	for _, text := range texts {
		if !t.told[text] {
			t.told[text] = true
			t.notify(text)
		}
	}
}
