package undo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/staple/staple/harness/sandbox/nofollow"
	"github.com/staple/staple/internal/walk"
	"github.com/staple/staple/wire"
)

// A version is a file and its bytes.
type version struct {
	file
	data   []byte
	merged bool // data is in no store
}

func (s *store) version(f file) version {
	data, err := s.get(f)
	if err != nil {
		f.State = unsaved
	}
	return version{file: f, data: data}
}

func (v version) isText() bool {
	return v.State > unsaved && v.Mode.IsRegular() && bytes.IndexByte(v.data, 0) < 0
}

// Changes is what these turns did, without the user's edits between their
// steps where the two can be told apart. A running tool's are not yet in it.
func (l *Log) Changes(ctx context.Context, turnIDs []string) (wire.Changes, error) {
	l.recoverIfIdle(ctx)
	if err := l.history.load(); err != nil {
		return wire.Changes{}, err
	}
	s := l.openStore(ctx)
	defer s.close()
	var r report
	changes := l.history.byPath(turnIDs)
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		all := changes[path]
		after := s.version(all[len(all)-1].After)
		before, ok := s.takeBack(after, all)
		if !ok {
			before = s.version(all[0].Before)
		}
		if r.add(path, before, after); ctx.Err() != nil {
			return wire.Changes{}, ctx.Err()
		}
	}
	return r.changes(), nil
}

// takeBack is v without changes, newest first. It fails if v has been changed
// in the same lines, or if a version is needed of which there is no copy.
func (s *store) takeBack(v version, changes []change) (version, bool) {
	if v.same(changes[0].Before) {
		return v, true
	}
	for _, c := range slices.Backward(changes) {
		if v.same(c.Before) {
			continue
		}
		before, after := s.version(c.Before), s.version(c.After)
		if c.MovedIn || v.State == unsaved || before.State == unsaved {
			return v, false
		}
		mode := v.Mode // the user's, if they have set one since
		if mode == c.After.Mode || mode.Type() != before.Mode.Type() || before.State == absent {
			mode = before.Mode
		}
		switch {
		case after.State != unsaved && v.ID == after.ID && v.Mode.Type() == after.Mode.Type():
			v = before
		case v.isText() && before.isText() && after.isText():
			text, ok := merge(string(after.data), string(v.data), string(before.data))
			if !ok {
				return v, false
			}
			v.data, v.merged = []byte(text), true
			v.ID = objectName(v.data)
		default:
			return v, false
		}
		v.Mode = mode
	}
	return v, true
}

// Revert takes back what these turns did, and returns the difference that made.
// The user's own edits stay. A file in which the two cannot be separated is
// left as it is and named in Kept. After an error it can be called again.
func (l *Log) Revert(ctx context.Context, turnIDs []string) (wire.Changes, error) {
	unlock, err := l.lockRuns(ctx)
	if err != nil {
		return wire.Changes{}, err
	}
	defer unlock()
	// Once begun it goes on to the end: half an undo is of use to nobody.
	rv := reverter{Log: l, store: l.openStore(context.WithoutCancel(ctx)), changes: l.history.byPath(turnIDs)}
	defer rv.store.close()
	rv.revert()
	if rv.err == nil {
		rv.err = l.history.append(record{Reverted: turnIDs})
	}
	return rv.report.changes(), rv.err
}

type reverter struct {
	*Log
	store   *store
	changes map[string][]change
	report  report
	err     error
}

// revert holds one file in memory at a time. It goes deepest first to remove
// what is in the way, top down to restore, and sets folders' modes last.
func (rv *reverter) revert() {
	paths := slices.Sorted(maps.Keys(rv.changes))
	type pending struct {
		now  version
		want file
	}
	later := map[string]pending{}
	for _, path := range slices.Backward(paths) {
		now := rv.current(path)
		want, ok := rv.store.takeBack(now, rv.changes[path])
		switch {
		case !ok:
			rv.report.keep(path)
		case now.same(want.file):
		case want.State == absent:
			if rv.apply(path, remove) {
				rv.report.add(path, now, want)
			}
		case now.State != absent && now.Mode.Type() == want.Mode.Type() && !want.Mode.IsDir(), want.merged:
			rv.restore(path, now, want)
		case now.State == absent || now.Mode.IsDir() && want.Mode.IsDir() || rv.apply(path, remove):
			later[path] = pending{now, want.file}
		}
	}
	for _, path := range paths {
		if p, ok := later[path]; ok {
			rv.restore(path, p.now, rv.store.version(p.want))
		}
	}
	for _, path := range slices.Backward(paths) {
		if mode := later[path].want.Mode; mode.IsDir() {
			rv.apply(path, func(dir *os.Root, name string) error { return dir.Chmod(name, mode) })
		}
	}
}

func (rv *reverter) current(path string) version {
	info, err := walk.Stat(filepath.Join(rv.project, path))
	if err != nil || !rv.reachable(path) {
		return version{}
	}
	v := version{State: copied, Mode: info.Mode}
	if info.Mode.IsDir() {
		return v
	}
	if info.Size <= maxFileBytes {
		v.data, err = readAll(func() (io.ReadCloser, error) { return rv.open(path, info.Mode) }, info.Size)
	}
	if v.ID = objectName(v.data); err != nil || info.Size > maxFileBytes {
		v.State, v.ID, v.Stamp = unsaved, "", stamp(info)
	}
	return v
}

// reachable is false if a link has taken the place of a folder above path.
func (rv *reverter) reachable(path string) bool {
	dir, err := nofollow.Dir(rv.project, filepath.Dir(filepath.Join(rv.project, path)))
	return err == nil && dir.Close() == nil
}

func (rv *reverter) restore(path string, now, want version) {
	restored := rv.apply(path, func(dir *os.Root, name string) error {
		switch {
		case want.State == unsaved:
			return errUnsaved
		case want.Mode.IsDir():
			if err := dir.Mkdir(name, 0o700); !errors.Is(err, fs.ErrExist) {
				return err
			}
			return nil
		case want.Mode.IsRegular():
			return nofollow.Write(rv.project, filepath.Join(rv.project, path), want.data, want.Mode)
		}
		_ = dir.Remove(name) // Symlink fails if it is still there
		return dir.Symlink(string(want.data), name)
	})
	if restored {
		rv.report.add(path, now, want)
	}
}

func remove(dir *os.Root, name string) error { return dir.Remove(name) }

// apply does something to path in its folder, and reports whether that worked.
func (rv *reverter) apply(path string, do func(dir *os.Root, name string) error) bool {
	full := filepath.Join(rv.project, path)
	dir, err := nofollow.MakeDir(rv.project, filepath.Dir(full), 0o777)
	if err == nil {
		defer dir.Close()
		if info, statErr := dir.Stat("."); statErr == nil && info.Mode()&0o200 == 0 && dir.Chmod(".", info.Mode()|0o200) == nil {
			defer dir.Chmod(".", info.Mode()) //nolint:errcheck // it has just worked
		}
		err = do(dir, filepath.Base(full))
	}
	switch {
	case err == nil:
	case errors.Is(err, fs.ErrExist): // a folder that holds other files by now
		if rv.changes[path][0].Before.State != absent {
			rv.report.keep(path)
		}
	case errors.Is(err, syscall.ENOTDIR):
		rv.report.keep(path)
	case rv.err == nil:
		rv.err = fmt.Errorf("undo %s: %w", path, err)
	}
	return err == nil
}
