package prompt

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/wire"
)

// A Builder makes the requests of one turn.
type Builder struct {
	Model  string // its name, for notices
	Limits model.Limits
	System string
	Tools  []model.Tool
	Copies *Copies
	// Open reads a file part's URL. It is called only when Copies cannot serve.
	Open func(ctx context.Context, url string) (io.ReadCloser, error)
	// Correction is how many more tokens the provider last counted than were
	// estimated here.
	Correction int

	loaded map[copyKey]loaded // this turn's copies, so that its steps agree
}

// A View is one request's messages, and what they add up to.
type View struct {
	Messages []model.Message
	Files    []Shown  // oldest first
	Notices  []string // for the user: what the model gets in place of a new file
	Tokens   int      // estimated, with the system prompt and the tools
	Replays  bool     // it holds opaque data from a provider
	// Full says that the history must be compacted first. The view is then
	// unfinished and must not be sent.
	Full bool
	// Stamp identifies everything in the view but its reasoning. Keep it in the
	// Data of each reasoning part made in reply: a provider may bind reasoning
	// to what came before, so it is replayed only where that is still the same.
	Stamp json.RawMessage

	bytes, images int
}

// Shown is a file as the model is sent it.
type Shown struct {
	Ref    string // what a DroppedPart names it by
	Name   string
	Row    string // its user row, if that still awaits the running turn's first answer
	Fresh  bool   // no call that held it has succeeded yet
	Blocks []model.Block

	bytes, images int // of its images and documents
}

const (
	carryOn      = "Continue."
	emptyMessage = "(empty message)"
	noOutput     = "(no output)"
	// Interrupted is the result of a call that never gave one.
	Interrupted = "Interrupted before it finished. It may have had part of its effect."
)

// Build makes the view of h. A file that cannot be read becomes a note.
func (b *Builder) Build(ctx context.Context, h *History) *View {
	w := &writer{Builder: b, ctx: ctx}
	w.Tokens, w.bytes = b.fixedTokens(), len(b.System)
	w.mix(b.System)
	for _, tool := range b.Tools {
		w.bytes += len(tool.Description) + len(tool.Schema)
		w.mix(tool.Name, tool.Description, string(tool.Schema))
	}
	answered, compactable := h.answered(), h.Compactable()
	for i, e := range h.entries {
		w.fresh, w.allowance = i >= answered, b.allowance()
		switch e.kind {
		case row:
			w.row(e)
		case step:
			w.step(e, i >= h.edited, i >= h.forgotten)
		case aside:
			w.add(wire.User, text(w.clip(e.text)))
		case summary:
			w.add(wire.User, text(summaryPreface+w.clip(e.text)))
		}
		if w.Full = compactable && w.full(); w.Full || ctx.Err() != nil {
			return &w.View // loading more files would be wasted
		}
	}
	w.awaitReply()
	w.Stamp = w.stamp()
	return &w.View
}

// A writer adds entries to a view, oldest first. What it makes of an entry
// never depends on a later one, which keeps the prefix stable.
type writer struct {
	*Builder
	View
	ctx        context.Context
	sum        uint32
	pages      int
	mediaBytes int
	afterWords bool // the last block is the words of a row with no files

	fresh     bool // of the entry being written
	allowance int  // tokens that it may still take
}

func text(s string) model.Block { return model.Block{Kind: model.Text, Text: s} }

func (w *writer) add(role wire.Role, block model.Block) {
	if n := len(w.Messages); n == 0 || w.Messages[n-1].Role != role {
		w.Messages = append(w.Messages, model.Message{Role: role})
	}
	last := &w.Messages[len(w.Messages)-1]
	last.Blocks = append(last.Blocks, block)
	w.count(block)
}

func (w *writer) count(block model.Block) {
	w.afterWords = false
	w.Tokens += blockTokens + Tokens(block.Text) + Tokens(string(block.Input))
	w.bytes += blockBytes + len(block.Text) + len(block.Input)
	if block.Replay != nil {
		w.Replays = true
		w.bytes += len(block.Replay.Data)
	}
	if block.Kind != model.Reasoning {
		w.mix(block.Text, block.Name, block.CallID, string(block.Input), fmt.Sprint(len(block.Data)))
	}
	for _, f := range block.Files {
		w.count(f)
	}
}

func (w *writer) mix(fields ...string) {
	for _, field := range fields {
		w.sum = crc32.Update(w.sum, crc32.IEEETable, []byte(field))
	}
}

func (w *writer) stamp() json.RawMessage { return fmt.Appendf(nil, `"%08x"`, w.sum) }

// awaitReply makes sure that the user has spoken last.
func (w *writer) awaitReply() {
	if n := len(w.Messages); n == 0 || w.Messages[n-1].Role != wire.User {
		w.add(wire.User, text(carryOn))
	}
}

func (w *writer) row(e *entry) {
	var blocks []model.Block
	if !blank(e.text) {
		blocks = append(blocks, text(e.text))
		w.allowance -= Tokens(e.text)
	}
	for _, route := range []wire.Route{wire.Inline, wire.Native, wire.Staged} {
		for _, f := range e.files {
			if f.Route == route {
				blocks = append(blocks, w.file(e, f)...)
			}
		}
	}
	if !blank(e.notice) {
		blocks = append(blocks, text(e.notice))
	}
	if blocks == nil {
		blocks = append(blocks, text(emptyMessage))
	}
	if w.afterWords && !blank(e.text) {
		previous := w.Messages[len(w.Messages)-1].Blocks
		previous[len(previous)-1].Text += "\n\n" + e.text
		w.count(blocks[0])
		blocks = blocks[1:]
	}
	for _, block := range blocks {
		w.add(wire.User, block)
	}
	w.afterWords = len(e.files) == 0
}

func (w *writer) step(e *entry, unedited, remembered bool) {
	if !slices.ContainsFunc(e.parts, spoken) {
		return
	}
	w.awaitReply()
	stamp := string(w.stamp())
	// A step with no signed reasoning keeps what is on its calls even after an
	// edit: Gemini's signatures are there, and it refuses a call without one.
	replay := remembered && !slices.ContainsFunc(e.parts, func(p wire.Part) bool {
		return p.Type == wire.ReasoningPart && p.Replay != nil &&
			(!unedited || p.Data != nil && string(p.Data) != stamp || !whole(e.parts))
	})
	var results []model.Block
	for i, p := range e.parts {
		if !replay {
			p.Replay = nil // a call's or a text's may refer to the reasoning
		}
		switch {
		case p.Type == wire.ReasoningPart && p.Replay != nil:
			w.add(wire.Assistant, model.Block{Kind: model.Reasoning, Text: p.Text, Replay: p.Replay})
		case !spoken(p):
		case p.Type == wire.TextPart:
			w.add(wire.Assistant, model.Block{Kind: model.Text, Text: p.Text, Replay: p.Replay})
		default:
			call := model.Block{Kind: model.Call, CallID: p.ToolCallID, Name: p.Tool(), Input: object(p.Input), Replay: p.Replay}
			w.add(wire.Assistant, call)
			results = append(results, w.result(e, i))
		}
	}
	for _, result := range results {
		w.add(wire.User, result)
	}
}

// whole reports whether a step's reasoning is all signed, and each piece is
// still followed by what it led to. Providers refuse anything less.
func whole(parts []wire.Part) bool {
	for i, p := range parts {
		if p.Type != wire.ReasoningPart {
			continue
		}
		if p.Replay == nil || i+1 == len(parts) || parts[i+1].Type != wire.ReasoningPart && !spoken(parts[i+1]) {
			return false
		}
	}
	return true
}

func object(input json.RawMessage) json.RawMessage {
	if len(input) == 0 || input[0] != '{' {
		return json.RawMessage("{}")
	}
	return input
}

func (w *writer) result(e *entry, index int) model.Block {
	said, failed := outcome(e.parts[index])
	block := model.Block{Kind: model.Result, CallID: e.parts[index].ToolCallID, Text: w.clip(said), Failed: failed}
	for _, f := range e.files {
		if f.part != index {
			continue
		}
		for _, piece := range w.file(e, f) {
			if piece.Kind == model.File {
				block.Files = append(block.Files, piece)
			} else {
				block.Text += "\n\n" + piece.Text
			}
		}
	}
	return block
}

// outcome is what a call gave, as the model reads it.
func outcome(p wire.Part) (said string, failed bool) {
	switch {
	case !p.Settled():
		return Interrupted, true
	case p.State == wire.OutputDenied:
		return denial(p), true
	case p.State == wire.OutputError:
		said, failed = p.ErrorText, true
	default:
		said = p.Result().Text
	}
	if blank(said) {
		said = noOutput
	}
	return said, failed
}

func denial(p wire.Part) string {
	said := "The call was denied. Do not repeat it or work around the refusal."
	if p.Approval != nil && !blank(p.Approval.Reason) {
		said += "\nReason: " + p.Approval.Reason
	}
	if blocked := p.Note().Text; blocked != "" {
		said += "\nIn the sandbox it gave:\n" + blocked
	}
	return said
}

func userCommand(p wire.Part) string {
	var input struct {
		Command string `json:"command"`
	}
	_ = wire.Unmarshal(p.Input, &input) // the output alone is still worth reading
	said, _ := outcome(p)
	return "[The user ran this command themselves.]\n" + fenced("$ "+input.Command+"\n"+said)
}
