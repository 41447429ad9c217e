// Package walk lists a tree of files in parallel, honouring .gitignore. It
// never follows a symbolic link below the root, even one swapped in meanwhile.
package walk

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// maxDepth keeps a runaway tree from using up the process's open files.
const maxDepth = 128

// A Dir is one folder of a walk. It is valid only during its visit.
type Dir struct {
	Path    string        // from the root, with slashes; "" for the root
	Entries []fs.DirEntry // in no order; a visitor prunes the walk by removing folders
	Ignored []fs.DirEntry // what was left out of Entries, .git included
	Err     error         // why the folder could not be listed

	handle
}

// Join is the path from the root to the entry called name.
func (d *Dir) Join(name string) string {
	if d.Path == "" {
		return name
	}
	return d.Path + "/" + name
}

// Is reports whether d is the folder that info describes.
func (d *Dir) Is(info fs.FileInfo) bool {
	own, err := d.file.Stat()
	return err == nil && os.SameFile(own, info)
}

// Files calls visit, concurrently, with the slash-separated path of every file
// and link under root that is not ignored. Unreadable folders are skipped.
func Files(ctx context.Context, root string, visit func(relativePath string)) error {
	return Dirs(ctx, root, func(d *Dir) {
		for _, entry := range d.Entries {
			if entry.Type().IsRegular() || entry.Type() == fs.ModeSymlink {
				visit(d.Join(entry.Name()))
			}
		}
	})
}

// Dirs calls visit, concurrently, for root and each folder under it that is
// not ignored, parents first. The rules of the folders between root and the
// top of its repository apply too, but root itself is always entered.
func Dirs(ctx context.Context, root string, visit func(*Dir)) error {
	root, err := filepath.Abs(root)
	if err != nil {
		return err
	}
	return (&walker{visit: visit, ignoring: true}).run(ctx, root, inherited(root))
}

// All is Dirs with nothing ignored.
func All(ctx context.Context, root string, visit func(*Dir)) error {
	return (&walker{visit: visit}).run(ctx, root, nil)
}

// Repository is the top of the git working tree that holds dir, or "".
func Repository(dir string) string {
	for {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

type walker struct {
	visit    func(*Dir)
	ignoring bool
	slots    chan struct{}
	running  sync.WaitGroup
}

func (w *walker) run(ctx context.Context, root string, outer *rules) error {
	top, err := openRoot(root)
	if err != nil {
		return &fs.PathError{Op: "open", Path: root, Err: err}
	}
	// More goroutines than cores, so that one is ready whenever another ends.
	w.slots = make(chan struct{}, 2*runtime.GOMAXPROCS(0))
	w.walk(ctx, &Dir{handle: top}, outer)
	w.running.Wait()
	return ctx.Err()
}

func (w *walker) walk(ctx context.Context, d *Dir, ignore *rules) {
	defer d.file.Close()
	d.Entries, d.Err = d.file.ReadDir(-1)
	if w.ignoring {
		ignore = d.sift(ignore)
	}
	w.visit(d)
	for _, entry := range d.Entries {
		if !entry.IsDir() {
			continue
		}
		if ctx.Err() != nil {
			return
		}
		child := &Dir{Path: d.Join(entry.Name()), Err: fs.ErrInvalid}
		if strings.Count(child.Path, "/") < maxDepth {
			child.handle, child.Err = d.enter(entry.Name())
		}
		if child.Err != nil {
			w.visit(child)
			continue
		}
		select {
		case w.slots <- struct{}{}:
			w.running.Go(func() {
				w.walk(ctx, child, ignore)
				<-w.slots
			})
		default:
			w.walk(ctx, child, ignore)
		}
	}
}

// sift moves ignored entries aside, and returns the rules in force below d.
func (d *Dir) sift(ignore *rules) *rules {
	if slices.ContainsFunc(d.Entries, func(e fs.DirEntry) bool { return e.Name() == ".gitignore" && e.Type().IsRegular() }) {
		if file, err := d.Open(".gitignore"); err == nil {
			ignore = ignore.with(file, "", d.Join(""))
		}
	}
	d.Entries = slices.DeleteFunc(d.Entries, func(entry fs.DirEntry) bool {
		ignored := entry.Name() == ".git" || ignore.match(d, entry.Name(), entry.IsDir())
		if ignored {
			d.Ignored = append(d.Ignored, entry)
		}
		return ignored
	})
	return ignore
}

// Info is what tells one state of a file from the next without reading it.
type Info struct {
	Mode     fs.FileMode // type and permissions
	Size     int64
	Modified int64 // in Unix nanoseconds
	Changed  int64 // likewise; unlike Modified, no program can set it back
}
