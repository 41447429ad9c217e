package composer

import (
	"errors"
	"maps"
	"sync"
	"time"

	"github.com/staple/staple/composer/drafts"
)

// saveDelay gathers keys into one write, and leaves a slow disk the rest of 300 ms.
const saveDelay = 120 * time.Millisecond

// writes are done in this order, so that a crash between two of them leaves a
// message in both places, never in neither.
type writes struct {
	before []func() error
	sheets map[*drafts.Slot]drafts.Sheet // only the newest of each
	after  []func() error                // not unless the sheets were saved
}

func (w *writes) empty() bool { return len(w.before)+len(w.sheets)+len(w.after) == 0 }

func (w *writes) add(later writes) {
	if w.sheets == nil {
		w.sheets = map[*drafts.Slot]drafts.Sheet{}
	}
	w.before, w.after = append(w.before, later.before...), append(w.after, later.after...)
	maps.Copy(w.sheets, later.sheets)
}

// A saver writes on a timer of its own, so a draft is saved even if the UI
// loop has stopped.
type saver struct {
	mu      sync.Mutex
	pending writes
	done    chan error // for the outcome of pending; nil until the timer is set

	writing sync.Mutex
	owed    writes // what a failure left undone
}

// add returns where the outcome will be, unless that was returned before.
func (s *saver) add(w writes) <-chan error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending.add(w); s.done != nil {
		return nil
	}
	s.done = make(chan error, 1)
	time.AfterFunc(saveDelay, func() { _ = s.flush() }) // done has the error
	return s.done
}

func (s *saver) flush() (err error) {
	s.writing.Lock()
	defer s.writing.Unlock()
	s.mu.Lock()
	w, done := &s.owed, s.done
	w.add(s.pending)
	s.pending, s.done = writes{}, nil
	s.mu.Unlock()

	for _, write := range w.before {
		err = errors.Join(err, write())
	}
	w.before = nil
	for slot, sheet := range w.sheets {
		failure := slot.Save(sheet)
		if err = errors.Join(err, failure); failure == nil {
			delete(w.sheets, slot)
		}
	}
	if len(w.sheets) == 0 {
		for _, write := range w.after {
			err = errors.Join(err, write())
		}
		w.after = nil
	}
	if done != nil {
		done <- err
	}
	return err
}

func (m *Model) beforeSave(write func() error) { m.writes.before = append(m.writes.before, write) }
func (m *Model) afterSave(write func() error)  { m.writes.after = append(m.writes.after, write) }

// noteEdits gives a box that has changed a new key.
func (m *Model) noteEdits(d *desk) {
	if now := d.state(); now != d.idState {
		d.id, d.idState, d.stale = drafts.NewID(), now, true
		m.keepAside(d)
	}
}

// persist hands what has changed to the saver.
func (m *Model) persist() {
	for _, d := range m.desks {
		if m.noteEdits(d); !d.stale {
			continue
		}
		d.stale = false
		sheet := drafts.Sheet{Key: d.key, Box: d.box().draft()}
		if d.aside != nil {
			sheet.Box = d.aside.draft()
		}
		for _, msg := range d.outbox {
			sheet.Outbox = append(sheet.Outbox, msg.draft())
		}
		m.writes.add(writes{sheets: map[*drafts.Slot]drafts.Sheet{d.slot: sheet}})
	}
	if m.writes.empty() {
		return
	}
	if done := m.saver.add(m.writes); done != nil {
		m.background(func() result {
			err := <-done
			return func() { m.unsaved = err }
		})
	}
	m.writes = writes{}
}
