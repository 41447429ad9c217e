package undo

import (
	"context"
	"slices"
	"sync"
	"time"
)

// A record is one entry in the steps file; exactly one field is set.
type record struct {
	Start    *start
	End      *step
	Reverted []string // turns
}

// A start is written before a tool runs.
type start struct {
	Turn  string
	At    int64    // in Unix nanoseconds
	Whole bool     // the tree holds the state before it
	Named []update // or else this does, for the only paths that it changes
}

// A step is what one run of a tool changed.
type step struct {
	Turn    string
	Changes []change
}

type change struct {
	Path          string
	Before, After file
	// MovedIn marks a new file that is older than the step. It may be the only
	// copy of something from an ignored folder, so undo does not delete it.
	MovedIn bool
}

// attribute picks out of what a scan found the changes that a run made.
func attribute(found []update, begun start, until time.Time) []change {
	replaced := map[string]bool{}
	for _, u := range found {
		replaced[u.was.ID] = true
	}
	var changes []change
	for _, u := range found {
		if u.was.State == ignored || u.File.State == ignored || u.was.same(u.File) {
			continue
		}
		if !until.IsZero() && u.info.Changed > until.UnixNano() && !u.File.Mode.IsDir() {
			continue
		}
		old := u.info.Modified < begun.At-int64(tick(u.info))
		movedIn := u.was.State == absent && u.File.ID != "" && old && !replaced[u.File.ID]
		changes = append(changes, change{Path: u.Path, Before: u.was, After: u.File, MovedIn: movedIn})
	}
	return changes
}

// history is the steps that have not been taken back.
type history struct {
	mu      sync.Mutex
	ledger  ledger[record]
	steps   []step
	running *start
}

func (h *history) load() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.ledger.read(h.apply)
}

func (h *history) append(r record) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	err := h.ledger.write(r)
	if err == nil {
		h.apply(r)
	}
	return err
}

func (h *history) apply(r record) {
	if h.running = r.Start; r.End != nil && len(r.End.Changes) > 0 {
		h.steps = append(h.steps, *r.End)
	}
	h.steps = slices.DeleteFunc(h.steps, func(s step) bool { return slices.Contains(r.Reverted, s.Turn) })
}

// unfinished is the run that has a start and no end, if there is one.
func (h *history) unfinished() *start {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.running
}

// byPath is the changes that these turns made to each path, oldest first.
func (h *history) byPath(turnIDs []string) map[string][]change {
	h.mu.Lock()
	defer h.mu.Unlock()
	changes := map[string][]change{}
	for _, s := range h.steps {
		if slices.Contains(turnIDs, s.Turn) {
			for _, c := range s.Changes {
				changes[c.Path] = append(changes[c.Path], c)
			}
		}
	}
	return changes
}

// Turns lists the turns with changes that have not been taken back, oldest first.
func (l *Log) Turns() []string {
	l.recoverIfIdle(context.Background())
	l.history.mu.Lock()
	defer l.history.mu.Unlock()
	var turns []string
	for _, s := range l.history.steps {
		if !slices.Contains(turns, s.Turn) {
			turns = append(turns, s.Turn)
		}
	}
	return turns
}
