package composer

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/composer/drafts"
	"github.com/staple/staple/composer/words"
)

// A desk is all that is unsent in one conversation.
type desk struct {
	key    string
	words  *words.Editor
	tray   *tray
	outbox []*message

	// The box's key lasts only while it is unchanged, so that a message that may
	// have arrived is never sent twice, and an edited one is never taken for it.
	id       string
	idState  state
	aside    *message // the box, while Up shows past messages in it
	recalled int      // which of them
	filed    []drafts.Past

	slot     *drafts.Slot
	restored bool
	stale    bool // it has changed in a way that state does not show
}

type state struct {
	words, files int
	tray         *tray
}

func (m *Model) newDesk(key string) *desk {
	d := &desk{key: key, words: words.New(m.theme), tray: &tray{}, slot: m.folder.NewSlot()}
	d.idState = d.state()
	m.desks = append(m.desks, d)
	return d
}

func (d *desk) state() state { return state{d.words.Version(), d.tray.version, d.tray} }

func (d *desk) empty() bool { return len(d.words.Spans()) == 0 && len(d.tray.chips) == 0 }

// box is the message being written.
func (d *desk) box() *message { return &message{id: d.id, words: d.words.Spans(), tray: d.tray} }

// show puts a message in the box in place of what is there.
func (d *desk) show(msg *message) {
	d.words.Set(msg.words, nil)
	d.tray, d.id, d.stale = msg.tray, msg.id, true
	d.idState = d.state()
}

// take empties the box.
func (m *Model) take(d *desk) *message {
	m.noteEdits(d)
	m.keepAside(d)
	msg := d.box()
	d.show(&message{tray: &tray{}})
	return msg
}

// putBack returns messages to the box, ahead of whatever was written since.
func (m *Model) putBack(d *desk, messages ...*message) {
	if d == m.desk {
		m.burst.doubt = nil // it would send these too, unseen
		m.finishInput()
	}
	m.noteEdits(d)
	m.stopRecalling(d)
	if d.empty() && len(messages) == 1 {
		d.show(messages[0])
		return
	}
	var spans []drafts.Span
	merged := &tray{}
	for i, msg := range messages {
		spans = append(spans, msg.words...)
		if len(msg.words) > 0 && (i < len(messages)-1 || len(d.words.Spans()) > 0) {
			spans = append(spans, drafts.Span{Text: "\n"})
		}
		merged.add(msg.tray.chips...)
	}
	merged.add(d.tray.chips...)
	before, after := d.words.Split()
	d.words.Set(append(spans, before...), after)
	d.tray = merged
}

// trays are those of every message on the desk.
func (d *desk) trays() []*tray {
	trays := []*tray{d.tray}
	if d.aside != nil {
		trays = append(trays, d.aside.tray)
	}
	for _, msg := range d.outbox {
		trays = append(trays, msg.tray)
	}
	return trays
}

func (d *desk) chips() []*chip {
	var chips []*chip
	for _, t := range d.trays() {
		chips = append(chips, t.chips...)
	}
	return chips
}

// Switch shows another conversation's draft. Messages already sent from this
// one can still be answered with Sent and Failed.
func (m *Model) Switch(key string) tea.Cmd {
	if key == m.desk.key {
		return nil
	}
	m.interrupt()
	m.persist()
	if left := m.desk; left.empty() && left.aside == nil && len(left.outbox) == 0 {
		m.desks = slices.DeleteFunc(m.desks, func(d *desk) bool { return d == left })
		m.afterSave(left.slot.Close)
	}
	if i := slices.IndexFunc(m.desks, func(d *desk) bool { return d.key == key }); i >= 0 {
		m.desk = m.desks[i]
	} else {
		m.desk = m.newDesk(key)
		m.restore(m.desk)
	}
	return m.advance()
}

// interrupt ends whatever has the keys, sending nothing.
func (m *Model) interrupt() {
	m.burst.doubt = nil
	if r := m.reading; r != nil {
		r.held = withoutEnter(r.held)
		m.finishReading()
	}
	m.finishInput()
	m.closeCrop()
	m.selected, m.notices = noChip, nil
}

// Rekey gives the draft on screen a new key, once its conversation has an id.
func (m *Model) Rekey(key string) {
	d := m.desk
	if key == d.key {
		return
	}
	d.key, d.stale = key, true
	filed := d.filed
	d.filed = nil
	for _, past := range filed {
		past.Key = key
		m.remember(d, past)
	}
	m.persist()
}

// Forget removes a deleted conversation's drafts, recalled ones too, with their files.
func (m *Model) Forget(key string) tea.Cmd {
	m.interrupt()
	for _, d := range m.desks {
		if m.stopRecalling(d); d.key == key {
			for _, t := range d.trays() {
				for len(t.chips) > 0 {
					m.remove(t, t.chips[0])
				}
			}
			d.outbox, d.filed = nil, nil
			d.show(&message{tray: &tray{}})
		}
	}
	m.past = slices.DeleteFunc(m.past, func(p drafts.Past) bool { return p.Key == key })
	m.afterSave(func() error { return m.folder.Forget(key) })
	return m.advance()
}

// restore adopts the draft that a closed terminal left for this conversation.
func (m *Model) restore(d *desk) {
	if d.restored {
		return
	}
	key := d.key
	d.restored = true
	m.background(func() result {
		orphan, sheet := m.folder.Adopt(key)
		return func() {
			if orphan == nil {
				return
			}
			if !slices.Contains(m.desks, d) || d.key != key { // the user has moved on
				m.afterSave(orphan.Close)
				return
			}
			var waiting []*message
			for _, draft := range sheet.Outbox {
				msg := m.messageOf(draft)
				msg.stage = held
				waiting = append(waiting, msg)
			}
			d.outbox, d.stale = append(waiting, d.outbox...), true
			if !sheet.Box.Empty() {
				m.putBack(d, m.messageOf(sheet.Box))
			}
			m.afterSave(func() error {
				if err := orphan.Save(drafts.Sheet{}); err != nil {
					return err
				}
				return orphan.Close()
			})
		}
	})
}
