package sandbox

import (
	"context"
	"io"
	"os"
	"os/exec"
)

// tethered has no lifeline on Windows: a command outlives a killed Staple.
func tethered(ctx context.Context, argv []string) (*exec.Cmd, io.Closer, error) {
	return exec.CommandContext(ctx, argv[0], argv[1:]...), io.NopCloser(nil), nil
}

func exitCode(state *os.ProcessState) int { return state.ExitCode() }
