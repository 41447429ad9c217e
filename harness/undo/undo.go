// Package undo records what tools do to a project's files, and takes it back.
//
// Each run of a tool lies between two scans. What differs between them is the
// tool's doing; what differs at any other time is the user's. A log's folder
// holds three files that only grow, so a crash can cost no more than a tail:
//
//	tree      the state of every file at the last scan
//	steps     the start of each run, what it changed, and what was taken back
//	contents  the bytes of files, except those that git already has
package undo

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/staple/staple/harness/sandbox"
)

// cancelGrace is how long a stopped turn waits for the second scan, which then goes on behind.
const cancelGrace = 25 * time.Millisecond

// A Log is the record of one conversation. It is safe for concurrent use, also
// by several processes.
type Log struct {
	// WithoutGit copies every file, and takes none from git. Set it where the
	// project's owner may not read the machine: a repository can name another's
	// objects as its own.
	WithoutGit bool

	project, dir string
	skip         map[string]bool // paths from the project
	history      history
	tree         tree
}

// Open returns the log kept in dir, which is created on first use. The paths
// in skip, Staple's own, are never recorded even if they lie in the project.
func Open(project, dir string, skip ...string) *Log {
	l := &Log{project: sandbox.Real(project), dir: dir, skip: map[string]bool{}}
	l.history.ledger.path = filepath.Join(dir, "steps")
	l.tree.ledger.path, l.tree.watchFrom = filepath.Join(dir, "tree"), largeTree
	for _, path := range append([]string{dir}, skip...) {
		if relative, ok := l.relative(path); ok {
			l.skip[relative] = true
		}
	}
	return l
}

func (l *Log) relative(path string) (string, bool) {
	relative, err := filepath.Rel(l.project, sandbox.Real(path))
	return filepath.ToSlash(relative), err == nil && filepath.IsLocal(relative)
}

// Prepare does the slow part of Track ahead of time. Track repeats whatever
// fails here, and reports it.
func (l *Log) Prepare(ctx context.Context) {
	l.recoverIfIdle(ctx)
	unlock, err := l.lockTree(ctx)
	if err != nil {
		return
	}
	defer unlock()
	if l.history.load() != nil || l.history.unfinished() != nil {
		return // that run still needs the tree as it was
	}
	s := l.openStore(ctx)
	defer s.close()
	if l.refresh(ctx, s) == nil && !l.tree.watched {
		_ = l.refresh(ctx, s) // the folders that the first scan found can now be watched
	}
}

// Track calls run and records what it changed: anywhere in the project, or
// only in paths if any are given. It calls run even if it cannot record, and
// the error then says what cannot be undone. If the process dies inside run,
// the next use of the log completes the record.
func (l *Log) Track(ctx context.Context, turnID string, run func(), paths ...string) error {
	r, err := l.begin(ctx, turnID, paths)
	if err != nil {
		run()
		return fmt.Errorf("this step cannot be undone: %w", err)
	}
	done := make(chan error, 1)
	func() {
		defer func() { go func() { done <- l.end(context.WithoutCancel(ctx), r) }() }() // even after a panic
		defer l.beat()()
		run()
	}()
	select {
	case err = <-done:
	case <-ctx.Done():
		select {
		case err = <-done:
		case <-time.After(cancelGrace):
		}
	}
	return err
}

// A recording is a run that has begun, and the locks that it holds.
type recording struct {
	start
	unlocks []func()
}

func (r *recording) unlock() {
	for _, unlock := range slices.Backward(r.unlocks) {
		unlock()
	}
}

func (l *Log) begin(ctx context.Context, turnID string, paths []string) (*recording, error) {
	unlock, err := l.lockRuns(ctx)
	if err != nil {
		return nil, err
	}
	r := &recording{Turn: turnID, Whole: len(paths) == 0, unlocks: []func(){unlock}}
	s := l.openStore(ctx)
	defer s.close()
	if !r.Whole {
		r.Named = l.named(s, paths)
	} else if unlock, err = l.lockTree(ctx); err == nil {
		r.unlocks = append(r.unlocks, unlock)
		err = l.refresh(ctx, s)
	}
	if r.At = time.Now().UnixNano(); err == nil {
		err = l.history.append(record{Start: &r.start})
	}
	if err != nil {
		r.unlock()
		return nil, err
	}
	return r, nil
}

func (l *Log) end(ctx context.Context, r *recording) error {
	defer r.unlock()
	changes, err := l.finish(ctx, r.start, time.Time{})
	if err != nil {
		return fmt.Errorf("this step cannot be undone: %w", err)
	}
	var lost []string
	for _, c := range changes {
		if c.Before.State == unsaved || c.After.State == unsaved {
			lost = append(lost, c.Path)
		}
	}
	const mostNamed = 3
	if len(lost) > mostNamed {
		lost = append(lost[:mostNamed], fmt.Sprintf("and %d more", len(lost)-mostNamed))
	}
	if len(lost) > 0 {
		return fmt.Errorf("the change to %s cannot be undone: no copy is kept of a file that is unreadable, over %d MB, or past the room for snapshots",
			strings.Join(lost, ", "), maxFileBytes/1_000_000)
	}
	return nil
}

// finish records what changed since begun, up to until if that is set. For a
// whole scan the caller holds the tree's lock.
func (l *Log) finish(ctx context.Context, begun start, until time.Time) ([]change, error) {
	s := l.openStore(ctx)
	defer s.close()
	var found []update
	var err error
	if begun.Whole {
		found, err = l.scan(ctx, s, true)
	} else {
		found = l.again(s, begun.Named)
	}
	if ctx.Err() != nil {
		return nil, ctx.Err() // left for the next use of the log
	}
	changes := attribute(found, begun, until)
	for i := range changes {
		s.own(&changes[i].Before)
		s.own(&changes[i].After)
	}
	if err = errors.Join(err, l.history.append(record{End: &step{Turn: begun.Turn, Changes: changes}})); err == nil && begun.Whole {
		err = l.tree.append(found)
	}
	return changes, err
}
