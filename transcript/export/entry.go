package export

import (
	"strings"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/transcript"
	"github.com/staple/staple/wire"
)

// An entry is one thing to write: a change of speaker, a remark or a part.
type entry struct {
	speaker string
	remark  string
	part    wire.Part
	typed   bool // by the user
	ended   bool // the part's turn is over
}

// entries lists a conversation as the screen does: a message sent during a turn
// comes at the step that took it.
func entries(messages []wire.Message) []entry {
	l := lister{users: map[string]wire.Message{}}
	for _, m := range messages {
		if m.Role == wire.User {
			l.users[m.ID] = m
		}
	}
	for _, m := range messages {
		if m.Role == wire.User {
			l.user(m.ID)
		} else {
			l.message(m)
		}
	}
	return l.entries
}

type lister struct {
	entries  []entry
	users    map[string]wire.Message // those not listed yet
	speaking string                  // the id of the message that the last heading is for
}

func (l *lister) user(id string) {
	if m, ok := l.users[id]; ok {
		delete(l.users, id)
		l.message(m)
	}
}

func (l *lister) message(m wire.Message) {
	add := func(e entry) {
		if l.speaking != m.ID && m.Role != wire.System {
			l.entries, l.speaking = append(l.entries, entry{speaker: speaker(m)}), m.ID
		}
		e.typed, e.ended = m.Role == wire.User, m.FinishedAt > 0 || m.Ending != ""
		l.entries = append(l.entries, e)
	}
	for _, part := range m.Parts {
		switch remark := transcript.Remark(part); {
		case part.Type == wire.ReceiptPart:
			for _, id := range part.Note().IDs {
				l.user(id)
			}
		case remark != "":
			add(entry{remark: remark})
		case part.IsTool():
			add(entry{part: part})
			for _, file := range part.Result().Files {
				file.Type = wire.FilePart
				add(entry{part: file})
			}
		case part.Type == wire.FilePart, wire.Trim(part.Text) != "":
			add(entry{part: part})
		}
	}
	if ending := transcript.Ending(m); ending != "" {
		add(entry{remark: ending})
	}
}

func speaker(m wire.Message) string {
	switch {
	case m.Role != wire.User:
		return strings.TrimSuffix("Staple · "+plain.Line(m.Model), " · ")
	case m.Queued:
		return "You (queued)"
	}
	return "You"
}
