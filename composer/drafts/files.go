package drafts

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"time"
)

// strayAge is how long a file that no record names is taken for one that
// another terminal is still writing.
const strayAge = 24 * time.Hour

// Path is where the file with this id is kept.
func (f Folder) Path(id string) string { return f.join(files, id) }

// Keep streams content into the file with this id, and returns once it is on disk.
func (f Folder) Keep(id string, content io.Reader) error { return write(f.Path(id), content) }

// Release removes those of these files that no record names.
func (f Folder) Release(ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	named := map[string]bool{}
	for _, r := range f.records(open, recall) {
		for _, id := range r.fileIDs() {
			named[id] = true
		}
	}
	for _, id := range ids {
		if named[id] {
			continue
		}
		if err := remove(f.Path(id)); err != nil {
			return err
		}
	}
	return nil
}

// Sweep removes what crashes left behind: half-written records, locks with no
// sheet and files that no record names.
func (f Folder) Sweep() error {
	var stray []string
	for _, kind := range []string{open, recall, sent, files} {
		for _, entry := range f.list(kind) {
			path := f.join(kind, entry.Name())
			info, err := entry.Info()
			if err != nil || time.Since(info.ModTime()) < strayAge || strings.HasSuffix(path, ".json") {
				continue
			}
			switch sheet, isLock := strings.CutSuffix(path, ".lock"); {
			case kind == files:
				stray = append(stray, entry.Name())
			case isLock:
				slot := slotAt(sheet + ".json")
				if free, _ := slot.lock.TryLock(); free {
					_ = slot.Close()
				}
			default:
				_ = remove(path) // the next sweep tries again
			}
		}
	}
	return f.Release(stray)
}

// Sum is the SHA-256 of content, in hex.
func Sum(content io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(hash, content)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// Replace puts data in place of every kept file with this Sum and size,
// whichever draft names it, except those in spare. A file that cannot be
// replaced, as on a full disk, is removed: its content must not stay.
func (f Folder) Replace(sum string, size int64, data []byte, spare []string) (err error) {
	for _, entry := range f.list(files) {
		id := entry.Name()
		if info, gone := entry.Info(); gone != nil || info.Size() != size || slices.Contains(spare, id) || !f.holds(id, sum) {
			continue
		}
		if failure := f.Keep(id, bytes.NewReader(data)); failure != nil {
			err = errors.Join(err, failure, remove(f.Path(id)))
		}
	}
	return err
}

func (f Folder) holds(id, sum string) bool {
	file, err := os.Open(f.Path(id))
	if err != nil {
		return false
	}
	defer file.Close()
	found, err := Sum(file)
	return err == nil && found == sum
}
