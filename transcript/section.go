package transcript

import (
	"strings"

	"github.com/staple/staple/transcript/markdown"
	"github.com/staple/staple/wire"
)

// A row is one message.
type row struct {
	*wire.Growing
	index   int   // in Model.rows
	place   int64 // its Seq, or that of the row before
	version int   // counts changes other than more text

	took []string // the ids in its receipts

	own    []*section // one for each part, then one for what follows them
	shown  []*section // own, with the user rows that it took spliced in
	listed bool       // shown is up to date
}

// A section is one part of a row, or the row's tail: a user's files, or how a
// turn ended. Its block 0 is a heading, and the rest are the blocks of its body.
type section struct {
	row     *row
	part    int  // in row.Parts; the tail is one past them
	toggled bool // by a click, against Model.detail

	body     *markdown.Document
	bodyKind markdown.Kind
	text     string // of the body of a tool call or a note
	textOf   int    // the row's version that text was read from
}

func (s *section) isTail() bool { return s.part >= len(s.row.Parts) }

// content is the section's part, or the zero Part for the tail.
func (s *section) content() wire.Part {
	if s.isTail() {
		return wire.Part{}
	}
	return s.row.Parts[s.part]
}

// sections is what r shows, in order. A user row that a turn took shows there instead.
func (m *Model) sections(r *row) []*section {
	if r.Role == wire.User && m.taken[r.ID] != nil {
		return nil
	}
	if r.listed {
		return r.shown
	}
	r.shown, r.listed = r.shown[:0], true
	for _, s := range r.ownSections() {
		r.shown = append(r.shown, s)
		if part := s.content(); part.Type == wire.ReceiptPart {
			for _, id := range part.Note().IDs {
				if steer := m.byID[id]; steer != nil && steer.Role == wire.User && m.taken[id] == r {
					r.shown = append(r.shown, steer.ownSections()...)
				}
			}
		}
	}
	return r.shown
}

func (r *row) ownSections() []*section {
	for len(r.own) <= len(r.Parts) {
		r.own = append(r.own, &section{row: r, part: len(r.own)})
	}
	return r.own[:len(r.Parts)+1]
}

// expands reports whether a click opens and closes s.
func (s *section) expands() bool {
	part := s.content()
	return part.IsTool() || part.Type == wire.ReasoningPart || part.Type == wire.CompactionPart
}

// open reports whether s shows its body. The user's own command does at first.
func (m *Model) open(s *section) bool {
	return !s.expands() || s.toggled != (m.detail || strings.HasPrefix(s.content().ToolCallID, wire.UserCall))
}

// blocks counts the blocks of s, and brings its body up to date.
func (m *Model) blocks(s *section) int {
	if !m.open(s) {
		return 1
	}
	kind, text := s.source()
	if text == "" {
		return 1
	}
	if s.body == nil || s.bodyKind != kind {
		s.body, s.bodyKind = markdown.New(kind), kind
	}
	s.body.Set(text)
	return 1 + s.body.Len()
}

// source is the text of the section's body.
func (s *section) source() (markdown.Kind, string) {
	part := s.content()
	switch {
	case part.Type == wire.TextPart && s.row.Role == wire.User:
		return markdown.Words, part.Text
	case part.Type == wire.TextPart, part.Type == wire.ReasoningPart:
		return markdown.Prose, part.Text
	case !s.expands():
		return markdown.Words, ""
	case s.textOf == s.row.version:
		return s.bodyKind, s.text
	}
	kind := markdown.Prose
	if part.IsTool() {
		kind, s.text = ToolBody(part)
	} else {
		s.text = part.Note().Text
	}
	s.textOf = s.row.version
	return kind, s.text
}

// silent reports whether a part draws nothing.
func silent(part wire.Part) bool {
	switch part.Type {
	case wire.TextPart:
		return wire.Trim(part.Text) == ""
	case wire.ReasoningPart:
		return part.Text == "" && part.State != wire.Streaming
	case wire.FilePart, wire.ReceiptPart, wire.NoticePart, wire.ErrorPart, wire.DroppedPart, wire.CompactionPart, wire.UndoPart:
		return false
	}
	return !part.IsTool()
}

// previous is the last part before s that draws anything, or the zero Part.
func (s *section) previous() wire.Part {
	for i := min(s.part, len(s.row.Parts)) - 1; i >= 0; i-- {
		if !silent(s.row.Parts[i]) {
			return s.row.Parts[i]
		}
	}
	return wire.Part{}
}

// ended reports whether the row's turn is over.
func (r *row) ended() bool { return r.FinishedAt > 0 || r.Ending != "" }

// queued reports whether a user row still waits. Its receipt can come before its own update.
func (m *Model) queued(r *row) bool { return r.Queued && m.taken[r.ID] == nil }

// arriving reports whether more of the section's text is to come.
func (s *section) arriving() bool { return s.content().State == wire.Streaming && !s.row.ended() }
