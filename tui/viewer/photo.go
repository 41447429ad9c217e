package viewer

import (
	"context"
	"fmt"
	"image"
	"math"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/internal/picture"
	"github.com/staple/staple/transcript/layout"
)

const (
	zoomStep = 1.5
	maxScale = 32 // screen pixels to one of the image; half blocks need about ten
	panSteps = 6  // key presses to cross the screen
	// frameDelay lets the renderer blank the area before an overlay is painted on it.
	frameDelay = 40 * time.Millisecond
)

// A photo is an image with zoom and pan.
type photo struct {
	img  *image.NRGBA
	zoom float64 // 1 shows all of it
	x, y float64 // the point in the middle of the screen

	onScreen, drawing shot // drawing is the zero shot when nothing is under way
	pixels            []string
	problem           notice
}

// A shot is a part of the image in a part of the screen.
type shot struct {
	crop, cells, area image.Rectangle
	terminal          picture.Terminal
}

func newPhoto(img *image.NRGBA) *photo { return &photo{img: img, zoom: 1} }

func (p *photo) keyOf(s shot) string { return fmt.Sprintf("viewer %p %v", p, s.crop) }

// scale is screen pixels to one of the image.
func (p *photo) scale(m *Model) float64 {
	screen, size := m.pictures.Terminal().Pixels(m.area().Dx(), m.area().Dy()), p.img.Rect.Size()
	return p.zoom * min(1, float64(screen.X)/float64(size.X), float64(screen.Y)/float64(size.Y))
}

// frame keeps the view within the image, and says what it shows.
func (p *photo) frame(m *Model) shot {
	terminal, area, scale := m.pictures.Terminal(), m.area(), p.scale(m)
	axis := func(middle *float64, pixels, room, cell int) (from, to, offset, cells int) {
		seen := max(1, min(float64(pixels), float64(room*cell)/scale))
		*middle = max(seen/2, min(*middle, float64(pixels)-seen/2))
		from = int(*middle - seen/2)
		cells = max(1, min(room, int(math.Round(seen*scale/float64(cell)))))
		return from, min(pixels, from+int(math.Round(seen))), (room - cells) / 2, cells
	}
	x0, x1, left, cols := axis(&p.x, p.img.Rect.Dx(), area.Dx(), terminal.Cell().X)
	y0, y1, top, rows := axis(&p.y, p.img.Rect.Dy(), area.Dy(), terminal.Cell().Y)
	return shot{
		crop:  image.Rect(x0, y0, x1, y1).Add(p.img.Rect.Min),
		cells: image.Rect(left, top, left+cols, top+rows).Add(area.Min), area: area, terminal: terminal,
	}
}

// work draws one shot at a time, so that holding a key down skips those between.
func (p *photo) work(m *Model) tea.Cmd {
	want := p.frame(m)
	if !want.terminal.Colour() {
		p.problem = "Images need colour, which is off."
		return nil
	}
	if p.drawing == (shot{}) {
		if want == p.onScreen {
			return nil
		}
		if p.drawing = want; want.terminal.Overlays() {
			return p.overlay(m, want)
		}
	}
	s := p.drawing
	if s.terminal.Overlays() {
		return nil
	}
	key, cols, rows := p.keyOf(s), s.cells.Dx(), s.cells.Dy()
	pixels, ready := m.pictures.Lines(key, cols, rows)
	if err := m.pictures.Err(key, cols, rows); err != nil {
		p.problem = notice(err.Error())
	} else if !ready {
		return m.pictures.Draw(key, cols, rows, func(context.Context) (image.Image, error) { return p.img.SubImage(s.crop), nil })
	}
	if old := p.keyOf(p.onScreen); old != key {
		m.pictures.Forget(old)
	}
	p.onScreen, p.drawing, p.pixels = s, shot{}, pixels
	return p.work(m)
}

func (p *photo) overlay(m *Model, s shot) tea.Cmd {
	p.pixels = nil
	return m.do(func(context.Context) then {
		blanked := time.After(frameDelay)
		raw, err := s.terminal.Overlay(p.img.SubImage(s.crop), s.cells, s.area)
		<-blanked
		return func() tea.Cmd {
			if p.drawing != s { // it was cleared meanwhile
				return nil
			}
			p.onScreen, p.drawing = s, shot{}
			if err != nil {
				p.problem = notice(err.Error())
			}
			if err != nil || s.area != m.area() {
				return nil
			}
			return tea.Raw(raw)
		}
	})
}

func (p *photo) clear(m *Model) tea.Cmd {
	painted := p.onScreen.terminal.Overlays()
	m.pictures.Forget(p.keyOf(p.onScreen))
	m.pictures.Forget(p.keyOf(p.drawing))
	p.onScreen, p.drawing, p.pixels = shot{}, shot{}, nil
	if painted {
		return tea.ClearScreen
	}
	return nil
}

func (p *photo) lines(m *Model) []string {
	if p.problem != "" {
		return p.problem.lines(m)
	}
	if p.onScreen.area != m.area() || p.pixels == nil {
		return nil
	}
	lines := make([]string, p.onScreen.cells.Min.Y-m.area().Min.Y)
	for _, line := range p.pixels {
		lines = append(lines, layout.Spaces(p.onScreen.cells.Min.X)+line)
	}
	return lines
}

func (p *photo) place(m *Model) string { return fmt.Sprintf("%.0f%%", 100*p.scale(m)) }

func (p *photo) hints() []string {
	if p.zoom > 1 {
		return []string{"+/- zoom", "←→ pan"}
	}
	return []string{"+/- zoom"}
}

func (p *photo) key(m *Model, key string) tea.Cmd {
	screen := m.area().Size()
	switch key {
	case "+", "=":
		p.zoomBy(m, zoomStep, image.Point{})
	case "-", "_":
		p.zoomBy(m, 1/zoomStep, image.Point{})
	case "0":
		p.zoom = 1
	case "1":
		p.zoomBy(m, 1/p.scale(m), image.Point{})
	case "pgdown", "space":
		p.move(m, image.Pt(0, screen.Y-1))
	case "pgup":
		p.move(m, image.Pt(0, 1-screen.Y))
	case "home", "g":
		p.y = 0
	case "end", "G":
		p.y = float64(p.img.Rect.Dy())
	default:
		to := direction(key)
		p.move(m, image.Pt(to.X*max(1, screen.X/panSteps), to.Y*max(1, screen.Y/panSteps)))
	}
	return nil
}

// zoomBy keeps in place the cell that lies at so many cells from the middle.
func (p *photo) zoomBy(m *Model, factor float64, at image.Point) {
	p.frame(m)
	p.move(m, at)
	p.zoom = max(1, p.zoom*min(factor, maxScale/p.scale(m)))
	p.move(m, at.Mul(-1))
}

func (p *photo) wheel(m *Model, mouse tea.Mouse) {
	p.zoomBy(m, math.Pow(zoomStep, -float64(turned(mouse))/2), image.Pt(mouse.X, mouse.Y).Sub(m.size.Div(2)))
}

func (p *photo) move(m *Model, cells image.Point) {
	by := m.pictures.Terminal().Pixels(cells.X, cells.Y)
	p.x += float64(by.X) / p.scale(m)
	p.y += float64(by.Y) / p.scale(m)
}
