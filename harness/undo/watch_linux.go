package undo

import (
	"errors"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// maxWatches leaves most of the user's allowance to their editor.
const maxWatches = 30_000

// A watch tells whether anything has happened in some folders. Nothing waits on
// it: it is asked just before a command, and a no saves that command a scan.
type watch struct {
	events *os.File // closed when it is collected
	fd     int
}

// arm forgets what has happened so far, and reports whether all of dirs are now watched.
func (w *watch) arm(dirs []string) bool {
	if len(dirs) > maxWatches {
		return false
	}
	if w.events == nil {
		fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
		if err != nil {
			return false
		}
		w.events, w.fd = os.NewFile(uintptr(fd), "inotify"), fd
	}
	const changes = unix.IN_MODIFY | unix.IN_ATTRIB | unix.IN_CLOSE_WRITE | unix.IN_CREATE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_MOVE_SELF
	for _, dir := range dirs {
		_, err := unix.InotifyAddWatch(w.fd, dir, changes|unix.IN_ONLYDIR|unix.IN_DONT_FOLLOW)
		if err == nil && !isLocal(dir) || errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.ENOMEM) {
			w.events.Close()
			w.events = nil
			return false
		}
	}
	for buffer := make([]byte, 64<<10); ; {
		if n, _ := unix.Read(w.fd, buffer); n < len(buffer)/2 {
			return true
		}
	}
}

// isLocal is false of shared and network folders, where other machines' changes go unreported.
func isLocal(dir string) bool {
	var fs unix.Statfs_t
	local := []uint32{unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC}
	return unix.Statfs(dir, &fs) == nil && slices.Contains(local, uint32(fs.Type))
}

// quiet reports whether nothing has happened since arm.
func (w *watch) quiet() bool {
	pending, err := unix.IoctlGetInt(w.fd, unix.TIOCINQ)
	return err == nil && pending == 0
}
