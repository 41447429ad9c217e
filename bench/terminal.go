//go:build linux

package main

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"charm.land/cvt"
	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

const (
	columns, lines = 120, 40
	patience       = 60 * time.Second
	// stillness is how long a screen must rest to count as finished.
	stillness = 150 * time.Millisecond
	// glance is how often a wait looks at the frames. It adds nothing to a time, which is the frame's own.
	glance = 5 * time.Millisecond
)

// A frame is the screen after one read from the program, and the time of that read.
type frame struct {
	at   time.Time
	text string
}

// A terminal runs a program and keeps every frame. Unlike termtest's, it reads
// ahead of its emulator, so that the emulator's speed is in no figure.
type terminal struct {
	started time.Time
	pid     int
	pty     *os.File

	mu       sync.Mutex
	emulator *cvt.Emulator
	frames   []frame
}

func openTerminal(cmd *exec.Cmd) *terminal {
	master, tty, err := pty.Open()
	check(err)
	defer tty.Close()
	t := &terminal{pty: master, emulator: cvt.NewEmulator(columns, lines)}
	t.resize(columns)
	mode := t.mode()
	mode.Lflag &^= unix.ECHO // or the kernel would show a key before the program does
	check(unix.IoctlSetTermios(int(tty.Fd()), unix.TCSETS, mode))

	cmd.Stdin, cmd.Stdout, cmd.Stderr = tty, tty, tty
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	const backlog = 100_000
	reads := make(chan frame, backlog)
	go t.read(reads)
	go t.emulate(reads)
	go func() { _, _ = io.Copy(master, t.emulator) }() // its answers to queries
	t.started = time.Now()
	check(cmd.Start())
	t.pid = cmd.Process.Pid
	return t
}

func (t *terminal) read(reads chan<- frame) {
	defer close(reads)
	space := make([]byte, 64<<10)
	for n, err := t.pty.Read(space); err == nil; n, err = t.pty.Read(space) {
		reads <- frame{time.Now(), string(space[:n])}
	}
}

func (t *terminal) emulate(reads <-chan frame) {
	for read := range reads {
		t.mu.Lock()
		_, _ = t.emulator.WriteString(read.text)
		t.frames = append(t.frames, frame{read.at, t.emulator.String()})
		t.mu.Unlock()
	}
}

// close ends the program, but not a daemon that it uses.
func (t *terminal) close() {
	_ = unix.Kill(-t.pid, unix.SIGKILL) // it may have quit
	_, _ = unix.Wait4(t.pid, nil, 0, nil)
	t.pty.Close()
}

func (t *terminal) mode() *unix.Termios {
	return must(unix.IoctlGetTermios(int(t.pty.Fd()), unix.TCGETS))
}

// press sends keys, and returns when.
func (t *terminal) press(keys string) time.Time {
	now := time.Now()
	must(t.pty.WriteString(keys))
	return now
}

func (t *terminal) paste(text string) time.Time {
	return t.press(ansi.BracketedPasteStart + text + ansi.BracketedPasteEnd)
}

func (t *terminal) resize(width int) time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.emulator.Resize(width, lines)
	now := time.Now()
	check(pty.Setsize(t.pty, &pty.Winsize{Cols: uint16(width), Rows: lines}))
	return now
}

func (t *terminal) framesSince(since time.Time) []frame {
	t.mu.Lock()
	defer t.mu.Unlock()
	first, _ := slices.BinarySearchFunc(t.frames, since, func(f frame, at time.Time) int { return f.at.Compare(at) })
	return t.frames[first:]
}

// find is how long after since the first frame that ok accepts came, if one has.
func (t *terminal) find(since time.Time, ok func(screen string) bool) (time.Duration, bool) {
	for _, f := range t.framesSince(since) {
		if ok(f.text) {
			return f.at.Sub(since), true
		}
	}
	return 0, false
}

// until waits for find to succeed.
func (t *terminal) until(since time.Time, what string, ok func(screen string) bool) time.Duration {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(glance) {
		if took, found := t.find(since, ok); found {
			return took
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	panic(fmt.Sprintf("the screen never showed %s:\n%s", what, t.emulator.String()))
}

func showing(text string) func(string) bool {
	return func(screen string) bool { return strings.Contains(screen, text) }
}

func (t *terminal) shows(since time.Time, text string) time.Duration {
	return t.until(since, text, showing(text))
}

// settles is how long after since the screen last changed, before it came to rest.
func (t *terminal) settles(since time.Time) time.Duration {
	t.until(since, "a change", showing(""))
	for {
		frames := t.framesSince(since)
		last := frames[len(frames)-1].at
		if time.Since(last) > stillness {
			return last.Sub(since)
		}
		time.Sleep(glance)
	}
}
