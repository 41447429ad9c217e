package undo

import (
	"bytes"
	"context"
	"crypto/sha1"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"sync"

	"github.com/staple/staple/internal/walk"
)

const (
	maxFileBytes  = 32_000_000  // larger files are data or builds, and are held in memory to restore
	maxFirstBytes = 128_000_000 // copied before anything has changed; each conversation pays this
	maxStoreBytes = 512_000_000 // and in all
	unlimited     = math.MaxInt64
)

// A store is the bytes of files, open for one operation.
type store struct {
	git objects

	mu       sync.Mutex
	contents *os.File
	size     int64
	err      error // from opening contents
}

func (l *Log) openStore(ctx context.Context) *store {
	s := &store{git: objects{ctx: ctx, project: l.project}}
	// Appends are atomic, so processes need no lock to share the file.
	if s.contents, s.err = os.OpenFile(filepath.Join(l.dir, "contents"), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600); s.err == nil {
		s.size, s.err = s.contents.Seek(0, io.SeekEnd)
	}
	return s
}

func (s *store) close() {
	s.git.close()
	s.contents.Close()
}

// objectName is the name that git gives to data, so that its copy can be used.
func objectName(data []byte) string {
	sum := sha1.New()
	fmt.Fprintf(sum, "blob %d\x00", len(data))
	sum.Write(data)
	return string(sum.Sum(nil))
}

// capture makes sure that a file's bytes can be had again, copying them only if
// neither its last version nor git has them, and if the store stays within room.
func (s *store) capture(info walk.Info, was file, inGit indexed, room int64, open func() (io.ReadCloser, error)) file {
	if info.Mode.IsDir() {
		return file{State: copied, Mode: info.Mode}
	}
	none := file{State: unsaved, Mode: info.Mode, Stamp: stamp(info)}
	f := file{State: borrowed, Mode: info.Mode, ID: inGit.id, Size: info.Size}
	if settled(info) {
		f.Stamp = stamp(info)
	}
	switch {
	case info.Size > maxFileBytes:
		return none
	case inGit.stamp == stamp(info):
		return f
	case inGit.id == "" && was.ID == "" && !s.fits(info.Size, room):
		return none
	}
	data, err := readAll(open, info.Size)
	if err != nil {
		return none
	}
	switch f.ID, f.Size = objectName(data), int64(len(data)); f.ID {
	case was.ID:
		f.State, f.Offset = was.State, was.Offset
	case inGit.id:
	default:
		if !s.fits(f.Size, room) || s.put(&f, data) != nil {
			return none
		}
	}
	return f
}

func readAll(open func() (io.ReadCloser, error), size int64) ([]byte, error) {
	r, err := open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	buffer := bytes.NewBuffer(make([]byte, 0, min(size, maxFileBytes)+bytes.MinRead))
	if n, err := buffer.ReadFrom(io.LimitReader(r, maxFileBytes+1)); err != nil || n > maxFileBytes {
		return nil, errors.Join(err, errUnsaved)
	}
	return buffer.Bytes(), nil
}

func (s *store) fits(size, room int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size+size <= room
}

// put copies data, which is f's, into the contents file.
func (s *store) put(f *file, data []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.err != nil {
		return s.err
	}
	if _, err := s.contents.Write(data); err != nil {
		return err
	}
	end, err := s.contents.Seek(0, io.SeekCurrent)
	if err == nil {
		f.State, f.Offset, s.size = copied, end-f.Size, end
	}
	return err
}

// own copies a borrowed version, as git may drop it once nothing refers to it.
func (s *store) own(f *file) {
	if f.State != borrowed || !s.fits(f.Size, maxStoreBytes) {
		return
	}
	if data, err := s.get(*f); err != nil {
		f.State = unsaved
	} else {
		_ = s.put(f, data) // it stays borrowed
	}
}

var errUnsaved = errors.New("there is no copy of it")

// get returns exactly the bytes that f had, or an error.
func (s *store) get(f file) (data []byte, err error) {
	switch {
	case f.State == unsaved:
		return nil, errUnsaved
	case f.ID == "":
		return nil, nil
	case f.State == borrowed:
		data, err = s.git.read(f.ID)
	default:
		data = make([]byte, f.Size)
		_, err = s.contents.ReadAt(data, f.Offset)
	}
	if err != nil || objectName(data) != f.ID {
		return nil, errUnsaved
	}
	return data, nil
}
