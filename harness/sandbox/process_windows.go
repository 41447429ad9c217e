package sandbox

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// tethered has no lifeline on Windows: a command outlives a killed Staple.
func tethered(ctx context.Context, argv []string) (*exec.Cmd, io.Closer, error) {
	return exec.CommandContext(ctx, argv[0], argv[1:]...), io.NopCloser(nil), nil
}

func ownGroup() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func killGroup(leader *os.Process) error {
	if err := leader.Signal(syscall.Signal(0)); err != syscall.EWINDOWS { //nolint:errorlint // a bare errno
		return os.ErrProcessDone // its number may be another process's by now
	}
	taskkill := filepath.Join(os.Getenv("SYSTEMROOT"), "System32", "taskkill.exe")
	return exec.Command(taskkill, "/T", "/F", "/PID", strconv.Itoa(leader.Pid)).Run()
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }
