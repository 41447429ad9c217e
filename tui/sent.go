package tui

import (
	"github.com/staple/staple/composer"
	"github.com/staple/staple/wire"
)

// A sentLog knows which rows are messages that were written in this terminal,
// so that one whose file a provider refuses can go back to the composer.
type sentLog struct {
	byWords map[string]string // a message's key, until its row is seen: rows carry no keys
	byRow   map[string]string // its key, until it is refused
	refused []string
}

func (l *sentLog) add(msg composer.SendMsg) {
	if l.byWords == nil {
		l.byWords, l.byRow = map[string]string{}, map[string]string{}
	}
	l.byWords[wire.Trim(msg.Words)] = msg.Key
}

// watch must see each page that was not there when the conversation was opened.
func (l *sentLog) watch(page wire.Page) {
	for _, m := range page.Messages {
		if m.Role != wire.User {
			continue
		}
		if key, ok := l.byWords[m.Words()]; ok {
			l.byRow[m.ID] = key
			delete(l.byWords, m.Words())
		}
	}
	for _, m := range page.Messages {
		for _, part := range m.Parts {
			l.watchPart(part)
		}
	}
	for _, growth := range page.Growth {
		for _, delta := range growth.Deltas {
			if delta.Part != nil {
				l.watchPart(*delta.Part)
			}
		}
	}
}

func (l *sentLog) watchPart(part wire.Part) {
	if part.Type != wire.DroppedPart {
		return
	}
	for _, id := range part.Note().IDs {
		if key, ok := l.byRow[id]; ok {
			l.refused = append(l.refused, key)
			delete(l.byRow, id)
		}
	}
}

// takeRefused gives the key of each refused message once.
func (l *sentLog) takeRefused() (keys []string) {
	keys, l.refused = l.refused, nil
	return keys
}
