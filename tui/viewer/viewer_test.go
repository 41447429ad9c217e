package viewer

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"github.com/staple/staple/internal/picture"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/internal/theme"
	"github.com/staple/staple/wire"
)

// A screen is a viewer with the loop that a program would give it.
type screen struct {
	*Model
	t    *testing.T
	seen []tea.Msg
}

func file(name, mediaType string, data []byte) wire.Part {
	return wire.Part{Type: wire.FilePart, Filename: name, MediaType: mediaType, URL: wire.DataURL(mediaType, data)}
}

func open(t *testing.T, files ...wire.Part) *screen {
	fetch := func(_ context.Context, file wire.Part) ([]byte, error) { return wire.ReadDataURL(file.URL) }
	s := &screen{Model: New(theme.New(true), picture.New([]string{"TERM=xterm-256color"}), fetch, files, 0), t: t}
	s.SetSize(80, 12)
	s.send(nil)
	return s
}

func (s *screen) send(msg tea.Msg) {
	cmds, isBatch := msg.(tea.BatchMsg)
	if !isBatch {
		s.seen = append(s.seen, msg)
		cmds = []tea.Cmd{s.pictures.Update(msg), s.Update(msg), s.Cmd()}
	}
	for _, cmd := range cmds {
		if cmd != nil {
			s.send(cmd())
		}
	}
}

func (s *screen) press(keys string) {
	for _, key := range keys {
		s.send(tea.KeyPressMsg{Code: key, Text: string(key)})
	}
}

func (s *screen) saw(want tea.Msg) bool {
	return slices.ContainsFunc(s.seen, func(msg tea.Msg) bool { return reflect.DeepEqual(msg, want) })
}

func (s *screen) shows(texts ...string) {
	s.t.Helper()
	for _, text := range texts {
		if view := ansi.Strip(s.View()); !strings.Contains(view, text) {
			s.t.Fatalf("%q is missing:\n%s", text, view)
		}
	}
}

func TestImageZoomsAndPans(t *testing.T) {
	s := open(t, file("a.png", wire.PNG, sample.PNG(800, 400)))
	s.shows("a.png", "50%", strings.Repeat("▀", 40))
	whole := s.View()
	s.press("++")
	s.shows("112%", strings.Repeat("▀", 80))
	middle := s.View()
	if s.press("j"); s.View() == middle {
		t.Error("it did not pan")
	}
	if s.press("0"); s.View() != whole {
		t.Error("0 did not show it whole again")
	}
}

func TestSixelIsPaintedOverBlankCellsAndCleared(t *testing.T) {
	s := open(t, file("a.png", wire.PNG, sample.PNG(80, 40)))
	s.send(uv.CellSizeEvent{Width: 8, Height: 16})
	s.send(uv.PrimaryDeviceAttributesEvent{62, 4})
	painted := slices.ContainsFunc(s.seen, func(msg tea.Msg) bool { return strings.Contains(fmt.Sprint(msg), "\x1bP") })
	if !painted || strings.Contains(s.View(), "▀") {
		t.Fatalf("painted: %v\n%s", painted, s.View())
	}
	if s.press("q"); !s.saw(tea.ClearScreen()) || !s.saw(CloseMsg{}) {
		t.Error("it did not clear the screen and close")
	}
}

func TestLongLog(t *testing.T) {
	var log bytes.Buffer
	for i := range 100_000 {
		fmt.Fprintf(&log, "entry %d \x1b[2J\r\n", i+1)
	}
	log.WriteString(strings.Repeat("x", 10_000) + "\nlast")
	s := open(t, file("a.log", wire.Text, log.Bytes()))
	s.shows("100002 lines", "      1  entry 1 \n")
	s.press(strings.Repeat(" ", 30))
	s.shows("    271  entry 271 \n")
	s.press("Gjjj")
	s.shows("xxx\n 100002  last\n esc")
}

func TestSourceIsHighlightedByItsName(t *testing.T) {
	if s := open(t, file("main.go", wire.Text, []byte("package main"))); !strings.Contains(s.View(), s.palette.Code.Paint("package")) {
		t.Errorf("%q", s.View())
	}
}

func TestPDFByPage(t *testing.T) {
	s := open(t, file("a.pdf", wire.PDF, sample.PDF("First page", "Second page")))
	s.shows("page 1/2", "First page")
	s.press("]]")
	s.shows("page 2/2", "Second page")
	s.press("t")
	s.shows("▀")
}

func TestFilesThatCannotBeShownSayWhy(t *testing.T) {
	s := open(t,
		wire.Part{Filename: "a"}, wire.Part{Filename: "b", URL: "/gone"},
		file("c.png", wire.PNG, sample.PNG(80, 80)[:60]), file("d.xlsx", "application/zip", sample.Workbook("Sales")),
		file("e.txt", wire.Text, []byte("caf\xe9 au lait")),
	)
	for _, want := range []string{"Only the name", "could not be read", "image cannot be shown", "Sales", "au lait", "file 1/5"} {
		s.shows(want)
		s.press("n")
	}
}

func TestSaveOverwritesNothing(t *testing.T) {
	s := open(t, file("../a.txt", wire.Text, []byte("new")))
	s.Folder = t.TempDir()
	if err := os.WriteFile(filepath.Join(s.Folder, "a.txt"), []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	s.press("s")
	s.shows("Saved as")
	for name, want := range map[string]string{"a.txt": "old", "a-2.txt": "new"} {
		if got, _ := os.ReadFile(filepath.Join(s.Folder, name)); string(got) != want {
			t.Errorf("%s holds %q", name, got)
		}
	}
}

func TestOpenWithNeverHandsOverAProgram(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("replaces xdg-open")
	}
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	t.Setenv("TMPDIR", dir)
	if err := os.WriteFile(filepath.Join(dir, "xdg-open"), []byte("#!/bin/sh\necho \"${1##*/}\" >> \"$TMPDIR/opened\"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	s := open(t, file("run.desktop", wire.Text, []byte("[Desktop Entry]")), file("a.exe", "application/octet-stream", []byte("MZ\x00\x01")))
	s.Scratch = dir
	s.press("ono")
	s.shows("might run it")
	if got, _ := os.ReadFile(filepath.Join(dir, "opened")); string(got) != "attachment.txt\n" {
		t.Errorf("opened %q", got)
	}
}

func TestAttachAndDrop(t *testing.T) {
	text := file("a.txt", wire.Text, []byte("hi"))
	s := open(t, text)
	if s.press("a"); !s.saw(AttachMsg{text, []byte("hi")}) || !s.Closed() {
		t.Error("it was not attached")
	}
	stored := wire.Part{URL: wire.FileURL(strings.Repeat("a", 64))}
	s = open(t, stored)
	s.CanDrop = true
	if s.press("dn"); s.Closed() {
		t.Error("it was dropped without a yes")
	}
	if s.press("dy"); !s.saw(DropMsg{stored}) {
		t.Error("it was not dropped")
	}
}

func TestViewAlwaysFitsTheScreen(t *testing.T) {
	files := []wire.Part{
		file("wide\x1b[2J.png", wire.PNG, sample.PNG(500, 3)), file("dot.png", wire.PNG, sample.PNG(1, 1)),
		file("漢字.txt", wire.Text, []byte(strings.Repeat("漢字\tx", 300)+strings.Repeat("\n", 200))), {},
	}
	rapid.Check(t, func(rt *rapid.T) {
		s := open(t, files...)
		for _, key := range rapid.SliceOfN(rapid.SampledFrom([]rune("+-01hjklgG np")), 0, 12).Draw(rt, "keys") {
			width, height := rapid.IntRange(12, 50).Draw(rt, "w"), rapid.IntRange(3, 12).Draw(rt, "h")
			s.SetSize(width, height)
			s.press(string(key))
			lines := strings.Split(s.View(), "\n")
			for _, line := range lines {
				if len(lines) != height || ansi.StringWidth(line) > width || strings.Contains(line, "\x1b[2J") {
					rt.Fatalf("%d lines, among them %q", len(lines), line)
				}
			}
		}
	})
}
