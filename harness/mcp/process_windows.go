package mcp

import (
	"os"
	"os/exec"
	"syscall"
)

const createNoWindow = 0x08000000

// detach keeps the program off our console.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{CreationFlags: createNoWindow} }

// killAll ends the program. Its children are left to notice that their input has closed.
func killAll(p *os.Process) error { return p.Kill() }
