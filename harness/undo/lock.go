package undo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	// A running tool touches its lock this often. After a crash, what changed
	// more than two beats later is taken to be the user's work.
	heartbeat = 100 * time.Millisecond
	lockRetry = 2 * time.Millisecond
)

func (l *Log) runLock() string { return filepath.Join(l.dir, "run.lock") }

// beat starts the heartbeat, and returns what stops it.
func (l *Log) beat() (stop func()) {
	stopped := make(chan struct{})
	touch := func() { _ = os.Chtimes(l.runLock(), time.Time{}, time.Now()) } // a missed beat only narrows what a crash recovers
	touch()
	go func() {
		for ticks := time.Tick(heartbeat); ; touch() {
			select {
			case <-ticks:
			case <-stopped:
				return
			}
		}
	}()
	return func() { close(stopped) }
}

// lockRuns waits until no tool runs, and completes the record of one that died.
func (l *Log) lockRuns(ctx context.Context) (unlock func(), err error) {
	if unlock, err = l.lock(ctx, l.runLock()); err != nil {
		return nil, err
	}
	if err = l.recover(ctx); err != nil {
		unlock()
	}
	return unlock, err
}

// recoverIfIdle is for readers, which do not wait for a running tool.
func (l *Log) recoverIfIdle(ctx context.Context) {
	if l.history.load() != nil || l.history.unfinished() == nil {
		return
	}
	lock := flock.New(l.runLock())
	if idle, _ := lock.TryLock(); idle {
		defer lock.Close()
		_ = l.recover(ctx) // the next run tries again, and reports it
	}
}

func (l *Log) recover(ctx context.Context) error {
	if err := l.history.load(); err != nil {
		return err
	}
	begun := l.history.unfinished()
	if begun == nil {
		return nil
	}
	lastBeat, err := os.Stat(l.runLock())
	if err != nil {
		return err
	}
	if begun.Whole {
		unlock, err := l.lockTree(ctx)
		if err != nil {
			return err
		}
		defer unlock()
	}
	_, err = l.finish(ctx, *begun, lastBeat.ModTime().Add(2*heartbeat))
	return err
}

// lockTree takes the tree for this goroutine, and brings it up to date with other processes.
func (l *Log) lockTree(ctx context.Context) (unlock func(), err error) {
	release, err := l.lock(ctx, filepath.Join(l.dir, "tree.lock"))
	if err != nil {
		return nil, err
	}
	l.tree.mu.Lock()
	unlock = func() {
		l.tree.mu.Unlock()
		release()
	}
	if err = l.tree.load(); err != nil {
		unlock()
	}
	return unlock, err
}

// lock takes a lock that dies with its process.
func (l *Log) lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := errors.Join(ctx.Err(), os.MkdirAll(l.dir, 0o700)); err != nil {
		return nil, err
	}
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, err
	}
	return func() { lock.Close() }, nil
}
