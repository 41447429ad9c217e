//go:build unix

// Package group starts a program so that it can be ended with all its children.
package group

import (
	"os"
	"syscall"
)

// Own is a new session, which has no terminal to read from or type into, and is
// not sent our Ctrl+C.
func Own() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// Kill ends a program that was started with Own, and its children.
func Kill(leader *os.Process) error { return syscall.Kill(-leader.Pid, syscall.SIGKILL) }
