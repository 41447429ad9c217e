package drafts

import (
	"os"
	"slices"
)

// Recall is a convenience, not the history, so it is bounded. The newest
// message stays whatever its size.
const (
	MaxRecall      = 100
	maxRecallBytes = 300_000_000
)

// A Past is a message that was sent or cleared.
type Past struct {
	Draft
	Key     string   // its conversation
	Project string   // the directory whose terminals recall it
	Sums    []string // of the images that it sent; these outlast the recall
}

// Remember adds p to the recall, or replaces the entry that has its ID, and
// drops the oldest entries that no longer fit.
func (f Folder) Remember(p Past) error {
	if len(p.Sums) > 0 {
		if err := (record{Key: p.Key, Sums: p.Sums, path: f.join(sent, p.ID+".json")}).write(); err != nil {
			return err
		}
	}
	entry := record{Key: p.Key, Project: p.Project, Box: p.Draft, path: f.join(recall, p.ID+".json")}
	if err := entry.write(); err != nil {
		return err
	}
	older := slices.DeleteFunc(f.records(recall), func(r record) bool { return r.path == entry.path })
	counted := map[string]bool{}
	total := f.weigh(entry, counted)
	for i, r := range slices.Backward(older) {
		if total += f.weigh(r, counted); total > maxRecallBytes || len(older)-i >= MaxRecall {
			return f.discard(older[:i+1])
		}
	}
	return nil
}

// weigh is the size of those of r's files that were not counted before.
func (f Folder) weigh(r record, counted map[string]bool) (bytes int64) {
	for _, id := range r.fileIDs() {
		if info, err := os.Stat(f.Path(id)); err == nil && !counted[id] {
			bytes += info.Size()
		}
		counted[id] = true
	}
	return bytes
}

// Recall lists a project's past messages, oldest first, without their Sums.
func (f Folder) Recall(project string) []Past {
	var past []Past
	for _, r := range f.records(recall) {
		if r.Project == project {
			past = append(past, Past{Draft: r.Box, Key: r.Key, Project: project})
		}
	}
	return past
}

// WasSent reports whether an image with this Sum was sent in a conversation
// that has not been forgotten.
func (f Folder) WasSent(sum string) bool {
	return slices.ContainsFunc(f.records(sent), func(r record) bool { return slices.Contains(r.Sums, sum) })
}
