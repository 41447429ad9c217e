// Package prompt builds what a model is sent from a conversation's messages,
// and owns the budgets of tokens, bytes, images and pages.
//
// The view is a function of the messages and the model's limits. Whatever
// else shapes it, such as a dropped file or a summary, is first recorded in
// the messages as a note, so each request repeats the last and appends to it.
package prompt

import (
	"slices"
	"strings"

	"github.com/staple/staple/wire"
)

// A History is a conversation with its notes applied: what the model knows,
// in the order it learned it.
type History struct {
	entries   []*entry
	edited    int // no reasoning is replayed from the entries before this one
	forgotten int // nor anything else of a provider's from those before this one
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
	mode    wire.Mode   // that an aside announces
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

// Planning reports whether the model was last told that it is in plan mode.
func (h *History) Planning() bool {
	for _, e := range slices.Backward(h.entries) {
		if e.mode != "" {
			return e.mode == wire.ApprovePlan
		}
	}
	return false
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
