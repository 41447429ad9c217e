//go:build unix

package nofollow

import (
	"io/fs"
	"os"
	"syscall"
)

func copyOwner(file *os.File, from fs.FileInfo) {
	if st, ok := from.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(int(st.Uid), int(st.Gid)) // only root may give a file away
	}
}
