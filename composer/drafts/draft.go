// Package drafts keeps unsent and recent messages on disk, with their files.
//
//	open/ID.json    what one terminal has unsent in one conversation,
//	open/ID.lock    and the lock that it holds while it runs
//	recall/ID.json  a sent or cleared message, for Up to bring back
//	sent/ID.json    the hashes of a sent message's images
//	files/ID        a file as it was attached, kept while a record names it
//
// Every write is atomic, and no two processes write one record.
package drafts

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"uuid"

	"github.com/natefinch/atomic"

	"github.com/staple/staple/wire"
)

// A Draft is one message.
type Draft struct {
	ID    string `json:"id"` // its idempotency key
	Words []Span `json:"words,omitzero"`
	Files []File `json:"files,omitzero"`
}

// Empty reports whether d holds nothing.
func (d Draft) Empty() bool { return len(d.Words) == 0 && len(d.Files) == 0 }

// A Span is a stretch of a draft's words.
type Span struct {
	Text   string `json:"text"`
	Folded bool   `json:"folded,omitzero"` // a paste, shown as a label
}

// A File is one of a draft's files. Its bytes are at Folder.Path(ID).
type File struct {
	ID     string `json:"id"`
	Name   string `json:"name"`
	Source string `json:"source,omitzero"` // where they are, until they have been copied
}

// A Folder is the path of the drafts folder. It is made on the first write.
type Folder string

// The subfolders.
const (
	open   = "open"
	recall = "recall"
	sent   = "sent"
	files  = "files"
)

// A record is one JSON file.
type record struct {
	Key     string   `json:"key"` // the conversation
	Project string   `json:"project,omitzero"`
	Box     Draft    `json:"box"`
	Outbox  []Draft  `json:"outbox,omitzero"`
	Sums    []string `json:"sums,omitzero"`

	path string
}

func (r record) fileIDs() []string {
	var ids []string
	for _, draft := range append([]Draft{r.Box}, r.Outbox...) {
		for _, file := range draft.Files {
			ids = append(ids, file.ID)
		}
	}
	return ids
}

// NewID makes an id for a draft or a file. Ids sort by age.
func NewID() string { return uuid.NewV7().String() }

func (f Folder) join(kind, name string) string {
	return filepath.Join(string(f), kind, filepath.Base(name))
}

func write(path string, content io.Reader) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return atomic.WriteFile(path, content)
}

func (r record) write() error { return write(r.path, bytes.NewReader(wire.Marshal(r))) }

func read(path string) (record, bool) {
	r := record{path: path}
	data, err := os.ReadFile(path)
	return r, err == nil && wire.Unmarshal(data, &r) == nil
}

// records reads the records of these kinds, oldest first. One that cannot be
// read is passed over and left in place.
func (f Folder) records(kinds ...string) []record {
	var all []record
	for _, kind := range kinds {
		for _, entry := range f.list(kind) {
			if !strings.HasSuffix(entry.Name(), ".json") {
				continue
			}
			if r, ok := read(f.join(kind, entry.Name())); ok {
				all = append(all, r)
			}
		}
	}
	return all
}

func (f Folder) list(kind string) []fs.DirEntry {
	entries, _ := os.ReadDir(filepath.Join(string(f), kind)) // none, before the first write
	return entries
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// discard removes records, and the files that only they named.
func (f Folder) discard(records []record) error {
	var ids []string
	for _, r := range records {
		if err := remove(r.path); err != nil {
			return err
		}
		ids = append(ids, r.fileIDs()...)
	}
	return f.Release(ids)
}

// Forget removes a conversation's unsent drafts and its recalled ones, with
// their files.
func (f Folder) Forget(key string) error {
	return f.discard(slices.DeleteFunc(f.records(open, recall, sent), func(r record) bool { return r.Key != key }))
}
