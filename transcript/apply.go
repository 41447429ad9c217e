package transcript

import (
	"cmp"
	"slices"

	"github.com/staple/staple/wire"
)

// Apply takes in a page, new or old. A view that is scrolled up stays where it is.
func (m *Model) Apply(page wire.Page) {
	moved := false
	for _, message := range page.Messages {
		r := m.byID[message.ID]
		if r == nil {
			r = &row{}
			moved = m.insert(r, message.Seq) || moved
			m.byID[message.ID] = r
		}
		r.Growing = wire.Grow(message)
		m.reread(r)
	}
	if moved {
		for i, r := range m.rows {
			r.index = i
		}
	}
	for _, growth := range page.Growth {
		if r := m.byID[growth.ID]; r != nil {
			m.grow(r, growth.Deltas)
		}
	}
}

// insert puts r in the order of seq, and reports whether that moved other rows.
func (m *Model) insert(r *row, seq int64) bool {
	r.index = len(m.rows)
	if seq > 0 && r.index > 0 && m.rows[r.index-1].place > seq {
		r.index, _ = slices.BinarySearchFunc(m.rows, seq, func(r *row, seq int64) int { return cmp.Compare(r.place, seq) })
	}
	if r.place = seq; seq == 0 && r.index > 0 {
		r.place = m.rows[r.index-1].place
	}
	m.rows = slices.Insert(m.rows, r.index, r)
	return r.index < len(m.rows)-1
}

func (m *Model) grow(r *row, deltas []wire.Delta) {
	for _, delta := range deltas {
		r.Apply(delta)
		if delta.Part != nil || delta.Cut {
			m.reread(r)
		} else {
			m.touch(r)
		}
	}
}

// touch records that what r shows has changed.
func (m *Model) touch(r *row) {
	m.fresh = false
	m.finder.recount(r)
}

// changed is touch for more than added text: the row's sections are listed and
// its headings drawn again, also in the reply that took it.
func (m *Model) changed(r *row) {
	if r == nil {
		return
	}
	m.touch(r)
	r.listed = false
	r.version++
	if reply := m.taken[r.ID]; reply != nil {
		m.touch(reply)
		reply.listed = false
	}
}

// reread takes in what the parts of r say about other rows.
func (m *Model) reread(r *row) {
	m.changed(r)
	var took []string
	for i := range r.Parts {
		switch part := &r.Parts[i]; part.Type {
		case wire.ReceiptPart:
			took = append(took, part.Note().IDs...)
		case wire.DroppedPart:
			for _, url := range part.Note().URLs {
				if last := m.dropped[url]; last == nil || last.place < r.place {
					m.dropped[url] = r
					m.redraw()
				}
			}
		}
	}
	if slices.Equal(took, r.took) {
		return
	}
	for _, id := range r.took { // a row whose receipt is gone shows in its own place again
		if m.taken[id] == r {
			m.changed(m.byID[id])
			delete(m.taken, id)
		}
	}
	for _, id := range took {
		m.changed(m.byID[id])
		m.taken[id] = r
	}
	r.took = took
}
