package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

// Blobs keeps bytes under their SHA-256. It does not know who uses them.
type Blobs interface {
	// Spool returns an empty temporary file, which the caller closes and removes.
	Spool() (*os.File, error)
	// Keep stores a spooled file, and returns once it would survive a power cut.
	Keep(ctx context.Context, hash string, spooled *os.File) error
	// Open fails with fs.ErrNotExist for a blob that is missing.
	Open(ctx context.Context, hash string) (io.ReadSeekCloser, error)
	// Remove does not mind a blob that is missing.
	Remove(ctx context.Context, hash string) error
}

// A Folder is Blobs in a directory.
type Folder string

func (f Folder) path(hash string) string { return filepath.Join(string(f), hash) }

// Spool implements Blobs. It also clears away what crashed processes spooled.
func (f Folder) Spool() (*os.File, error) {
	dir := f.path("spool")
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return nil, err
		}
		if err := syncDir(filepath.Dir(string(f))); err != nil {
			return nil, err
		}
	}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > pinLife {
			_ = os.Remove(filepath.Join(dir, entry.Name())) // the next upload tries again
		}
	}
	return os.CreateTemp(dir, "")
}

// Keep implements Blobs. It replaces a blob that is there, which mends a damaged one.
func (f Folder) Keep(_ context.Context, hash string, spooled *os.File) error {
	if err := errors.Join(spooled.Sync(), spooled.Close()); err != nil {
		return err
	}
	if err := os.Rename(spooled.Name(), f.path(hash)); err != nil {
		return err
	}
	return syncDir(string(f))
}

// Open implements Blobs.
func (f Folder) Open(_ context.Context, hash string) (io.ReadSeekCloser, error) {
	return os.Open(f.path(hash))
}

// Remove implements Blobs.
func (f Folder) Remove(_ context.Context, hash string) error { return os.RemoveAll(f.path(hash)) }

// syncDir makes a directory's entries survive a power cut.
func syncDir(path string) error {
	if runtime.GOOS == "windows" { // it cannot flush a directory
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}
