//go:build unix

package mcp

import (
	"os"
	"os/exec"
	"syscall"
)

// detach gives the program a session of its own, in which it cannot open our
// terminal and is not sent its Ctrl+C.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} }

// killAll ends a detached program and its children.
func killAll(p *os.Process) error { return syscall.Kill(-p.Pid, syscall.SIGKILL) }
