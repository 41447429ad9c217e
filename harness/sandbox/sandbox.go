// Package sandbox runs shell commands so that they change only the project,
// read no credentials and reach no network. It uses bubblewrap on Linux and
// Seatbelt on macOS.
//
//	Policy + survey of the project → layout → bubblewrap arguments or a Seatbelt profile
//	                                        → Process → second survey, for planted hooks
package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"
)

// A Policy says what one conversation may reach. Its paths are absolute.
type Policy struct {
	Project string
	Session string
	// Hidden is never reachable, except for Project or Session inside it.
	Hidden []string
	// Confined keeps even a trusted command in the sandbox, and shows it
	// nothing of the machine but the installed system.
	Confined bool
}

// A Box applies a Policy. It is safe for concurrent use.
type Box struct {
	Policy
	home     string
	loopback loopback
}

// New makes a Box, resolving the links in the policy's paths.
func New(p Policy) *Box {
	b := &Box{Project: Real(p.Project), Session: Real(p.Session), Confined: p.Confined, home: Home()}
	for _, path := range p.Hidden {
		if path != "" {
			b.Hidden = append(b.Hidden, Real(path))
		}
	}
	return b
}

// Close releases what background commands shared. End them first.
func (b *Box) Close() { b.loopback.close() }

// Hides reports whether path, whose links are resolved, is out of all reach.
func (b *Box) Hides(path string) bool {
	return slices.ContainsFunc(b.Hidden, func(hidden string) bool {
		excepted := func(dir string) bool { return len(dir) > len(hidden) && Within(dir, path) }
		return Within(hidden, path) && !excepted(b.Project) && !excepted(b.Session)
	})
}

// Temp is the folder that commands have for temporary files. On Linux they see it as /tmp.
func (b *Box) Temp() string { return filepath.Join(b.Session, "tmp") }

// Access is how far a command is trusted.
type Access int

// The levels of access.
const (
	ReadOnly Access = iota // the project cannot be changed
	Writable               // the project can, but not its git data
	Trusted                // no sandbox, unless the policy is Confined
)

// Usable returns nil if a command can be held to access, or else why not.
func (b *Box) Usable(access Access) error {
	switch {
	case access == Trusted && !b.Confined:
		return nil
	case b.Confined && runtime.GOOS != "linux":
		return errors.New("only Linux can keep one account's commands from another's")
	case access == Writable && !b.Confined && Within(b.Project, b.home):
		return errors.New("the project holds the home folder, so a command could change its start-up files")
	}
	return probe(b.Project)
}

// Available returns nil, or why this machine has no sandbox and how to mend that.
func Available() error {
	dir, _ := os.Getwd()
	return probe(Real(dir))
}

// probeTimeout is generous, since a failure is remembered.
const probeTimeout = 20 * time.Second

var probed sync.Map // the result of trying each sandbox program, by its path

func probe(project string) error {
	var program, advice string
	var args []string
	switch runtime.GOOS {
	case "linux":
		var err error
		if program, err = Program("bwrap", project); err != nil {
			return errors.New("bubblewrap is not installed; install the package called bubblewrap")
		}
		args = append(isolation(), "--unshare-net", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
		advice = "it needs unprivileged user namespaces, which a container, a sysctl or AppArmor may forbid"
	case "darwin":
		program, args = seatbeltProgram, []string{"-p", "(version 1)(allow default)"}
		advice = "it cannot start inside another sandbox"
	default:
		return errors.New("there is no sandbox for this system; WSL 2 has one")
	}
	try, _ := probed.LoadOrStore(program, sync.OnceValue(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
		defer cancel()
		cmd := exec.CommandContext(ctx, program, append(args, "/bin/sh", "-c", ":")...)
		cmd.Env = []string{}
		if out, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("%s does not work here (%w: %s); %s", filepath.Base(program), err, bytes.TrimSpace(out), advice)
		}
		return nil
	}))
	return try.(func() error)()
}

// A Command is a script for bash, run in the project with no input.
type Command struct {
	Script string
	Env    []string
	Output io.Writer // gets stdout and stderr, interleaved
	Access Access
	// Background lets the commands that follow reach its ports.
	Background bool
}

// Start begins a command. It is killed, with all that it started, when ctx
// ends or this process dies. The caller must Wait.
func (b *Box) Start(ctx context.Context, c Command) (*Process, error) {
	if err := b.Usable(c.Access); err != nil {
		return nil, err
	}
	shell, err := b.shell(c.Script)
	if err != nil {
		return nil, err
	}
	if c.Access == Trusted && !b.Confined {
		return start(ctx, shell, b.Project, c.Env, c.Output)
	}
	found, err := b.survey(ctx)
	if err != nil {
		return nil, err
	}
	l, err := b.layout(ctx, c, found)
	if err != nil {
		return nil, err
	}
	var wrapper []string
	if runtime.GOOS == "darwin" {
		wrapper = []string{seatbeltProgram, "-p", l.seatbelt(b.loopback.hostPorts(ctx, c.Background))}
	} else if wrapper, err = b.bubblewrap(l, c.Background); err != nil {
		return nil, err
	}
	p, err := start(ctx, append(wrapper, shell...), b.Project, l.env, c.Output)
	if err != nil {
		return nil, err
	}
	p.layout = l
	if c.Access == Writable {
		p.sweep = func() []string { return b.sweep(context.WithoutCancel(ctx), found, l.absent) }
	}
	return p, nil
}

func (b *Box) shell(script string) ([]string, error) {
	for _, name := range []string{"bash", "sh"} {
		if path, err := Program(name, b.Project); err == nil {
			return []string{path, "-c", script}, nil
		}
	}
	if runtime.GOOS == "windows" {
		return nil, errors.New("there is no bash on PATH; install Git for Windows")
	}
	return []string{"/bin/sh", "-c", script}, nil
}
