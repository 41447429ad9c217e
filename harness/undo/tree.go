package undo

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/staple/staple/internal/walk"
)

// A state says how much is known of a path.
type state uint8

const (
	absent   state = iota
	ignored        // it is there, and not looked into
	unsaved        // its bytes were too many, or unreadable
	copied         // its bytes are in the contents file; a folder needs none
	borrowed       // its bytes are in git's object store
)

// A file is one version of a file, link or folder.
type file struct {
	State        state
	Mode         fs.FileMode
	Stamp        uint64 // of its size and times; 0 if those cannot be trusted
	ID           string // the git object name of its bytes, raw
	Offset, Size int64
}

// same reports whether f and g are known to hold the same, with the same mode.
func (f file) same(g file) bool {
	if f.State == unsaved || g.State == unsaved {
		return f.Mode == g.Mode && f.Stamp == g.Stamp
	}
	return (f.State == absent) == (g.State == absent) && f.Mode == g.Mode && f.ID == g.ID
}

func stamp(info walk.Info) uint64 {
	const prime = 0x9E3779B97F4A7C15
	var sum uint64
	for _, n := range [...]int64{info.Size, info.Modified, info.Changed} {
		sum = (sum ^ sum>>29 ^ uint64(n)) * prime
	}
	return sum | 1
}

// tick is how coarse the file system's clock may be. A file can change again
// within the tick of its last change and keep the same stamp.
func tick(info walk.Info) time.Duration {
	if info.Changed%int64(time.Second) == 0 {
		return 2 * time.Second
	}
	return 20 * time.Millisecond
}

// An update is a path that a scan found to differ.
type update struct {
	Path string
	File file

	was  file
	info walk.Info
}

// tree is the project as it was last scanned, by folder and name.
type tree struct {
	mu      sync.Mutex
	ledger  ledger[[]update]
	folders map[string]map[string]file
	refusal error // why the project cannot be scanned, once that is known

	watch     watch
	watchFrom int  // entries
	armed     bool // the watch covered every known folder as the last scan began
	watched   bool // and that scan met no other, so the tree is right while the watch is quiet
}

// largeTree is the number of entries from which a scan takes long enough to be felt.
const largeTree = 20_000

// arm is called as a scan begins.
func (t *tree) arm(project string) {
	t.armed, t.watched = false, false
	entries := 0
	for _, folder := range t.folders {
		entries += len(folder)
	}
	if entries < t.watchFrom {
		return
	}
	dirs := []string{project}
	for dir, folder := range t.folders {
		for name, f := range folder {
			if f.Mode.IsDir() {
				dirs = append(dirs, filepath.Join(project, dir, name))
			}
		}
	}
	t.armed = t.watch.arm(dirs)
}

func (t *tree) load() error { return t.ledger.read(t.apply) }

// append takes in what a scan found.
func (t *tree) append(updates []update) error {
	if len(updates) > 0 {
		if err := t.ledger.write(updates); err != nil {
			return err
		}
	}
	t.apply(updates)
	t.watched = t.armed && !slices.ContainsFunc(updates, func(u update) bool { return u.File.Mode.IsDir() })
	return nil
}

func (t *tree) apply(updates []update) {
	if t.folders == nil {
		t.folders = map[string]map[string]file{}
	}
	for _, u := range updates {
		dir, name := path.Split(u.Path)
		if u.File.State == absent {
			if delete(t.folders[dir], name); len(t.folders[dir]) == 0 {
				delete(t.folders, dir)
			}
			continue
		}
		if t.folders[dir] == nil {
			t.folders[dir] = map[string]file{}
		}
		t.folders[dir][name] = u.File
	}
}

// removal is the updates that take everything under the folder dir away.
func (t *tree) removal(dir string, updates []update) []update {
	for name, was := range t.folders[dir+"/"] {
		updates = t.removal(dir+"/"+name, append(updates, update{Path: dir + "/" + name, was: was}))
	}
	return updates
}
