package undo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/staple/staple/harness/sandbox"
	"github.com/staple/staple/harness/sandbox/nofollow"
	"github.com/staple/staple/internal/walk"
)

// maxEntries keeps the two scans round each command under a second.
const maxEntries = 500_000

var (
	errHome    = errors.New("the project holds the home folder, so commands' changes are not recorded; start Staple in a narrower folder")
	errTooMany = fmt.Errorf("the project has over %d files, so commands' changes are not recorded; ignore some in .gitignore", maxEntries)
)

// refresh brings the tree up to date with what the user has done.
func (l *Log) refresh(ctx context.Context, s *store) error {
	if l.tree.watched && l.tree.watch.quiet() {
		return nil
	}
	found, err := l.scan(ctx, s, false)
	if errors.Is(err, errTooMany) {
		l.tree.refusal = err
	}
	if err != nil {
		return err
	}
	return l.tree.append(found)
}

// A scanner compares the project with the tree, saving whatever is new.
type scanner struct {
	*Log
	store    *store
	afterRun bool
	index    map[string]indexed // on the first scan only
	room     int64
	entries  atomic.Int64

	mu    sync.Mutex
	found []update
}

func (l *Log) scan(ctx context.Context, s *store, afterRun bool) ([]update, error) {
	if l.tree.refusal != nil {
		return nil, l.tree.refusal
	}
	if sandbox.Within(l.project, sandbox.Home()) {
		return nil, errHome
	}
	l.tree.arm(l.project)
	sc := &scanner{Log: l, store: s, afterRun: afterRun, room: maxStoreBytes}
	if len(l.tree.folders) == 0 && !afterRun {
		if sc.room = maxFirstBytes; !l.WithoutGit {
			sc.index = readIndex(ctx, l.project)
		}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	err := walk.Dirs(ctx, l.project, func(d *walk.Dir) {
		if sc.entries.Add(int64(len(d.Entries))) > maxEntries {
			cancel(errTooMany)
		} else if d.Err == nil {
			sc.visit(ctx, d)
		}
	})
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return nil, err
	}
	return sc.found, nil
}

func (sc *scanner) visit(ctx context.Context, d *walk.Dir) {
	before := sc.tree.folders[d.Join("")]
	sc.choose(d, before)
	var found []update
	present := 0
	note := func(name string, now, was file, info walk.Info) {
		found = append(found, update{d.Join(name), now, was, info})
		if was.Mode.IsDir() && !now.Mode.IsDir() {
			found = sc.tree.removal(d.Join(name), found)
		}
	}
	for _, entry := range d.Entries {
		name := entry.Name()
		was := before[name]
		if was.State != absent {
			present++
		}
		info, err := d.Stat(name)
		switch {
		case err != nil || ctx.Err() != nil: // if it has just gone, the next scan sees that
		case info.Mode == was.Mode && (info.Mode.IsDir() || stamp(info) == was.Stamp):
		default:
			now := sc.store.capture(info, was, sc.index[d.Join(name)], sc.room, func() (io.ReadCloser, error) {
				if info.Mode.Type() == fs.ModeSymlink {
					return openLink(filepath.Join(sc.project, d.Join(name)))
				}
				return d.Open(name)
			})
			if now != was {
				note(name, now, was, info)
			}
		}
	}
	for _, entry := range d.Ignored {
		was := before[entry.Name()]
		if was.State != absent {
			present++
		}
		if was.State != ignored {
			note(entry.Name(), file{State: ignored}, was, walk.Info{})
		}
	}
	if present < len(before) {
		names := map[string]bool{}
		for _, entry := range slices.Concat(d.Entries, d.Ignored) {
			names[entry.Name()] = true
		}
		for name, was := range before {
			if !names[name] {
				note(name, file{}, was, walk.Info{})
			}
		}
	}
	sc.mu.Lock()
	defer sc.mu.Unlock()
	sc.found = append(sc.found, found...)
}

// choose adjusts what .gitignore leaves out. A run is judged by the rules from
// before it, or editing .gitignore would pass for creating and deleting files.
func (sc *scanner) choose(d *walk.Dir, before map[string]file) {
	d.Ignored = slices.DeleteFunc(d.Ignored, func(entry fs.DirEntry) bool {
		name := entry.Name()
		_, committed := sc.index[d.Join(name)]
		followed := before[name].State > ignored && (sc.afterRun || !entry.IsDir())
		wanted := name != ".git" && (followed || committed || strings.HasPrefix(name, ".env") && !entry.IsDir())
		if wanted {
			d.Entries = append(d.Entries, entry)
		}
		return wanted
	})
	d.Entries = slices.DeleteFunc(d.Entries, func(entry fs.DirEntry) bool {
		name := entry.Name()
		leave := entry.IsDir() && isGenerated(name) || len(sc.skip) > 0 && sc.skip[d.Join(name)] ||
			sc.afterRun && before[name].State == ignored || entry.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0
		if leave {
			d.Ignored = append(d.Ignored, entry)
		}
		return leave
	})
}

// isGenerated covers folders with no .gitignore, where these would fill the store.
func isGenerated(name string) bool {
	return name == "node_modules" || name == ".venv" || name == "__pycache__" || name == ".pytest_cache"
}

func openLink(path string) (io.ReadCloser, error) {
	target, err := os.Readlink(path)
	return io.NopCloser(strings.NewReader(target)), err
}

// named is the state of paths, and of the folders above them that do not exist yet.
func (l *Log) named(s *store, paths []string) []update {
	var named []update
	for _, full := range paths {
		relative, ok := l.relative(full)
		if !ok {
			continue
		}
		named = append(named, l.look(s, relative, file{}))
		for dir := path.Dir(relative); dir != "."; dir = path.Dir(dir) {
			if u := l.look(s, dir, file{}); u.File.State == absent {
				named = append(named, u)
			}
		}
	}
	return named
}

// again is the state now of what named returned.
func (l *Log) again(s *store, named []update) []update {
	found := make([]update, len(named))
	for i, u := range named {
		found[i] = l.look(s, u.Path, u.File)
	}
	return found
}

func (l *Log) look(s *store, relative string, was file) update {
	u := update{Path: relative, was: was}
	var err error
	if u.info, err = walk.Stat(filepath.Join(l.project, relative)); err == nil {
		// There is always room: the tools that name their files write small ones.
		u.File = s.capture(u.info, was, indexed{}, unlimited, func() (io.ReadCloser, error) { return l.open(relative, u.info.Mode) })
	}
	return u
}

func (l *Log) open(relative string, mode fs.FileMode) (io.ReadCloser, error) {
	full := filepath.Join(l.project, relative)
	if mode.Type() == fs.ModeSymlink {
		return openLink(full)
	}
	return nofollow.Open(l.project, full)
}

// settled reports whether any further change to a file would alter its stamp.
func settled(info walk.Info) bool { return time.Since(time.Unix(0, info.Changed)) > tick(info) }
