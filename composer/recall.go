package composer

import (
	"bytes"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/composer/drafts"
	"github.com/staple/staple/encode"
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

// remember puts a message in the recall. Any slow work that its entry needs
// is done by finish, off the UI loop.
func (m *Model) remember(d *desk, past drafts.Past, finish func(*drafts.Past)) {
	if i := m.pastIndex(past.ID); i >= 0 {
		m.past[i] = past
	} else {
		m.past = append(m.past, past)
	}
	d.filed = append(d.filed, past)
	m.writes.before = append(m.writes.before, func() error {
		if finish != nil {
			finish(&past)
		}
		return m.folder.Remember(past)
	})
}

func (m *Model) pastOf(d *desk, msg *message) drafts.Past {
	return drafts.Past{Draft: msg.draft(), Key: d.key, Project: m.directory}
}

// fileSent also records what the message's images were, as attached and as
// sent, so that the crop view can warn of either.
func (m *Model) fileSent(d *desk, msg *message) {
	past := m.pastOf(d, msg)
	var images []encode.File
	for i, c := range msg.tray.chips {
		if c.isImage() {
			past.Sums, images = append(past.Sums, c.sum), append(images, *msg.tray.file(i))
		}
	}
	m.remember(d, past, func(past *drafts.Past) {
		past.Sums = slices.Clone(past.Sums)
		for _, image := range images {
			sum, _ := drafts.Sum(bytes.NewReader(image.Data)) // memory cannot fail to be read
			past.Sums = append(past.Sums, sum)
		}
	})
}

func (m *Model) fileUnsent(d *desk, msg *message) {
	if msg.draft().Empty() {
		return
	}
	var keeps []func() kept
	for _, c := range msg.tray.chips {
		c.cancel()
		keeps = append(keeps, c.keep)
	}
	past := m.pastOf(d, msg)
	past.ID = drafts.NewID()
	m.remember(d, past, func(*drafts.Past) {
		for _, keep := range keeps {
			keep()
		}
	})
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
	switch d := m.desk; {
	case d.aside != nil && d.recalled+1 < len(m.past):
		m.look(d, d.recalled+1)
	default:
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
