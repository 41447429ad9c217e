// Package nofollow reads and writes files under a folder without passing
// through a symbolic link. A path that was checked a moment ago therefore
// cannot be led elsewhere by a command that is still running.
package nofollow

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Dir opens the folder dir, which lies in base.
func Dir(base, dir string) (*os.Root, error) { return descend(base, dir, 0) }

// MakeDir is Dir, creating what is missing below base with permissions perm.
func MakeDir(base, dir string, perm fs.FileMode) (*os.Root, error) { return descend(base, dir, perm) }

func descend(base, dir string, perm fs.FileMode) (*os.Root, error) {
	relative, err := filepath.Rel(base, dir)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(base)
	if err != nil || relative == "." {
		return root, err
	}
	for name := range strings.SplitSeq(relative, string(filepath.Separator)) {
		child, err := enter(root, name, perm)
		root.Close()
		if err != nil {
			return nil, err
		}
		root = child
	}
	return root, nil
}

func enter(parent *os.Root, name string, perm fs.FileMode) (*os.Root, error) {
	if perm != 0 {
		if err := parent.Mkdir(name, perm); err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
	}
	want, err := parent.Lstat(name)
	if err != nil {
		return nil, err
	}
	notFolder := &fs.PathError{Op: "open", Path: filepath.Join(parent.Name(), name), Err: syscall.ENOTDIR}
	if !want.IsDir() {
		return nil, notFolder
	}
	child, err := parent.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if got, err := child.Stat("."); err != nil || !os.SameFile(want, got) {
		child.Close()
		return nil, notFolder
	}
	return child, nil
}

// ErrNotRegular is why Open refuses a folder, link, pipe, socket or device.
var ErrNotRegular = errors.New("not a regular file")

// Open opens the regular file at path, which lies in base, for reading.
func Open(base, path string) (*os.File, error) {
	irregular := fmt.Errorf("%s is %w", path, ErrNotRegular)
	if path == base {
		return nil, irregular
	}
	dir, err := Dir(base, filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	want, err := dir.Lstat(filepath.Base(path))
	if err != nil {
		return nil, err
	}
	if !want.Mode().IsRegular() {
		return nil, irregular
	}
	file, err := dir.OpenFile(filepath.Base(path), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if got, err := file.Stat(); err != nil || !os.SameFile(want, got) {
		file.Close()
		return nil, fmt.Errorf("%s was replaced while it was being opened; try again", path)
	}
	return file, nil
}

// Write puts data at path, which lies in base, all at once and durably,
// creating missing folders. The file gets exactly mode, or the user's default
// if mode is 0. A file that is replaced keeps its owner where that is allowed.
func Write(base, path string, data []byte, mode fs.FileMode) error {
	dir, err := MakeDir(base, filepath.Dir(path), 0o777)
	if err != nil {
		return err
	}
	defer dir.Close()
	perm := fs.FileMode(0o666)
	if mode != 0 {
		perm = 0o600 // until it is whole, in case mode is private
	}
	name, temporary := filepath.Base(path), ".staple-"+rand.Text()
	file, err := dir.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if old, statErr := dir.Lstat(name); statErr == nil {
		copyOwner(file, old)
	}
	if err == nil && mode != 0 {
		err = file.Chmod(mode)
	}
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = dir.Rename(temporary, name)
	}
	if err != nil {
		_ = dir.Remove(temporary)
	}
	return err
}
