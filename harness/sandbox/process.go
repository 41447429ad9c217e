package sandbox

import (
	"context"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/staple/staple/harness/internal/group"
)

// Once a command is dead its output and the sweep are waited for only briefly,
// so that stopping it takes under 100 ms.
const (
	drainGrace = 40 * time.Millisecond // a daemon that left the group may hold the pipe open
	sweepGrace = 30 * time.Millisecond
)

// A Process is a running command.
type Process struct {
	ctx      context.Context
	cmd      *exec.Cmd
	lifeline io.Closer
	output   *os.File
	drained  chan struct{}

	layout *layout         // nil outside the sandbox
	sweep  func() []string // nil if it cannot have planted anything
}

// An Exit is how a command ended.
type Exit struct {
	Code int // 128 plus the signal, if one killed it
	// SetAside lists the git hooks and settings that it made, which have been
	// renamed so that git will not use them.
	SetAside []string
}

func start(ctx context.Context, argv []string, dir string, env []string, output io.Writer) (*Process, error) {
	cmd, lifeline, err := tethered(ctx, argv)
	if err != nil {
		return nil, err
	}
	r, w, err := os.Pipe()
	if err == nil {
		cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = dir, w, w, group.Own()
		cmd.Env = slices.Concat(env, []string{"PWD=" + dir})
		cmd.Cancel = func() error { return group.Kill(cmd.Process) }
		err = cmd.Start()
		w.Close()
	}
	for _, file := range cmd.ExtraFiles {
		file.Close()
	}
	if err != nil {
		r.Close()
		lifeline.Close()
		return nil, err
	}
	p := &Process{ctx: ctx, cmd: cmd, lifeline: lifeline, output: r, drained: make(chan struct{})}
	go func() {
		defer close(p.drained)
		_, _ = io.Copy(output, r) // it ends with the pipe, either way
	}()
	return p, nil
}

// Wait returns once the command has ended and its output is written. Whatever
// it left running is killed.
func (p *Process) Wait() Exit {
	_ = p.cmd.Wait()              // the exit code says it all
	_ = group.Kill(p.cmd.Process) // it fails if nothing is left
	p.lifeline.Close()
	p.drain()
	exit := Exit{Code: exitCode(p.cmd.ProcessState)}
	if p.sweep == nil {
		return exit
	}
	swept := make(chan []string, 1)
	go func() { swept <- p.sweep() }()
	select {
	case exit.SetAside = <-swept:
	case <-p.ctx.Done():
		select {
		case exit.SetAside = <-swept:
		case <-time.After(sweepGrace): // it goes on behind
		}
	}
	return exit
}

func (p *Process) drain() {
	defer p.output.Close()
	// A busy machine must not cost a finished command its last lines.
	const patience = time.Second
	select {
	case <-p.drained:
		return
	case <-p.ctx.Done():
	case <-time.After(patience):
	}
	select {
	case <-p.drained:
	case <-time.After(drainGrace):
		p.output.Close()
		<-p.drained
	}
}
