//go:build !unix

package picture

import "image"

// windowCell is zero: only the terminal itself knows.
func windowCell() image.Point { return image.Point{} }
