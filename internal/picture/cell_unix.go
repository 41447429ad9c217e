//go:build unix

package picture

import (
	"image"

	"golang.org/x/sys/unix"
)

// windowCell is the size of a cell as the kernel has it, or zero.
func windowCell() image.Point {
	size, err := unix.IoctlGetWinsize(unix.Stdout, unix.TIOCGWINSZ)
	if err != nil || size.Col == 0 || size.Row == 0 {
		return image.Point{}
	}
	return image.Pt(int(size.Xpixel/size.Col), int(size.Ypixel/size.Row))
}
