package wire

import (
	"slices"
	"strings"
)

// A Delta is one change to the parts of a growing message. It costs the same
// however long the message is.
type Delta struct {
	Index int    `json:"index"`
	Part  *Part  `json:"part,omitzero"` // replaces the part at Index, or is added there
	Text  string `json:"text,omitzero"` // is appended to the text at Index
	Cut   bool   `json:"cut,omitzero"`  // drops the parts from Index on, before a retry
}

// Growth is the deltas of one message that the reader already holds.
type Growth struct {
	ID     string  `json:"id"`
	Deltas []Delta `json:"deltas"`
}

// A Growing message applies deltas without copying the text so far. It must
// not be copied once Apply has been called.
type Growing struct {
	Message
	tail strings.Builder // backs the text of the part that was last appended to
}

// Grow starts from a copy of m.
func Grow(m Message) *Growing {
	m.Parts = slices.Clone(m.Parts)
	return &Growing{Message: m}
}

// Apply changes the message. A delta that points past its parts is ignored.
func (g *Growing) Apply(d Delta) {
	switch {
	case d.Index < 0 || d.Index > len(g.Parts):
	case d.Cut:
		g.Parts = g.Parts[:d.Index]
	case d.Part != nil && d.Index == len(g.Parts):
		g.Parts = append(g.Parts, *d.Part)
	case d.Part != nil:
		g.Parts[d.Index] = *d.Part
	case d.Index < len(g.Parts):
		part := &g.Parts[d.Index]
		if g.tail.String() != part.Text { // one pointer comparison while the same part grows
			g.tail.Reset()
			g.tail.WriteString(part.Text)
		}
		g.tail.WriteString(d.Text)
		part.Text = g.tail.String()
	}
}

// Snapshot is the message as it stands, safe to keep while g grows on.
func (g *Growing) Snapshot() Message {
	m := g.Message
	m.Parts = slices.Clone(m.Parts)
	return m
}
