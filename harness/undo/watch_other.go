//go:build !linux

package undo

// A watch would tell whether anything has happened in some folders. Here there
// is no cheap way to know, so every command is preceded by a scan.
type watch struct{}

func (*watch) arm([]string) bool { return false }

func (*watch) quiet() bool { return false }
