package stage

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
)

// A Writer writes inside one session folder and nowhere else, whatever the
// path and whatever links the agent has left there.
type Writer struct{ dir string }

// NewWriter returns the Writer whose /session is the folder dir.
func NewWriter(dir string) *Writer { return &Writer{dir: dir} }

// Write streams src to path, which begins with /session/, making folders as
// needed. The file appears whole or not at all.
func (w *Writer) Write(ctx context.Context, path, mediaType string, src io.Reader) (Staged, error) {
	name, ok := strings.CutPrefix(path, "/session/")
	if !ok || !filepath.IsLocal(name) {
		return Staged{}, fmt.Errorf("%q is not a path inside /session/", path)
	}
	size, err := w.write(filepath.Clean(name), cancellable{ctx, src})
	if err != nil {
		return Staged{}, fmt.Errorf("write %s: %w", path, err)
	}
	return Staged{Path: filepath.Join(w.dir, name), MediaType: mediaType, Size: size}, nil
}

// Copy writes an input file to path.
func (w *Writer) Copy(ctx context.Context, path string, file File) (Staged, error) {
	src, err := file.Open(ctx)
	if err != nil {
		return Staged{}, fmt.Errorf("open %s: %w", file.Name, err)
	}
	defer src.Close()
	return w.Write(ctx, path, file.MediaType, src)
}

func (w *Writer) write(name string, src io.Reader) (int64, error) {
	root, err := os.OpenRoot(w.dir)
	if err != nil {
		return 0, err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return 0, err
	}
	partial := filepath.Join(filepath.Dir(name), ".partial-"+rand.Text())
	f, err := root.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return 0, err
	}
	size, err := io.Copy(f, src)
	if err = cmp.Or(err, f.Close()); err == nil {
		err = root.Rename(partial, name)
	}
	if err != nil {
		_ = root.Remove(partial)
	}
	return size, err
}

// cancellable stops a long copy when its context ends.
type cancellable struct {
	ctx context.Context
	io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}
