// Package prompt builds what a model is sent from a conversation's messages,
// and owns the budgets of tokens, bytes, images and pages.
//
// The view is a function of the messages and the model's limits. Whatever
// else shapes it, such as a dropped file or a summary, is first recorded in
// the messages as a note, so each request repeats the last and appends to it.
package prompt

import (
	"bytes"
	"slices"
	"strings"

	"github.com/staple/staple/wire"
)

// ModePart records that plan mode began or ended. The model reads its Text,
// and its IDs hold the new mode.
const ModePart = "data-mode"

// UserCall begins the call id of a command that the user ran, not the model.
const UserCall = "user_"

// A History is a conversation with its notes applied: what the model knows,
// in the order it learned it.
type History struct {
	entries   []*entry
	edited    int // no reasoning is replayed from the entries before this one
	forgotten int // nor anything else of a provider's from those before this one
	// Planning is whether the model was last told that it is in plan mode.
	Planning bool
}

type kind int

const (
	row     kind = iota // a user's message
	step                // one model call, with its tools' results
	aside               // something Staple tells the model on the user's side
	summary             // what is left of everything before it
)

type entry struct {
	kind    kind
	id      string      // of a row
	text    string      // a row's words, or all of an aside or a summary
	notice  string      // of a row's staging
	parts   []wire.Part // of a step
	files   []*file
	current bool // a row that the running turn is answering
}

// A file is one appearance of a file; the same bytes may appear again.
type file struct {
	wire.Part
	ref     string
	part    int    // the step's part that returned it
	dropped string // why it is out of the view
}

// Read applies the notes in messages, which are in seq order. The message
// replyID is the running turn's. notices holds each user row's staging notice.
func Read(messages []wire.Message, replyID string, notices map[string]string) *History {
	r := reader{History: &History{}, notices: notices, steers: steers(messages)}
	for _, m := range messages {
		_, steer := r.steers[m.ID]
		switch {
		case m.Role == wire.User && !m.Queued && !steer:
			r.row(m)
		case m.Role == wire.System:
			for _, p := range m.Parts {
				r.note(m.Role, p)
			}
		case m.Role == wire.Assistant:
			r.reply(m)
			if m.ID != replyID {
				r.endTurn()
			}
		}
	}
	return r.History
}

// steers finds the user rows that a receipt places.
func steers(messages []wire.Message) map[string]wire.Message {
	found := map[string]wire.Message{}
	for _, m := range messages {
		for _, id := range Received(m) {
			found[id] = wire.Message{}
		}
	}
	for _, m := range messages {
		if _, ok := found[m.ID]; ok && m.Role == wire.User {
			found[m.ID] = m
		}
	}
	return found
}

// Received lists the user rows that a reply's receipts claim.
func Received(reply wire.Message) []string {
	var ids []string
	for _, p := range reply.Parts {
		if p.Type == wire.ReceiptPart && reply.Role == wire.Assistant {
			ids = append(ids, p.Note().IDs...)
		}
	}
	return ids
}

type reader struct {
	*History
	notices map[string]string
	steers  map[string]wire.Message
	open    *entry // the step that parts are being added to
	turn    []*entry
}

func (r *reader) add(e *entry) {
	r.open = nil
	r.entries = append(r.entries, e)
}

func (r *reader) endTurn() {
	for _, e := range r.turn {
		e.current = false
	}
	r.turn = nil
}

func (r *reader) row(m wire.Message) {
	e := &entry{kind: row, id: m.ID, text: m.Words(), notice: r.notices[m.ID], current: true}
	for _, p := range m.Parts {
		if p.Type == wire.FilePart {
			e.files = append(e.files, &file{Part: p, ref: Ref(p.URL)})
		}
	}
	r.add(e)
	r.turn = append(r.turn, e)
}

func (r *reader) reply(m wire.Message) {
	r.open = nil
	for _, p := range m.Parts {
		switch {
		case p.Type == wire.StepPart:
			r.open = nil
		case p.IsTool() && strings.HasPrefix(p.ToolCallID, UserCall):
			r.add(&entry{kind: aside, text: userCommand(p)})
		case p.Type == wire.TextPart || p.Type == wire.ReasoningPart || p.IsTool():
			r.stepPart(p)
		default:
			r.note(m.Role, p)
		}
	}
}

func (r *reader) stepPart(p wire.Part) {
	if r.open == nil {
		e := &entry{kind: step}
		r.add(e)
		r.open = e
	}
	if bytes.Contains(p.Output, []byte(`"files"`)) { // spares parsing the outputs that a summary replaces
		for _, f := range p.Result().Files {
			r.open.files = append(r.open.files, &file{Part: f, ref: Ref(f.URL), part: len(r.open.parts)})
		}
	}
	r.open.parts = append(r.open.parts, p)
}

func (r *reader) note(by wire.Role, p wire.Part) {
	switch note := p.Note(); p.Type {
	case wire.ReceiptPart:
		for _, id := range note.IDs {
			if m := r.steers[id]; m.Role == wire.User {
				r.row(m)
				r.steers[id] = wire.Message{} // a second receipt must not repeat it
			}
		}
	case wire.UndoPart:
		r.add(&entry{kind: aside, text: "[The user undid file changes. " + note.Text + "]"})
	case ModePart:
		r.Planning = slices.Contains(note.IDs, string(wire.ApprovePlan))
		r.add(&entry{kind: aside, text: "[" + note.Text + "]"})
	case wire.DroppedPart:
		if len(note.URLs) == 0 {
			r.withdraw(note.IDs)
		}
		r.drop(by, note)
		r.open, r.edited = nil, len(r.entries)
	case wire.CompactionPart:
		kept := slices.DeleteFunc(r.entries, func(e *entry) bool { return e.kind != row || !slices.Contains(note.IDs, e.id) })
		r.entries = slices.Insert(kept, 0, &entry{kind: summary, text: note.Text})
		r.open, r.Planning, r.edited, r.forgotten = nil, false, 0, 0
	case wire.ForgetPart:
		r.open, r.forgotten = nil, len(r.entries)
	}
}

// drop takes files out of the view. A user drops every appearance of a file.
// A turn lists a file once for each that it drops, the oldest first, so that
// making room never takes a file that has just been sent again.
func (r *reader) drop(by wire.Role, note wire.Note) {
	listed := map[string]int{}
	for _, url := range note.URLs {
		listed[Ref(url)]++
	}
	for _, e := range r.entries {
		for _, f := range e.files {
			if f.dropped == "" && listed[f.ref] > 0 {
				f.dropped = reasonFor(note)
				if by != wire.System {
					listed[f.ref]--
				}
			}
		}
	}
}

// withdraw cuts the view back to before the first of these rows.
func (r *reader) withdraw(ids []string) {
	at := slices.IndexFunc(r.entries, func(e *entry) bool { return e.kind == row && slices.Contains(ids, e.id) })
	if at < 0 {
		return
	}
	acted := slices.ContainsFunc(r.entries[at:], func(e *entry) bool { return slices.ContainsFunc(e.parts, wire.Part.IsTool) })
	r.entries, r.Planning, r.forgotten = r.entries[:at], false, min(r.forgotten, at)
	if acted {
		r.add(&entry{kind: aside, text: "[A request and the work on it were withdrawn here. Files may have changed.]"})
	}
}

// answered is how many entries the model has taken in: all before its last
// step. That step's results, and whatever follows, it has yet to accept.
func (h *History) answered() int {
	for i, e := range slices.Backward(h.entries) {
		if e.kind == step && slices.ContainsFunc(e.parts, spoken) {
			return i
		}
	}
	return 0
}

// spoken reports whether p is something that a provider accepts as a reply.
func spoken(p wire.Part) bool {
	return p.Type == wire.TextPart && !blank(p.Text) || p.IsTool() && p.Input != nil
}

// Rows lists the user rows that the running turn is answering, or failing
// those the last one.
func (h *History) Rows() []string {
	var current, last []string
	for _, e := range h.entries {
		if e.kind == row {
			last = []string{e.id}
		}
		if e.current {
			current = append(current, e.id)
		}
	}
	if current == nil {
		return last
	}
	return current
}

// NewImages lists the images in the rows that await their first answer.
func (h *History) NewImages() []Shown {
	var images []Shown
	for _, e := range h.entries[h.answered():] {
		for _, f := range e.files {
			if e.current && f.dropped == "" && f.Route == wire.Native && wire.IsImage(f.MediaType) {
				images = append(images, Shown{Ref: f.ref, Name: f.Filename, Row: e.id})
			}
		}
	}
	return images
}

func blank(s string) bool { return strings.TrimSpace(wire.Trim(s)) == "" }
