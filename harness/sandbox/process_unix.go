//go:build unix

package sandbox

import (
	"context"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// tether runs its arguments beside a watcher that kills the whole group when
// descriptor 3 closes. Only this process holds the other end, so that happens
// however it dies. The watcher is forked twice so that `wait` does not see it.
const tether = `( (trap '' HUP INT TERM; read _ <&3; kill -9 0) >/dev/null 2>&1 & ); "$@" 3<&-; exit $?`

func tethered(ctx context.Context, argv []string) (*exec.Cmd, io.Closer, error) {
	watched, lifeline, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", tether, "sh"}, argv...)...)
	cmd.ExtraFiles = []*os.File{watched}
	return cmd, lifeline, nil
}

func exitCode(state *os.ProcessState) int {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal())
	}
	return state.ExitCode()
}
