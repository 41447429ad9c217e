// Package pick finds a project's files by a few letters of their paths.
package pick

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/sahilm/fuzzy"

	"github.com/staple/staple/internal/walk"
)

const (
	maxFiles  = 500_000 // a home folder may hold millions
	shortlist = 300     // paths that get the full fuzzy score, which is too slow for all
)

// An Index is a list of files. It never changes, so any goroutine may search it.
type Index struct {
	entries []entry // shortest first
	// Partial says that there were too many files to list them all.
	Partial bool
}

type entry struct{ path, lower string }

// Scan lists the files under root that .gitignore leaves in.
func Scan(ctx context.Context, root string) (*Index, error) {
	ctx, enough := context.WithCancel(ctx)
	defer enough()
	var (
		mu    sync.Mutex
		paths []string
	)
	err := walk.Files(ctx, root, func(path string) {
		mu.Lock()
		defer mu.Unlock()
		if paths = append(paths, path); len(paths) >= maxFiles {
			enough()
		}
	})
	if err != nil && len(paths) < maxFiles {
		return nil, err
	}
	return newIndex(paths), nil
}

func newIndex(paths []string) *Index {
	slices.SortFunc(paths, func(a, b string) int {
		if len(a) != len(b) {
			return cmp.Compare(len(a), len(b))
		}
		return strings.Compare(a, b)
	})
	index := &Index{entries: make([]entry, len(paths)), Partial: len(paths) >= maxFiles}
	for i, path := range paths {
		index.entries[i] = entry{path, strings.ToLower(path)}
	}
	return index
}

// Find returns at most limit paths, best first: those whose names begin with
// the query, then those whose names or paths hold it, then those that hold its
// letters in order.
func (x *Index) Find(query string, limit int) []fuzzy.Match {
	query = strings.ToLower(query)
	var ranks [4][]string
	for _, e := range x.entries {
		if rank := e.rank(query); rank >= 0 && len(ranks[rank]) < shortlist {
			ranks[rank] = append(ranks[rank], e.path)
		}
		if len(ranks[0]) == limit {
			break
		}
	}
	var found []fuzzy.Match
	for rank, paths := range ranks {
		if rank == len(ranks)-1 {
			found = append(found, fuzzy.Find(query, paths)...)
			break
		}
		for _, path := range paths {
			found = append(found, fuzzy.Match{Str: path, MatchedIndexes: lastRun(path, query)})
		}
		if len(found) >= limit {
			break
		}
	}
	return found[:min(limit, len(found))]
}

func (e entry) rank(query string) int {
	rest := e.lower
	for _, r := range query {
		at := strings.IndexRune(rest, r)
		if at < 0 {
			return -1
		}
		rest = rest[at+1:]
	}
	switch name := e.lower[strings.LastIndexByte(e.lower, '/')+1:]; {
	case strings.HasPrefix(name, query):
		return 0
	case strings.Contains(name, query):
		return 1
	case strings.Contains(e.lower, query):
		return 2
	}
	return 3
}

// lastRun is the byte offsets of the last place where path holds query.
func lastRun(path, query string) []int {
	start := strings.LastIndex(strings.ToLower(path), query)
	offsets := make([]int, len(query))
	for i := range offsets {
		offsets[i] = start + i
	}
	return offsets
}
