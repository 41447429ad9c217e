// Package group starts a program so that it can be ended with all its children.
package group

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"golang.org/x/sys/windows"
)

// Own is a new group, off our console.
func Own() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.CREATE_NEW_PROCESS_GROUP | windows.CREATE_NO_WINDOW}
}

// Kill ends a program that was started with Own, and its children.
func Kill(leader *os.Process) error {
	if err := leader.Signal(syscall.Signal(0)); err != syscall.EWINDOWS { //nolint:errorlint // a bare errno
		return os.ErrProcessDone // its number may be another process's by now
	}
	taskkill := filepath.Join(os.Getenv("SYSTEMROOT"), "System32", "taskkill.exe")
	return exec.Command(taskkill, "/T", "/F", "/PID", strconv.Itoa(leader.Pid)).Run()
}
