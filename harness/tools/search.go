package tools

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/staple/staple/harness/sandbox/nofollow"
	"github.com/staple/staple/harness/tools/grep"
	"github.com/staple/staple/internal/walk"
)

// Past these, a narrower search serves the model better than a longer answer.
const (
	maxMatches   = 200
	maxMatchText = 240 // bytes of one line, taken round the match
)

type searchInput struct {
	Pattern string `json:"pattern"`
	Path    string `json:"path"`
	Glob    string `json:"glob"`
}

func (s *Set) search(ctx context.Context, call Call, in searchInput) (action, error) {
	p, err := s.locate(cmp.Or(in.Path, "."), call.Mode)
	if err != nil {
		return action{}, err
	}
	q := &query{ctx: ctx, root: p, limit: maxListed}
	q.glob, q.exclude = strings.CutPrefix(in.Glob, "!")
	if q.glob = strings.TrimPrefix(q.glob, "./"); !doublestar.ValidatePattern(q.glob) {
		return action{}, fmt.Errorf("%q is not a valid glob; close each [ and {", in.Glob)
	}
	if in.Pattern != "" {
		q.limit = maxMatches
		if q.pattern, err = grep.Compile(in.Pattern); err != nil {
			return action{}, err
		}
	}
	title := strings.TrimSpace(in.Pattern + " " + in.Glob)
	if title == "" {
		title = p.name
	} else if p.name != "." {
		title += " in " + p.name
	}
	return action{Review{Title: title, Ask: askToLook("Search", p, call.Mode)}, func() (Result, error) {
		if err := s.gather(q); err != nil {
			return Result{}, p.explain(err)
		}
		return Result{Text: q.report() + s.nestedInstructions(filepath.Join(p.path, "_"))}, nil
	}}, nil
}

// A query keeps the first results in order of path. Once it has enough, files
// that sort after them are not even opened.
type query struct {
	ctx     context.Context
	root    place
	pattern *grep.Pattern // nil to list files
	glob    string
	exclude bool
	limit   int

	mu     sync.RWMutex
	hits   []hit
	cutoff string // the path of the first hit that was dropped
}

type hit struct {
	path string
	line int
	text string
}

func (s *Set) gather(q *query) error {
	if !q.root.isDir() {
		file, err := q.root.open()
		if err != nil {
			return err
		}
		q.scan(q.root.name, func() (io.ReadCloser, error) { return file, nil })
		file.Close()
		return q.ctx.Err()
	}
	root, err := nofollow.Dir(q.root.base, q.root.path)
	if err != nil {
		return err
	}
	defer root.Close()
	checked, err := root.Stat(".")
	if err != nil {
		return err
	}
	withheld := s.withheld(q.root.path)
	return walk.Dirs(q.ctx, q.root.path, func(d *walk.Dir) {
		if d.Path == "" && !d.Is(checked) {
			d.Entries = nil
		}
		d.Entries = slices.DeleteFunc(d.Entries, func(entry fs.DirEntry) bool {
			return len(withheld) > 0 && withheld[strings.ToLower(d.Join(entry.Name()))]
		})
		q.visit(d)
	})
}

// withheld is what a search of root must not enter, as lower-case paths from it.
func (s *Set) withheld(root string) map[string]bool {
	paths := map[string]bool{}
	for _, full := range slices.Concat(s.box.Hidden, s.box.Credentials(), []string{"/proc", "/sys", "/dev"}) {
		if relative, err := filepath.Rel(strings.ToLower(root), strings.ToLower(full)); err == nil && filepath.IsLocal(relative) {
			paths[filepath.ToSlash(relative)] = true
		}
	}
	return paths
}

func (q *query) visit(d *walk.Dir) {
	prefix := path.Join(q.root.name, d.Path) + "/"
	prefix = strings.TrimPrefix(strings.Replace(prefix, "//", "/", 1), "./")
	if q.beyond(prefix) {
		d.Entries = nil
	}
	for _, entry := range d.Entries {
		name := entry.Name()
		listed := q.pattern == nil && entry.Type() == fs.ModeSymlink
		if (entry.Type().IsRegular() || listed) && q.selects(d, prefix, name) && q.ctx.Err() == nil {
			q.scan(prefix+name, func() (io.ReadCloser, error) { return d.Open(name) })
		}
	}
}

// selects matches a glob with no slash against the name, and any other against
// the path from the searched folder or from the project.
func (q *query) selects(d *walk.Dir, prefix, name string) bool {
	if q.glob == "" {
		return true
	}
	if !strings.Contains(q.glob, "/") {
		return doublestar.MatchUnvalidated(q.glob, name) != q.exclude
	}
	return (doublestar.MatchUnvalidated(q.glob, d.Join(name)) || doublestar.MatchUnvalidated(q.glob, prefix+name)) != q.exclude
}

func (q *query) beyond(path string) bool {
	q.mu.RLock()
	defer q.mu.RUnlock()
	return q.cutoff != "" && path > q.cutoff
}

func (q *query) scan(path string, open func() (io.ReadCloser, error)) {
	if q.beyond(path) {
		return
	}
	if q.pattern == nil {
		q.add(hit{path: path})
		return
	}
	file, err := open()
	if err != nil {
		return // gone, or not ours to read
	}
	defer file.Close()
	var hits []hit
	q.pattern.Scan(cancellable{q.ctx, file}, func(m grep.Match) bool {
		hits = append(hits, hit{path, m.Number, excerpt(m)})
		return len(hits) <= q.limit
	})
	if len(hits) > 0 {
		q.add(hits...)
	}
}

func excerpt(m grep.Match) string {
	if len(m.Line) <= maxMatchText {
		return clip(m.Line, maxMatchText)
	}
	from := max(m.Column()-maxMatchText/3, 0)
	text := strings.TrimPrefix(clip(m.Line[from:], maxMatchText), "\uFFFD")
	if from > 0 {
		text = "…" + text
	}
	if from+maxMatchText < len(m.Line) {
		text += "…"
	}
	return text
}

// add takes the hits of one file.
func (q *query) add(hits ...hit) {
	q.mu.Lock()
	defer q.mu.Unlock()
	at, _ := slices.BinarySearchFunc(q.hits, hits[0].path, func(h hit, path string) int { return strings.Compare(h.path, path) })
	if q.hits = slices.Insert(q.hits, at, hits...); len(q.hits) > q.limit {
		q.hits = q.hits[:q.limit+1]
		q.cutoff = q.hits[q.limit].path
	}
}

func (q *query) report() string {
	if len(q.hits) == 0 {
		return "[Nothing matches. Binary files and those that .gitignore names were not searched.]"
	}
	var out strings.Builder
	for i, h := range q.hits[:min(len(q.hits), q.limit)] {
		if i == 0 || h.path != q.hits[i-1].path {
			out.WriteString(h.path + "\n")
		}
		if q.pattern != nil {
			fmt.Fprintf(&out, "%d:%s\n", h.line, h.text)
		}
	}
	if q.cutoff != "" {
		fmt.Fprintf(&out, "[These are the first %d; more follow from %s on. Narrow the search with path or glob.]", q.limit, q.cutoff)
	}
	return out.String()
}
