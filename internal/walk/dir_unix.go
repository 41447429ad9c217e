//go:build unix

package walk

import (
	"io"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

// A handle is an open folder. Naming files relative to it saves the kernel a
// path lookup for each, and is what keeps links from being followed.
type handle struct {
	file *os.File
	fd   int
}

func openRoot(path string) (handle, error) { return openDir(unix.AT_FDCWD, path, 0) }

func (h handle) enter(name string) (handle, error) { return openDir(h.fd, name, unix.O_NOFOLLOW) }

func openDir(at int, name string, flags int) (handle, error) {
	fd, err := openAt(at, name, flags|unix.O_DIRECTORY)
	if err != nil {
		return handle{}, err
	}
	return handle{os.NewFile(uintptr(fd), name), fd}, nil
}

func openAt(at int, name string, flags int) (int, error) {
	for {
		fd, err := unix.Openat(at, name, flags|unix.O_RDONLY|unix.O_CLOEXEC, 0)
		if err != unix.EINTR {
			return fd, err
		}
	}
}

// Open opens the file called name in this folder, at half the cost of os.Open.
func (h handle) Open(name string) (io.ReadCloser, error) {
	fd, err := openAt(h.fd, name, unix.O_NOFOLLOW|unix.O_NONBLOCK)
	return descriptor(fd), err
}

type descriptor int

func (d descriptor) Close() error { return unix.Close(int(d)) }

func (d descriptor) Read(p []byte) (int, error) {
	n, err := unix.Read(int(d), p)
	if n == 0 && len(p) > 0 {
		return 0, io.EOF
	}
	return max(n, 0), err
}

// Stat describes the entry called name in this folder, not what it links to.
func (h handle) Stat(name string) (Info, error) {
	var st unix.Stat_t
	if err := unix.Fstatat(h.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return Info{}, err
	}
	mode := fs.FileMode(st.Mode) & fs.ModePerm
	for i, special := range [...]fs.FileMode{fs.ModeSticky, fs.ModeSetgid, fs.ModeSetuid} {
		if st.Mode&(unix.S_ISVTX<<i) != 0 {
			mode |= special
		}
	}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
	case unix.S_IFDIR:
		mode |= fs.ModeDir
	case unix.S_IFLNK:
		mode |= fs.ModeSymlink
	default:
		mode |= fs.ModeIrregular
	}
	return Info{Mode: mode, Size: st.Size, Modified: st.Mtim.Nano(), Changed: st.Ctim.Nano()}, nil
}

// Stat describes the file at path, not what it links to.
func Stat(path string) (Info, error) { return handle{fd: unix.AT_FDCWD}.Stat(path) }
