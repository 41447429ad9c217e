package picture

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"math"
	"os/exec"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

const (
	tmuxTimeout   = 2 * time.Second // a stuck tmux leaves us with half blocks
	sixelFeature  = 4               // in the reply to a request for device attributes
	cellSizeQuery = 16              // the window operation that reports a cell's pixels
	maxCellSide   = 128             // pixels; a larger report is nonsense, and would size our buffers
)

// A Terminal is what is known about the terminal's graphics. It is a value, so
// that a command can draw for it off the UI loop.
type Terminal struct {
	profile     colorprofile.Profile
	name        string // as it calls itself; under tmux, the terminal outside
	tmux        bool
	passthrough bool // tmux lets graphics through
	sixel       bool
	cell        image.Point // in pixels, or zero while unknown
}

// outerMsg is what tmux knows of the terminal that it runs in.
type outerMsg struct {
	name        string
	passthrough bool
}

// learn takes in a reply to one of the questions that Init asks.
func (t *Terminal) learn(msg tea.Msg, environ []string) tea.Cmd {
	switch msg := msg.(type) {
	case tea.ColorProfileMsg:
		t.profile = msg.Profile
	case tea.TerminalVersionMsg:
		if !strings.HasPrefix(msg.Name, "tmux") {
			t.name = msg.Name
			break
		}
		t.tmux = true
		if uv.Environ(environ).Getenv("TMUX") != "" { // else it is at the other end of an SSH connection
			return func() tea.Msg { return askTmux(environ) }
		}
	case outerMsg:
		t.name, t.passthrough = msg.name, msg.passthrough
	case uv.PrimaryDeviceAttributesEvent:
		t.sixel = len(msg) > 1 && slices.Contains(msg[1:], sixelFeature)
		t.setCell(cmp.Or(t.cell, windowCell())) // xterm does not answer our query, which came before this one
	case uv.CellSizeEvent:
		t.setCell(image.Pt(msg.Width, msg.Height))
	}
	return nil
}

func (t *Terminal) setCell(size image.Point) {
	if min(size.X, size.Y) > 0 && max(size.X, size.Y) <= maxCellSide {
		t.cell = size
	}
}

func askTmux(environ []string) outerMsg {
	ctx, cancel := context.WithTimeout(context.Background(), tmuxTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, "tmux", "display-message", "-p", "#{allow-passthrough} #{client_termtype}")
	cmd.Env = environ
	out, _ := cmd.Output() // no answer means no passthrough
	option, name, _ := strings.Cut(strings.TrimRight(string(out), "\n"), " ")
	return outerMsg{name: name, passthrough: option == "1" || option == "on" || option == "all"}
}

func questions() string {
	return ansi.RequestNameVersion + ansi.WindowOp(cellSizeQuery) + ansi.RequestPrimaryDeviceAttributes
}

// Colour reports whether pictures can be drawn at all.
func (t Terminal) Colour() bool { return t.profile >= colorprofile.ANSI }

// knowsPlaceholders goes by name, since some terminals answer kitty's own
// query and then print the placeholders as text.
func (t Terminal) knowsPlaceholders() bool {
	var major, minor int
	if n, _ := fmt.Sscanf(t.name, "kitty(%d.%d", &major, &minor); n == 2 {
		return major > 0 || minor >= 28
	}
	return strings.HasPrefix(t.name, "ghostty")
}

// placeholders needs 256 colours, because the colour of a cell names its image.
func (t Terminal) placeholders() bool {
	return t.knowsPlaceholders() && t.profile >= colorprofile.ANSI256 && (!t.tmux || t.passthrough)
}

func (t Terminal) iTerm2() bool {
	return strings.HasPrefix(t.name, "iTerm2") || strings.HasPrefix(t.name, "WezTerm")
}

// Overlays reports whether Overlay is the way to show real pixels here. A
// sixel image is sized in pixels, so it needs the size of a cell.
func (t Terminal) Overlays() bool {
	return t.Colour() && !t.tmux && !t.placeholders() && (t.iTerm2() || t.sixel && t.cell != image.Point{})
}

// Sharp reports whether real pixels can be shown, one way or the other.
func (t Terminal) Sharp() bool { return t.placeholders() || t.Overlays() }

// Cell is the size of one cell in pixels, or a usual size if the terminal has not said.
func (t Terminal) Cell() image.Point { return cmp.Or(t.cell, image.Pt(10, 20)) }

// Fit gives the cells, at most cols by rows, that show a picture of this size
// in its true shape. A small picture is not enlarged.
func (t Terminal) Fit(width, height, cols, rows int) (fitCols, fitRows int) {
	if width <= 0 || height <= 0 {
		return cols, rows
	}
	w, h := float64(width)/float64(t.Cell().X), float64(height)/float64(t.Cell().Y)
	scale := min(1, float64(cols)/w, float64(rows)/h)
	return max(1, int(math.Round(w*scale))), max(1, int(math.Round(h*scale)))
}

// Describe says how pictures are drawn and, where they could be better, how to get that.
func (t Terminal) Describe() string {
	switch {
	case !t.Colour():
		return "names and sizes only, as colour is off"
	case t.placeholders():
		return "real pixels, through the kitty graphics protocol"
	case t.tmux && t.knowsPlaceholders() && !t.passthrough:
		return "half blocks; for real pixels, run: tmux set -g allow-passthrough on"
	case t.Overlays() && t.iTerm2():
		return "half blocks, and real pixels in the viewer (iTerm2 images)"
	case t.Overlays():
		return "half blocks, and real pixels in the viewer (sixel)"
	}
	return "half blocks; kitty 0.28 or later and Ghostty show real pixels"
}
