// Package crop is the full-screen view that crops an image or blacks out parts
// of it, with keys or the mouse.
package crop

import (
	"context"
	"fmt"
	"image"
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"github.com/disintegration/imaging"

	"github.com/staple/staple/internal/picture"
	"github.com/staple/staple/internal/theme"
)

// stride is how many cells a corner moves with Shift.
const stride = 5

// KeyMap is the view's keys.
type KeyMap struct {
	Move, Corner, Crop, Black, Undo, Save, Cancel key.Binding
}

// Keys are the bindings, with their help.
func Keys() KeyMap {
	bind := func(name, does string, keys ...string) key.Binding {
		return key.NewBinding(key.WithKeys(keys...), key.WithHelp(name, does))
	}
	return KeyMap{
		Move:   bind("drag or arrows", "select", "left", "right", "up", "down", "shift+left", "shift+right", "shift+up", "shift+down"),
		Corner: bind("tab", "other corner", "tab", "space"),
		Crop:   bind("c", "crop", "c"),
		Black:  bind("b", "black out", "b"),
		Undo:   bind("u", "undo", "u", "backspace"),
		Save:   bind("enter", "save", "enter"),
		Cancel: bind("esc", "cancel", "esc"),
	}
}

// An Outcome says whether the view stays open.
type Outcome int

// The outcomes.
const (
	Open Outcome = iota
	Saved
	Cancelled
)

// A Model is one image being edited. It has the whole screen, so mouse
// positions are its own.
type Model struct {
	name     string
	original image.Image
	pictures *picture.Cache
	keys     KeyMap
	edits    edits
	note     string

	screen         image.Point
	area           image.Rectangle // the picture's cells on the screen
	anchor, corner image.Point     // of the selection, in cells of the picture; keys move the corner
	drawing        string          // the preview's key in pictures
	revision       int
	shades         []string // the preview, where there is no colour
}

type shadedMsg struct {
	drawing string
	lines   []string
}

// New opens an image. The warning, if any, is shown under it.
func New(name string, original image.Image, warning string, pictures *picture.Cache) *Model {
	return &Model{name: name, original: original, pictures: pictures, keys: Keys(), note: warning}
}

// Blacked reports whether anything was blacked out.
func (m *Model) Blacked() bool { return m.edits.blacked() }

// PNG encodes the edited image. It is slow: call it from a command, after Saved.
func (m *Model) PNG() ([]byte, error) { return m.edits.png(m.original) }

// Close forgets the preview.
func (m *Model) Close() { m.pictures.Forget(m.drawing) }

// Update takes every message while the view is open.
func (m *Model) Update(msg tea.Msg) Outcome {
	switch msg := msg.(type) {
	case tea.KeyPressMsg:
		return m.press(msg)
	case tea.MouseClickMsg:
		if msg.Button == tea.MouseLeft {
			m.anchor = m.clamp(image.Pt(msg.X, msg.Y).Sub(m.area.Min))
			m.corner = m.anchor
		}
	case tea.MouseMotionMsg:
		if msg.Button == tea.MouseLeft {
			m.corner = m.clamp(image.Pt(msg.X, msg.Y).Sub(m.area.Min))
		}
	case shadedMsg:
		if msg.drawing == m.drawing {
			m.shades = msg.lines
		}
	}
	return Open
}

func (m *Model) press(msg tea.KeyPressMsg) Outcome {
	switch {
	case key.Matches(msg, m.keys.Cancel):
		return Cancelled
	case key.Matches(msg, m.keys.Save) && len(m.edits) > 0:
		return Saved
	case key.Matches(msg, m.keys.Corner):
		m.anchor, m.corner = m.corner, m.anchor
	case key.Matches(msg, m.keys.Move):
		step := map[rune]image.Point{tea.KeyLeft: {X: -1}, tea.KeyRight: {X: 1}, tea.KeyUp: {Y: -1}, tea.KeyDown: {Y: 1}}[msg.Code]
		if msg.Mod.Contains(tea.ModShift) {
			step = step.Mul(stride)
		}
		m.corner = m.clamp(m.corner.Add(step))
	case key.Matches(msg, m.keys.Crop, m.keys.Black) && !m.area.Empty():
		m.setEdits(append(slices.Clip(m.edits), edit{area: m.selectedPixels(), black: key.Matches(msg, m.keys.Black)}))
	case key.Matches(msg, m.keys.Undo) && len(m.edits) > 0:
		m.setEdits(m.edits[:len(m.edits)-1])
	}
	return Open
}

func (m *Model) setEdits(all edits) {
	m.edits = all
	m.revision++
	m.place()
}

func (m *Model) clamp(p image.Point) image.Point {
	return image.Pt(max(0, min(p.X, m.area.Dx()-1)), max(0, min(p.Y, m.area.Dy()-1)))
}

func (m *Model) frame() image.Rectangle { return m.edits.frame(m.original.Bounds()) }

func (m *Model) selection() image.Rectangle {
	r := image.Rectangle{Min: m.anchor, Max: m.corner}.Canon()
	r.Max = r.Max.Add(image.Pt(1, 1))
	return r
}

func (m *Model) selectedPixels() image.Rectangle {
	return pixels(m.selection(), m.area.Size(), m.frame())
}

// place gives the picture as much of the screen as its shape allows, enlarging
// a small one so that small parts of it can be chosen.
func (m *Model) place() {
	const enlarge = 1000
	room := image.Pt(m.screen.X, max(1, m.screen.Y-1-len(m.footer(theme.Theme{}))))
	cols, rows := m.pictures.Terminal().Fit(m.frame().Dx()*enlarge, m.frame().Dy()*enlarge, room.X, room.Y)
	size := image.Pt(cols, rows)
	origin := room.Sub(size).Div(2).Add(image.Pt(0, 1))
	if size != m.area.Size() {
		m.anchor, m.corner = size.Div(4), size.Sub(size.Div(4)).Sub(image.Pt(1, 1))
	}
	m.area = image.Rectangle{Min: origin, Max: origin.Add(size)}
}

// Load draws the preview for a screen of this size in the background, unless
// that is done. Call it after every Update.
func (m *Model) Load(width, height int) tea.Cmd {
	m.screen = image.Pt(width, height)
	m.place()
	size, all := m.area.Size(), m.edits
	drawing := fmt.Sprintf("crop %p %d %v", m, m.revision, size)
	stale := drawing != m.drawing
	if stale {
		m.Close()
		m.drawing, m.shades = drawing, nil
	}
	if terminal := m.pictures.Terminal(); terminal.Colour() {
		return m.pictures.Draw(drawing, size.X, size.Y, func(context.Context) (image.Image, error) {
			exact := terminal.Pixels(size.X, size.Y) // with no margin, a cell shows just the pixels that it selects
			return imaging.Resize(all.apply(m.original), exact.X, exact.Y, imaging.Box), nil
		})
	}
	if !stale {
		return nil
	}
	return func() tea.Msg { return shadedMsg{drawing, shade(all.apply(m.original), size)} }
}
