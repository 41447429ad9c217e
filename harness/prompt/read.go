package prompt

import (
	"bytes"
	"slices"
	"strings"

	"github.com/staple/staple/wire"
)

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
		case p.IsTool() && strings.HasPrefix(p.ToolCallID, wire.UserCall):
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
	case wire.ModePart:
		r.add(&entry{kind: aside, text: "[" + note.Text + "]", mode: wire.Mode(strings.Join(note.IDs, ""))})
	case wire.DroppedPart:
		if len(note.URLs) == 0 {
			r.withdraw(note.IDs)
		}
		r.drop(by, note)
		r.open, r.edited = nil, len(r.entries)
	case wire.CompactionPart:
		kept := slices.DeleteFunc(r.entries, func(e *entry) bool { return e.kind != row || !slices.Contains(note.IDs, e.id) })
		r.entries = slices.Insert(kept, 0, &entry{kind: summary, text: note.Text})
		r.open, r.edited, r.forgotten = nil, 0, 0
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
	r.entries, r.forgotten = r.entries[:at], min(r.forgotten, at)
	if acted {
		r.add(&entry{kind: aside, text: "[A request and the work on it were withdrawn here. Files may have changed.]"})
	}
}
