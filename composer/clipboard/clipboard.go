// Package clipboard reads copied files, an image or text from the desktop's
// clipboard, or from the terminal's when the desktop is on another machine.
package clipboard

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/atotto/clipboard"

	"github.com/staple/staple/composer/drop"
	"github.com/staple/staple/wire"
)

const (
	programTimeout    = 3 * time.Second  // the program that owns the clipboard may be frozen
	powerShellTimeout = 10 * time.Second // it starts slowly
	maxBytes          = wire.MaxUploadBytes
)

var (
	// ErrEmpty means that the clipboard was read and holds nothing to paste.
	ErrEmpty = errors.New("the clipboard has no file, image or text")

	errTooLarge = fmt.Errorf("the clipboard holds over %d MB", maxBytes/1_000_000)
)

// Content is the best of what a clipboard offers: Files, or else an Image, or
// else Text. A file manager offers an icon and a name beside each file.
type Content struct {
	Files []string
	Image []byte
	Text  string
}

// A Desktop is the clipboard as an environment describes it.
type Desktop struct {
	environ []string
	system  string
}

// New is the clipboard of this environment. It does no I/O.
func New(environ []string) Desktop { return Desktop{environ: environ, system: runtime.GOOS} }

// Getenv is the value of a variable of the environment.
func (d Desktop) Getenv(name string) string {
	for _, entry := range slices.Backward(d.environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}

// WSL reports whether this is Linux inside Windows.
func (d Desktop) WSL() bool { return d.Getenv("WSL_DISTRO_NAME") != "" }

// Remote reports whether only the terminal can reach the user's clipboard.
func (d Desktop) Remote() bool { return len(d.sources()) == 0 }

// A source is one way to read the clipboard.
type source struct {
	label   string
	program string
	install string // the package that has the program
	timeout time.Duration
	read    func(ctx context.Context, d Desktop) (Content, error)
}

func (d Desktop) sources() []source {
	wayland := source{"Wayland", "wl-paste", "wl-clipboard", programTimeout, readWayland}
	x11 := source{"X11", "xclip", "xclip", programTimeout, readX11}
	windows := source{"Windows", "powershell.exe", "Windows PowerShell", powerShellTimeout, readWindows}
	display := d.Getenv("DISPLAY")
	switch {
	case d.Getenv("SSH_CONNECTION") != "" || d.Getenv("SSH_TTY") != "":
		if strings.HasPrefix(display, "localhost:") { // ssh -X
			return []source{x11}
		}
		return nil
	case d.system == "darwin":
		return []source{{"macOS", "osascript", "osascript", programTimeout, readMac}}
	case d.system == "windows":
		return []source{windows}
	}
	var sources []source
	if d.Getenv("WAYLAND_DISPLAY") != "" {
		sources = append(sources, wayland)
	}
	if d.WSL() {
		return append(sources, windows)
	}
	if display != "" {
		sources = append(sources, x11)
	}
	return sources
}

// Read returns what is on a local clipboard. It takes up to a few seconds when
// a program hangs. For a Remote one, use a Transfer.
func (d Desktop) Read(ctx context.Context) (Content, error) {
	var failure error
	for _, s := range d.sources() {
		limited, cancel := context.WithTimeout(ctx, s.timeout)
		content, err := s.read(limited, d)
		expired := limited.Err() != nil
		cancel()
		switch {
		case err == nil:
			return content, nil
		case errors.Is(err, ErrEmpty) && !d.WSL(): // WSL's Wayland misses files copied in Windows
			return content, err
		case errors.Is(err, exec.ErrNotFound):
			err = fmt.Errorf("install %s to paste from the clipboard", s.install)
		case expired:
			err = fmt.Errorf("the clipboard did not answer %s within %s; copy again", s.program, s.timeout)
		}
		if failure == nil || d.WSL() { // there PowerShell has the last word
			failure = err
		}
	}
	return Content{}, cmp.Or(failure, ErrEmpty)
}

// Write puts text on a local clipboard. When it fails, the terminal's OSC 52
// is the way.
func (d Desktop) Write(ctx context.Context, text string) error {
	if d.Remote() || d.WSL() { // WSL's clip.exe garbles UTF-8
		return errors.ErrUnsupported
	}
	_, err := within(ctx, func() (string, error) { return "", clipboard.WriteAll(text) })
	return err
}

func readText(ctx context.Context) (Content, error) {
	text, err := within(ctx, clipboard.ReadAll)
	if err == nil && text == "" {
		err = ErrEmpty
	}
	return Content{Text: text}, err
}

// within gives up on a call that takes no context.
func within(ctx context.Context, call func() (string, error)) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, programTimeout)
	defer cancel()
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

// run returns a program's output. Its error holds what the program complained of.
func (d Desktop) run(ctx context.Context, program string, args ...string) ([]byte, error) {
	var out, complaint capped
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Stdout, cmd.Stderr = d.environ, &out, &complaint
	cmd.WaitDelay = time.Second // wl-paste's child keeps the pipe open
	switch err := cmd.Run(); {
	case out.full:
		return nil, errTooLarge
	case err != nil && len(complaint.data) > 0:
		line, _, _ := bytes.Cut(complaint.data, []byte("\n"))
		return nil, fmt.Errorf("%s: %s", program, line)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", program, err)
	}
	return out.data, nil
}

type capped struct {
	data []byte
	full bool
}

func (c *capped) Write(p []byte) (int, error) {
	if c.full = len(c.data)+len(p) > maxBytes; c.full {
		return 0, errTooLarge
	}
	c.data = append(c.data, p...)
	return len(p), nil
}

// fileURLs is the paths in a list of URLs.
func fileURLs(list []byte) []string {
	var paths []string
	for line := range strings.Lines(string(list)) {
		if path, ok := drop.FromURL(strings.TrimRight(line, "\r\n\x00")); ok {
			paths = append(paths, path)
		}
	}
	return paths
}

// Describe says in a line how pasting works in this environment, and how to
// mend it where it does not. It does not read the clipboard.
func Describe(environ []string) (line string, ok bool) {
	sources := New(environ).sources()
	for _, s := range sources {
		if _, err := exec.LookPath(s.program); err == nil {
			return fmt.Sprintf("%s, through %s: files, images and text", s.label, s.program), true
		}
	}
	if len(sources) > 0 {
		return fmt.Sprintf("%s: install %s to paste files and images", sources[0].label, sources[0].install), false
	}
	return "no desktop here: images paste only in a terminal with OSC 5522, such as kitty; otherwise " + serverHint, false
}
