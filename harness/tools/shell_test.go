//go:build unix

package tools_test

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/wire"
)

func inAndOutOfTheSandbox(t *testing.T, test func(*bench)) {
	for _, mode := range []wire.Mode{wire.ApproveAll, wire.ApproveAuto} {
		t.Run(string(mode), func(t *testing.T) {
			b := newBench(t, func(w *tools.Workspace) { w.Secrets = []string{"CHOSEN"} })
			if b.mode = mode; mode == wire.ApproveAuto {
				b.needsSandbox()
			}
			test(b)
		})
	}
}

// family is a command whose children, which ignore signals, hold a pipe open.
const family = "exec 9>pipe; trap '' TERM HUP INT; sleep 600 & (sleep 600 &); echo started"

// watchFamily returns a function that fails unless all of family ends.
func watchFamily(b *bench) (gone func()) {
	b.must(syscall.Mkfifo(b.path("pipe"), 0o600))
	closed := make(chan struct{})
	go func() {
		if pipe, err := os.Open(b.path("pipe")); err == nil {
			_, _ = io.Copy(io.Discard, pipe)
			pipe.Close()
			close(closed)
		}
	}()
	return func() {
		b.Helper()
		select {
		case <-closed:
			b.must(os.Remove(b.path("pipe")))
		case <-time.After(20 * time.Second):
			b.Fatal("a process is still running")
		}
	}
}

func TestShellGivesOutputAndExitCodeButNoSecrets(t *testing.T) {
	inAndOutOfTheSandbox(t, func(b *bench) {
		b.Setenv("OPENAI_API_KEY", "fake-key")
		b.Setenv("CHOSEN", "fake-chosen")
		result := b.run("shell", input{Command: `pwd; cat; printf '\033[31mred\033[0m\n1%%\r100%%\n' >&2; wait; exit 3`})
		if b.equal(result.Text, b.Project+"\nred\n100%\n[Exit code 3.]"); result.ExitCode != 3 {
			b.Errorf("exit code %d", result.ExitCode)
		}
		b.lacks(b.output("env"), "fake-")
		b.contains(b.output("true"), "No output")
		b.refuses("shell", input{Command: " "}, "command is required")
	})
}

func TestLongOutputIsCutAndSavedWhole(t *testing.T) {
	inAndOutOfTheSandbox(t, func(b *bench) {
		text, log := b.output("seq 100000"), filepath.Join(b.Session, "output", "1.log")
		if b.contains(text, "1\n2\n", "\n99999\n100000", log); len(text) > 25_000 || b.get(log) != b.host("seq 100000") {
			b.Errorf("%d bytes shown, %d saved", len(text), len(b.get(log)))
		}
		b.contains(b.run("read", input{Path: log, Offset: 50_000, Limit: 1}).Text, "50000\t50000")
	})
}

func TestTheWholeGroupEndsWithTheCommand(t *testing.T) {
	inAndOutOfTheSandbox(t, func(b *bench) {
		gone := watchFamily(b)
		b.equal(b.output(family), "started")
		gone()

		gone = watchFamily(b)
		b.contains(b.run("shell", input{Command: family + "; wait", Timeout: 1}).Text, "Killed after 1 s")
		gone()

		gone = watchFamily(b)
		if _, err := stopped(b); !errors.Is(err, context.Canceled) {
			b.Errorf("err = %v", err)
		}
		gone()
	})
}

// stopped cancels a command at its first progress, and says how long it then took to return.
func stopped(b *bench) (time.Duration, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	var at time.Time
	call := b.call(input{Command: family + "; wait"})
	call.Progress = func(tail string) {
		b.equal(tail, "started")
		at = time.Now()
		cancel()
	}
	_, err := b.tool("shell").Run(ctx, call)
	return time.Since(at), err
}

func TestBackgroundCommands(t *testing.T) {
	inAndOutOfTheSandbox(t, func(b *bench) {
		gone := watchFamily(b)
		log := filepath.Join(b.Session, "output", "1.log")
		b.contains(b.run("shell", input{Background: true, Command: family + "; until test -e go; do sleep 0.02; done; echo later; wait"}).Text, "job 1", log)
		b.run("shell", input{Command: "touch go; until grep -q later " + log + "; do sleep 0.02; done"})
		b.run("shell", input{Stop: 1})
		gone()
		b.contains(b.run("read", input{Path: log}).Text, "started", "later", "Ended with exit code 137")
		b.refuses("shell", input{Stop: 1}, "not running")

		gone = watchFamily(b)
		b.run("shell", input{Background: true, Command: family + "; wait"})
		b.must(b.set.Close())
		gone()
	})
}

func TestBackgroundCommandsDieWithAKilledStaple(t *testing.T) {
	if project := os.Getenv("TOOLS_TEST_PROJECT"); project != "" {
		b := &bench{TB: t, mode: wire.Mode(os.Getenv("TOOLS_TEST_MODE")), Project: project, Session: project + "-session"}
		b.restart()
		b.run("shell", input{Background: true, Command: family + "; wait"})
		b.must(syscall.Kill(os.Getpid(), syscall.SIGKILL))
	}
	inAndOutOfTheSandbox(t, func(b *bench) {
		gone := watchFamily(b)
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "TOOLS_TEST_PROJECT="+b.Project, "TOOLS_TEST_MODE="+string(b.mode))
		if out, err := child.CombinedOutput(); err == nil || !strings.Contains(err.Error(), "killed") {
			b.Fatalf("%v: %s", err, out)
		}
		gone()
	})
}

func TestReadDoesNotWaitOnAPipe(t *testing.T) {
	b := newBench(t)
	b.must(syscall.Mkfifo(b.path("pipe"), 0o600))
	b.refuses("read", input{Path: "pipe"}, "not a regular file")
	b.contains(b.run("search", input{Pattern: "x"}).Text, "Nothing")
}
