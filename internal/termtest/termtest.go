// Package termtest drives a real program in a pseudo-terminal and reads its
// screen through an emulator. Tests wait for the screen, never for a duration.
package termtest

import (
	"bytes"
	"fmt"
	"image/color"
	"io"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"charm.land/cvt"
	"github.com/charmbracelet/x/ansi"
	"github.com/creack/pty"
)

// patience is long because it only matters to a test that is about to fail,
// and a busy machine must not make one fail.
const patience = 60 * time.Second

// Options describe the terminal. The zero value is 100 by 30, and dark.
type Options struct {
	Width, Height int
	Light         bool
}

// A Term is a program on a terminal. The program is killed when the test ends.
type Term struct {
	t      testing.TB
	cmd    *exec.Cmd
	pty    *os.File
	exited chan struct{}
	closed chan struct{} // all output has been read

	mu      sync.Mutex
	emu     *cvt.Emulator
	raw     bytes.Buffer
	changed chan struct{} // closed and replaced at each output
}

// Start runs cmd on a new terminal.
func Start(t testing.TB, cmd *exec.Cmd, opts Options) *Term {
	t.Helper()
	if opts.Width == 0 {
		opts.Width, opts.Height = 100, 30
	}
	master, err := pty.StartWithSize(cmd, size(opts.Width, opts.Height))
	if err != nil {
		t.Fatalf("start %s: %v", cmd, err)
	}
	term := &Term{
		t: t, cmd: cmd, pty: master, emu: cvt.NewEmulator(opts.Width, opts.Height),
		exited: make(chan struct{}), closed: make(chan struct{}), changed: make(chan struct{}),
	}
	if opts.Light {
		term.emu.SetDefaultBackgroundColor(color.White)
	}
	go term.answer()
	go term.read()
	go func() {
		_ = cmd.Wait() // Wait reads the status from ProcessState
		close(term.exited)
	}()
	t.Cleanup(func() {
		term.Kill()
		master.Close()
	})
	return term
}

func size(width, height int) *pty.Winsize {
	return &pty.Winsize{Cols: uint16(width), Rows: uint16(height)}
}

// answer passes on the emulator's replies to queries. It blocks until they are
// read, so they are read even once the program has gone.
func (term *Term) answer() {
	_, _ = io.Copy(term.pty, term.emu)
	_, _ = io.Copy(io.Discard, term.emu)
}

func (term *Term) read() {
	defer close(term.closed)
	for buf := make([]byte, 64<<10); ; {
		n, err := term.pty.Read(buf)
		if err != nil {
			return
		}
		term.mu.Lock()
		term.raw.Write(buf[:n])
		_, _ = term.emu.Write(buf[:n])
		close(term.changed)
		term.changed = make(chan struct{})
		term.mu.Unlock()
	}
}

// Type sends text as keystrokes, or any bytes that a terminal might send.
func (term *Term) Type(text string) {
	term.t.Helper()
	if _, err := term.pty.WriteString(text); err != nil {
		term.t.Fatalf("type %q: %v\n%s", text, err, term.Screen())
	}
}

// Paste sends text as one bracketed paste, which is also how files are dropped.
func (term *Term) Paste(text string) {
	term.t.Helper()
	term.Type(ansi.BracketedPasteStart + text + ansi.BracketedPasteEnd)
}

// Resize changes the size of the terminal.
func (term *Term) Resize(width, height int) {
	term.t.Helper()
	term.mu.Lock()
	defer term.mu.Unlock()
	term.emu.Resize(width, height)
	if err := pty.Setsize(term.pty, size(width, height)); err != nil {
		term.t.Fatalf("resize: %v", err)
	}
}

// Screen is the text on the screen now.
func (term *Term) Screen() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.emu.String()
}

// Raw is every byte that the program has written.
func (term *Term) Raw() string {
	term.mu.Lock()
	defer term.mu.Unlock()
	return term.raw.String()
}

// WaitFor waits until the screen shows all of texts at once, and returns it.
func (term *Term) WaitFor(texts ...string) string {
	term.t.Helper()
	return term.WaitUntil(fmt.Sprintf("%q", texts), func(screen string) bool {
		for _, text := range texts {
			if !strings.Contains(screen, text) {
				return false
			}
		}
		return true
	})
}

// WaitGone waits until the screen does not show text, and returns it.
func (term *Term) WaitGone(text string) string {
	term.t.Helper()
	return term.WaitUntil(fmt.Sprintf("%q to go", text), func(screen string) bool { return !strings.Contains(screen, text) })
}

// WaitRaw waits until the program has written these bytes.
func (term *Term) WaitRaw(sequence string) {
	term.t.Helper()
	term.WaitUntil(fmt.Sprintf("the output %q", sequence), func(string) bool { return strings.Contains(term.Raw(), sequence) })
}

// WaitUntil asks ok about the screen after each output, and returns the first
// screen that it accepts.
func (term *Term) WaitUntil(what string, ok func(screen string) bool) string {
	term.t.Helper()
	deadline := time.After(patience)
	for ended := false; ; {
		term.mu.Lock()
		screen, changed := term.emu.String(), term.changed
		term.mu.Unlock()
		if ok(screen) {
			return screen
		}
		if ended {
			term.t.Fatalf("the program ended while the test waited for %s:\n%s", what, screen)
		}
		select {
		case <-changed:
		case <-term.closed:
			ended = true
		case <-deadline:
			term.t.Fatalf("gave up waiting for %s:\n%s", what, screen)
		}
	}
}

// Wait waits for the program to end and returns its exit status.
func (term *Term) Wait() int {
	term.t.Helper()
	deadline := time.After(patience)
	for _, done := range []chan struct{}{term.exited, term.closed} {
		select {
		case <-done:
		case <-deadline:
			term.t.Fatalf("the program did not end:\n%s", term.Screen())
		}
	}
	return term.cmd.ProcessState.ExitCode()
}

// Signal sends the program a signal.
func (term *Term) Signal(signal os.Signal) {
	term.t.Helper()
	if err := term.cmd.Process.Signal(signal); err != nil {
		term.t.Fatalf("send %v: %v", signal, err)
	}
}

// Kill ends the program as kill -9 does, and waits until it has gone.
func (term *Term) Kill() {
	_ = term.cmd.Process.Kill() // it may have ended already
	<-term.exited
}
