package prompt

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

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

	mu     sync.Mutex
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
	answered, compactable, allowance := h.answered(), h.Compactable(), b.allowance()
	for i, e := range h.entries {
		w.fresh, w.allowance = i >= answered, allowance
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
	w.preload(w.ctx, e.files)
	for _, inline := range []bool{true, false} {
		for _, f := range e.files {
			if (f.Route == wire.Inline) == inline {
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
