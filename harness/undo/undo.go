// Package undo records what tools do to a project's files, and takes it back.
package undo

import (
	"context"
	"errors"

	"github.com/staple/staple/wire"
)

// A Log is the record of one conversation.
type Log struct{}

// Open returns the log kept in dir. The paths in skip, which are Staple's own
// folders, are never recorded even if they lie in the project.
func Open(project, dir string, skip ...string) *Log { return &Log{} }

// Prepare does the slow part of Track ahead of time.
func (l *Log) Prepare(ctx context.Context) {}

// Track calls run and records what it changed: anywhere in the project, or
// only in paths (a tool's Review.Paths) if any are given.
func (l *Log) Track(ctx context.Context, turnID string, run func(), paths ...string) error {
	run()
	return nil
}

// Changes is what these turns did.
func (l *Log) Changes(ctx context.Context, turnIDs []string) (wire.Changes, error) {
	return wire.Changes{}, errors.ErrUnsupported
}

// Revert takes back what these turns did.
func (l *Log) Revert(ctx context.Context, turnIDs []string) (wire.Changes, error) {
	return wire.Changes{}, errors.ErrUnsupported
}

// Turns lists the turns with changes not yet taken back, oldest first.
func (l *Log) Turns() []string { return nil }
