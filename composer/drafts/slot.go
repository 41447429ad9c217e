package drafts

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

// A Sheet is all that one terminal has unsent in one conversation.
type Sheet struct {
	Key    string
	Box    Draft   // what is being written
	Outbox []Draft // what was sent and not yet acknowledged, in order
}

// A Slot is the place where one terminal saves one Sheet. Its lock dies with
// the process, which is how others know that the sheet is theirs to adopt.
// It is not safe for concurrent use.
type Slot struct {
	path string
	lock *flock.Flock
}

// NewSlot names a slot that nobody else uses. It does no I/O.
func (f Folder) NewSlot() *Slot { return slotAt(f.join(open, NewID()+".json")) }

func slotAt(path string) *Slot {
	return &Slot{path: path, lock: flock.New(strings.TrimSuffix(path, ".json")+".lock", flock.SetPermissions(0o600))}
}

// Adopt takes the newest sheet for key that no running terminal holds. The
// slot is nil if there is none.
func (f Folder) Adopt(key string) (*Slot, Sheet) {
	for _, r := range slices.Backward(f.records(open)) {
		if r.Key != key {
			continue
		}
		slot := slotAt(r.path)
		// Where no lock can be made, nobody can be saving either.
		if free, err := slot.lock.TryLock(); err == nil && !free {
			continue
		}
		if r, ok := read(r.path); ok && r.Key == key { // its owner may have written it since
			return slot, Sheet{Key: key, Box: r.Box, Outbox: r.Outbox}
		}
		_ = slot.Close()
	}
	return nil, Sheet{}
}

// Save replaces what the slot holds, and returns once that is on disk.
func (s *Slot) Save(sheet Sheet) error {
	if sheet.Box.Empty() && len(sheet.Outbox) == 0 {
		if !s.lock.Locked() {
			return nil // it never held anything
		}
		return remove(s.path)
	}
	if !s.lock.Locked() {
		if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
			return err
		}
		if err := s.lock.Lock(); err != nil {
			return err
		}
	}
	return record{Key: sheet.Key, Box: sheet.Box, Outbox: sheet.Outbox, path: s.path}.write()
}

// Close leaves what the slot holds for the next terminal.
func (s *Slot) Close() error {
	if !s.lock.Locked() {
		return nil
	}
	err := s.lock.Unlock()
	if _, missing := os.Stat(s.path); missing != nil {
		err = errors.Join(err, remove(s.lock.Path()))
	}
	return err
}
