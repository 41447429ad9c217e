package composer

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/composer/drafts"
)

func (m *Model) loadRecall() {
	m.background(func() result {
		stored := m.folder.Recall(m.directory)
		_ = m.folder.Sweep() // what it cannot remove does no harm
		return func() {
			stored = slices.DeleteFunc(stored, func(p drafts.Past) bool { return m.pastIndex(p.ID) >= 0 })
			m.past = append(stored, m.past...)
			for _, d := range m.desks {
				d.recalled += len(stored)
			}
		}
	})
}

func (m *Model) pastIndex(id string) int {
	return slices.IndexFunc(m.past, func(p drafts.Past) bool { return p.ID == id })
}

// remember puts a message in the recall, or replaces it there.
func (m *Model) remember(d *desk, past drafts.Past) {
	if i := m.pastIndex(past.ID); i >= 0 {
		m.past[i] = past
	} else {
		m.past = append(m.past, past)
	}
	d.filed = append(d.filed, past)
	m.beforeSave(func() error { return m.folder.Remember(past) })
}

func (m *Model) fileSent(d *desk, msg *message) {
	m.remember(d, drafts.Past{Draft: msg.draft(), Key: d.key, Project: m.directory, Sums: msg.tray.sums})
}

func (m *Model) fileUnsent(d *desk, msg *message) {
	draft := msg.draft()
	if draft.ID = drafts.NewID(); draft.Empty() {
		return
	}
	for _, c := range msg.tray.chips {
		c.cancel()
		keep := c.keep
		m.beforeSave(func() error { return keep().unsaved })
	}
	m.remember(d, drafts.Past{Draft: draft, Key: d.key, Project: m.directory})
}

// Clear empties the box into the recall, so that Up brings it back. While a
// past message is being looked at, it returns to the draft instead.
func (m *Model) Clear() tea.Cmd {
	m.interrupt()
	if d := m.desk; d.aside != nil {
		m.stopRecalling(d)
	} else if !d.empty() {
		m.fileUnsent(d, m.take(d))
		m.remark("Cleared. ↑ brings it back.")
	}
	return m.advance()
}

// Recall puts a sent message back in the box, ahead of what is there, as after
// a provider has refused one of its files. The key "" means the newest of this
// conversation. It does nothing if the message is no longer in the recall.
func (m *Model) Recall(key string) tea.Cmd {
	for _, past := range slices.Backward(m.past) {
		if past.ID == key || key == "" && past.Key == m.desk.key {
			m.putBack(m.desk, m.again(past))
			break
		}
	}
	return m.advance()
}

// again is a past message as a new one.
func (m *Model) again(past drafts.Past) *message {
	past.ID = drafts.NewID()
	return m.messageOf(past.Draft)
}

// older is Up. In an empty box it first takes back a message that has not left.
func (m *Model) older() {
	d := m.desk
	if last := len(d.outbox) - 1; d.empty() && last >= 0 && !d.outbox[last].away() {
		d.outbox[last].stage = failed
		return
	}
	at := len(m.past)
	if d.aside != nil {
		at = d.recalled
	}
	if at <= max(0, len(m.past)-drafts.MaxRecall) {
		return
	}
	if m.noteEdits(d); d.aside == nil {
		d.aside = d.box()
	}
	m.look(d, at-1)
}

// newer is Down.
func (m *Model) newer() {
	if d := m.desk; d.aside != nil && d.recalled+1 < len(m.past) {
		m.look(d, d.recalled+1)
	} else {
		m.stopRecalling(d)
	}
}

func (m *Model) look(d *desk, at int) {
	d.abandonRecalled()
	d.recalled = at
	d.show(m.again(m.past[at]))
}

func (d *desk) abandonRecalled() {
	if d.tray != d.aside.tray {
		for _, c := range d.tray.chips {
			c.cancel()
		}
	}
}

// stopRecalling brings the draft back.
func (m *Model) stopRecalling(d *desk) {
	if m.noteEdits(d); d.aside != nil {
		d.abandonRecalled()
		d.show(d.aside)
		d.aside = nil
	}
}

// keepAside makes the past message on show the draft. The draft that it
// displaces goes into the recall.
func (m *Model) keepAside(d *desk) {
	if aside := d.aside; aside != nil {
		d.aside, d.stale = nil, true
		m.fileUnsent(d, aside)
	}
}

// summary is a message's words on one line.
func summary(spans []drafts.Span) string {
	const enough = 400 // bytes, for the widest screen
	var line strings.Builder
	for _, span := range spans {
		if span.Folded {
			line.WriteString("[paste]")
		} else {
			line.WriteString(strings.ToValidUTF8(span.Text[:min(len(span.Text), enough)], ""))
		}
	}
	return strings.TrimSpace(line.String())
}
