package picture

import (
	"bytes"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"regexp"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/ansi/kitty"
	"github.com/mattn/go-sixel"
	"pgregory.net/rapid"

	"github.com/staple/staple/internal/sample"
)

func cache(answers ...tea.Msg) *Cache {
	c := New([]string{"TERM=xterm-256color"})
	for _, answer := range answers {
		c.Update(answer)
	}
	return c
}

func named(name string) tea.Msg { return tea.TerminalVersionMsg{Name: name} }

func bytesOf(data []byte) func(context.Context) ([]byte, error) {
	return func(context.Context) ([]byte, error) { return data, nil }
}

// raw is what a command sends to the terminal.
func raw(cmd tea.Cmd) string {
	if cmd == nil {
		return ""
	}
	return fmt.Sprint(cmd().(tea.RawMsg).Msg)
}

func TestRealPixelsOnlyWhereTheyWork(t *testing.T) {
	sixels, cell := uv.PrimaryDeviceAttributesEvent{62, 4}, uv.CellSizeEvent{Width: 8, Height: 16}
	for _, c := range []struct {
		answers []tea.Msg
		want    string
	}{
		{nil, "half blocks;"},
		{[]tea.Msg{named("kitty(0.35.2)")}, "real pixels, through"},
		{[]tea.Msg{named("ghostty 1.2.0")}, "real pixels, through"},
		{[]tea.Msg{named("kitty(0.26.5)")}, "half blocks;"},
		{[]tea.Msg{named("Konsole 24.08"), uv.KittyGraphicsEvent{Payload: []byte("OK")}}, "half blocks;"},
		{[]tea.Msg{named("kitty(0.35.2)"), tea.ColorProfileMsg{Profile: colorprofile.ANSI}}, "half blocks;"},
		{[]tea.Msg{named("kitty(0.35.2)"), tea.ColorProfileMsg{Profile: colorprofile.ASCII}}, "names and sizes"},
		{[]tea.Msg{named("tmux 3.4"), outerMsg{"kitty(0.35.2)", true}}, "real pixels, through"},
		{[]tea.Msg{named("tmux 3.4"), outerMsg{"kitty(0.35.2)", false}}, "allow-passthrough on"},
		{[]tea.Msg{named("tmux 3.4"), sixels, cell}, "half blocks;"},
		{[]tea.Msg{named("XTerm(379)"), sixels, cell}, "(sixel)"},
		{[]tea.Msg{named("XTerm(379)"), sixels}, "half blocks;"},
		{[]tea.Msg{named("iTerm2 3.5.0")}, "(iTerm2 images)"},
	} {
		if got := cache(c.answers...).Describe(); !strings.Contains(got, c.want) {
			t.Errorf("%v: %s", c.answers, got)
		}
	}
	if New([]string{"TERM=xterm-kitty", "NO_COLOR=1"}).Load("a", 4, 4, nil) != nil {
		t.Error("a picture is loaded under NO_COLOR")
	}
}

func TestPicturesFillExactlyTheirCells(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := cache(named(rapid.SampledFrom([]string{"kitty(0.35.2)", "XTerm"}).Draw(t, "terminal")))
		side := rapid.IntRange(1, 90)
		img, cols, rows := sample.Gradient(side.Draw(t, "w"), side.Draw(t, "h")), rapid.IntRange(1, 20).Draw(t, "cols"), rapid.IntRange(1, 6).Draw(t, "rows")
		c.Update(c.Draw("a", cols, rows, func(context.Context) (image.Image, error) { return img, nil })())
		lines, _ := c.Lines("a", cols, rows)
		if len(lines) != rows {
			t.Fatalf("%d lines", len(lines))
		}
		for _, line := range lines {
			if ansi.StringWidth(line) != cols || ansi.StringWidthWc(line) != cols || strings.Contains(line, "\x1b_") {
				t.Fatalf("%q is not %d plain cells", line, cols)
			}
		}
	})
}

func TestHalfBlocksAreTwoPixelsOnWhite(t *testing.T) {
	img := image.NewNRGBA(image.Rect(0, 0, 1, 2))
	img.Set(0, 0, color.NRGBA{R: 255, A: 255})
	if got := HalfBlocks(img, 1, 1)[0]; got != "\x1b[38;2;255;0;0;48;2;255;255;255m▀\x1b[m" {
		t.Errorf("got %q", got)
	}
}

func TestKittyImageIsSentOnceAndFreed(t *testing.T) {
	c := cache(named("tmux 3.4"), outerMsg{"kitty(0.35.2)", true})
	load := c.Load("a", 10, 5, bytesOf(sample.Noise(1, 200, 100)))
	if c.Load("a", 10, 5, nil) != nil {
		t.Error("it is loaded twice")
	}
	sent := raw(c.Update(load()))
	chunks := regexp.MustCompile("\x1bPtmux;\x1b\x1b_G([^;\x1b]*);?([^\x1b]*)\x1b\x1b\\\\\x1b\\\\").FindAllStringSubmatch(sent, -1)
	var payload, all string
	for _, chunk := range chunks {
		if len(chunk[2]) > 4096 || !strings.Contains(chunk[1], "q=2") {
			t.Errorf("a chunk has %d bytes and the keys %s", len(chunk[2]), chunk[1])
		}
		payload, all = payload+chunk[2], all+chunk[0]
	}
	if all != sent || len(chunks) < 2 || !strings.Contains(chunks[len(chunks)-1][1], "m=0") {
		t.Fatalf("not whole chunks wrapped for tmux: %.200q", sent)
	}
	id := fmt.Sprint("i=", c.lastID)
	for _, key := range []string{"a=T", "U=1", "f=100", "c=10", "r=5", "m=1", id} {
		if !strings.Contains(","+chunks[0][1]+",", ","+key+",") {
			t.Errorf("%s lacks %s", chunks[0][1], key)
		}
	}
	if config, err := png.DecodeConfig(base64.NewDecoder(base64.StdEncoding, strings.NewReader(payload))); err != nil || config.Width != 100 {
		t.Errorf("sent %+v, %v", config, err)
	}
	lines, _ := c.Lines("a", 10, 5)
	cell := string([]rune{kitty.Placeholder, kitty.Diacritic(1), kitty.Diacritic(0), kitty.Diacritic(int(c.lastID >> 24))})
	if !strings.HasPrefix(lines[1], fmt.Sprintf("\x1b[38;5;%dm%s", c.lastID&0xff, cell)) {
		t.Errorf("the placeholders do not name the image: %q", lines[1])
	}
	if freed := raw(c.Close()); !strings.Contains(freed, "a=d,d=I,q=2,"+id) {
		t.Errorf("Close sent %q", freed)
	}
}

func TestCacheIsBoundedAndNeverSharesAnID(t *testing.T) {
	c, data, live := cache(named("kitty(0.35.2)")), sample.PNG(2, 2), 0
	for i := range 3 * capacity {
		sent := raw(c.Update(c.Load(fmt.Sprint(i), 1, 1, bytesOf(data))()))
		live += strings.Count(sent, "a=T") - strings.Count(sent, "a=d")
		first, _ := c.Lines("0", 1, 1) // stays in use while the ids go round
		if last, _ := c.Lines(fmt.Sprint(i), 1, 1); i > 0 && first[0] == last[0] {
			t.Fatalf("pictures 0 and %d share an id", i)
		}
	}
	if live != capacity {
		t.Errorf("the terminal holds %d images", live)
	}
}

func TestForgottenPictureDoesNotComeBack(t *testing.T) {
	c := cache(named("kitty(0.35.2)"))
	drawn := c.Load("secret", 4, 2, bytesOf(sample.PNG(8, 8)))()
	c.Forget("secret")
	if sent := raw(c.Update(drawn)); sent != "" {
		t.Errorf("sent %.40q", sent)
	}
	if _, ok := c.Lines("secret", 4, 2); ok {
		t.Error("it is held")
	}
}

func TestFailureIsKeptAndNotRetried(t *testing.T) {
	c, gone := cache(), errors.New("gone")
	c.Update(c.Load("a", 4, 2, func(context.Context) ([]byte, error) { return nil, gone })())
	if !errors.Is(c.Err("a", 4, 2), gone) || c.Load("a", 4, 2, nil) != nil {
		t.Errorf("Err is %v", c.Err("a", 4, 2))
	}
}

func TestOverlays(t *testing.T) {
	cells, area, cell := image.Rect(2, 1, 12, 4), image.Rect(0, 1, 20, 5), uv.CellSizeEvent{Width: 8, Height: 16}
	out, err := cache(uv.PrimaryDeviceAttributesEvent{62, 4}, cell).Terminal().Overlay(sample.Gradient(160, 96), cells, area)
	_, data, _ := strings.Cut(out, ansi.CursorPosition(3, 2))
	var img image.Image
	if err = errors.Join(err, sixel.NewDecoder(bytes.NewBufferString(data)).Decode(&img)); err != nil || img.Bounds().Dx() != 80 || img.Bounds().Dy() != 48 {
		t.Errorf("the sixel image: %v", err)
	}
	out, err = cache(named("iTerm2 3.5")).Terminal().Overlay(sample.Gradient(160, 96), cells, area)
	if err != nil || !strings.Contains(out, "\x1b]1337;File=") || !strings.Contains(out, "width=10;height=3") || !strings.Contains(out, "inline=1:iVBOR") {
		t.Errorf("the iTerm2 image: %v, %.200q", err, out)
	}
}
