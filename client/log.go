package client

import (
	"cmp"
	"slices"

	"github.com/staple/staple/wire"
)

// A Log is a conversation put together from pages. The zero value is empty.
type Log struct {
	rows []*wire.Growing
	byID map[string]*wire.Growing
}

// Apply takes in a page.
func (l *Log) Apply(page wire.Page) {
	if l.byID == nil {
		l.byID = map[string]*wire.Growing{}
	}
	for _, m := range page.Messages {
		if row, ok := l.byID[m.ID]; ok {
			row.Message = wire.Grow(m).Message
			continue
		}
		l.byID[m.ID] = wire.Grow(m)
		l.rows = append(l.rows, l.byID[m.ID])
	}
	for _, growth := range page.Growth {
		if row, ok := l.byID[growth.ID]; ok {
			for _, delta := range growth.Deltas {
				row.Apply(delta)
			}
		}
	}
}

// Message returns one row as it stands.
func (l *Log) Message(id string) (wire.Message, bool) {
	row, ok := l.byID[id]
	if !ok {
		return wire.Message{}, false
	}
	return row.Snapshot(), true
}

// Messages returns every row, in order.
func (l *Log) Messages() []wire.Message {
	messages := make([]wire.Message, len(l.rows))
	for i, row := range l.rows {
		messages[i] = row.Snapshot()
	}
	slices.SortStableFunc(messages, func(a, b wire.Message) int { return cmp.Compare(a.Seq, b.Seq) })
	return messages
}
