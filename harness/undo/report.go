package undo

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/staple/staple/wire"
)

// Past these a diff is no longer for reading, and only names the file.
const (
	maxDiffFile = 1_000_000
	maxDiff     = 4_000_000
)

// A report gathers wire.Changes, in any order.
type report struct {
	diffs map[string]string // by path; a folder's ends in a slash
	size  int
	kept  []string
}

func (r *report) keep(path string) { r.kept = append(r.kept, path) }

func (r *report) add(path string, from, to version) {
	if r.diffs == nil {
		r.diffs = map[string]string{}
	}
	text := func(v version) *string {
		if v.State == absent || v.Mode.IsDir() {
			return nil
		}
		return new(string(v.data))
	}
	shown := func(v version) bool {
		return v.State != unsaved && len(v.data) <= maxDiffFile && bytes.IndexByte(v.data, 0) < 0
	}
	diff := ""
	switch {
	case from.same(to.file):
		return
	case (from.State == absent || from.Mode.IsDir()) && (to.State == absent || to.Mode.IsDir()):
		path += "/"
	case !shown(from) || !shown(to) || r.size > maxDiff:
		diff = fmt.Sprintf("Files %s and %s differ\n", quoted("a/"+path), quoted("b/"+path))
	default:
		diff = Diff(path, text(from), text(to))
	}
	if from.Mode.IsRegular() && to.Mode.IsRegular() && from.State != absent && to.State != absent && from.Mode != to.Mode {
		diff = fmt.Sprintf("Mode of %s changed from %o to %o\n%s", quoted(path), from.Mode.Perm(), to.Mode.Perm(), diff)
	}
	r.diffs[path], r.size = diff, r.size+len(diff)
}

func (r *report) changes() wire.Changes {
	var diff strings.Builder
	files := []string{}
	paths := slices.Sorted(maps.Keys(r.diffs))
	for i, path := range paths {
		// A folder is named only if nothing in it is.
		if !strings.HasSuffix(path, "/") || i+1 == len(paths) || !strings.HasPrefix(paths[i+1], path) {
			files = append(files, path)
			diff.WriteString(r.diffs[path])
		}
	}
	slices.Sort(r.kept)
	return wire.Changes{Diff: diff.String(), Files: files, Kept: slices.Compact(r.kept)}
}
