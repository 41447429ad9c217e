package walk

import (
	"io"
	"os"
	"path/filepath"
)

// A handle is an open folder.
type handle struct{ file *os.File }

func openRoot(path string) (handle, error) {
	file, err := os.Open(path)
	return handle{file}, err
}

func (h handle) path(name string) string { return filepath.Join(h.file.Name(), name) }

func (h handle) enter(name string) (handle, error) { return openRoot(h.path(name)) }

// Open opens the file called name in this folder.
func (h handle) Open(name string) (io.ReadCloser, error) { return os.Open(h.path(name)) }

// Stat describes the entry called name in this folder, not what it links to.
func (h handle) Stat(name string) (Info, error) { return Stat(h.path(name)) }

// Stat describes the file at path, not what it links to.
func Stat(path string) (Info, error) {
	info, err := os.Lstat(path)
	if err != nil {
		return Info{}, err
	}
	at := info.ModTime().UnixNano()
	return Info{Mode: info.Mode(), Size: info.Size(), Modified: at, Changed: at}, nil
}
