package history

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/tui/widget"
	"github.com/staple/staple/wire"
)

// A tile is a picture of the usual shape of a screen, a caption and a gap.
const (
	widestTile  = 36
	pictureRows = 8
	tileRows    = pictureRows + 2
)

// A Gallery shows every image that was ever attached, newest first.
type Gallery struct {
	host    *Host
	scope   scope
	fetch   request
	images  []wire.Image
	older   int64
	problem string

	at   int
	rows widget.List

	// As last drawn.
	columns, tileWidth int
	visible            []wire.Image
}

// NewGallery starts with this project's images.
func NewGallery(host *Host) (*Gallery, tea.Cmd) {
	g := &Gallery{host: host, columns: 1}
	return g, g.more()
}

func (g *Gallery) more() tea.Cmd {
	scope, before := g.scope, g.older
	return ask(g.host.Ctx, &g.fetch, func(ctx context.Context) (wire.ImageList, error) {
		project, err := g.host.project(ctx, scope)
		if err != nil {
			return wire.ImageList{}, err
		}
		return g.host.Client.Images(ctx, project, before)
	}, func(page wire.ImageList, err error) tea.Cmd {
		g.images, g.older = append(g.images, page.Images...), page.Older
		return g.report(err)
	})
}

func (g *Gallery) report(err error) tea.Cmd {
	if err != nil {
		g.problem = plain.Line(err.Error())
	}
	return nil
}

// Update implements widget.Layer.
func (g *Gallery) Update(msg tea.Msg) (tea.Cmd, bool) {
	switch key := widget.Key(msg); {
	case widget.Leaves(msg) || key == "q":
		g.fetch.stop()
		return nil, true
	case key == "tab":
		g.scope, g.images, g.older, g.at, g.problem = g.otherScope(), nil, 0, 0, ""
		return g.more(), false
	case len(g.images) == 0:
	case key == "enter":
		g.host.ViewFiles(g.files(), g.at)
	case key == "c":
		return g.open(g.images[g.at]), false
	case key == "left":
		g.at = max(g.at-1, 0)
	case key == "right":
		g.at = min(g.at+1, len(g.images)-1)
	case g.rows.Update(msg, g.rowCount()):
		g.at = min(g.rows.At*g.columns+g.at%g.columns, len(g.images)-1)
	}
	return nil, false
}

func (g *Gallery) files() []wire.Part {
	files := make([]wire.Part, len(g.images))
	for i, image := range g.images {
		files[i] = image.File
	}
	return files
}

func (g *Gallery) otherScope() scope { return allProjects - g.scope }

func (g *Gallery) rowCount() int { return (len(g.images) + g.columns - 1) / g.columns }

func (g *Gallery) open(image wire.Image) tea.Cmd {
	return widget.Do(func() (wire.Found, error) {
		return g.host.Client.Find(g.host.Ctx, image.AgentID)
	}, func(found wire.Found, err error) tea.Cmd {
		if err != nil {
			return g.report(err)
		}
		found.MessageID = image.MessageID
		return g.host.Open(found)
	})
}

// Load implements widget.Loader.
func (g *Gallery) Load() tea.Cmd {
	var cmds []tea.Cmd
	for _, image := range g.visible {
		cols, rows := g.size(image.File)
		cmds = append(cmds, g.host.Pictures.Load(image.File.URL, cols, rows, func(ctx context.Context) ([]byte, error) {
			return g.host.Client.Fetch(ctx, image.File)
		}))
	}
	if g.older != 0 && !g.fetch.pending() && g.at+2*len(g.visible) >= len(g.images) {
		cmds = append(cmds, g.more())
	}
	return tea.Batch(cmds...)
}

func (g *Gallery) size(file wire.Part) (cols, rows int) {
	return g.host.Pictures.Terminal().Fit(file.Width, file.Height, g.tileWidth-3, pictureRows)
}

// View implements widget.Layer.
func (g *Gallery) View(c widget.Canvas) widget.Frame {
	g.columns = (c.Width + widestTile - 1) / widestTile
	g.tileWidth, g.rows.At = max((c.Width-1)/g.columns, 4), g.at/g.columns
	from, to := g.rows.Window(g.rowCount(), (c.Height-4)/tileRows)
	g.visible = g.images[from*g.columns : min(to*g.columns, len(g.images))]

	f := widget.Frame{Lines: []string{c.Title("Gallery", g.scope.String()), c.Rule()}}
	for row := from; row < to; row++ {
		lines := make([]string, tileRows)
		for i := row * g.columns; i < min((row+1)*g.columns, len(g.images)); i++ {
			for y, line := range g.tile(c, i) {
				lines[y] += " " + widget.Pad(line, g.tileWidth-1)
			}
		}
		f.Add(lines...)
	}
	if len(g.images) == 0 && !g.fetch.pending() {
		f.Add(c.Wrap(c.Dim, cmp.Or(g.problem, "No image has been attached here yet."))...)
	}
	f.Fill(c.Height - 2)
	f.Add(g.caption(c), c.Hints(
		widget.Hint{Key: "enter", Does: "view"}, widget.Hint{Key: "c", Does: "its conversation"},
		widget.Hint{Key: "tab", Does: g.otherScope().String()}, widget.Hint{Key: "esc", Does: "back"},
	))
	return f
}

// tile stands a picture on its name.
func (g *Gallery) tile(c widget.Canvas, i int) []string {
	file := g.images[i].File
	cols, rows := g.size(file)
	drawn, ready := g.host.Pictures.Lines(file.URL, cols, rows)
	if !ready {
		drawn = []string{c.Dim.Render(fmt.Sprintf("▣ %d×%d", file.Width, file.Height))}
	}
	lines := make([]string, pictureRows-len(drawn), tileRows)
	for _, line := range drawn {
		lines = append(lines, "  "+line)
	}
	return append(lines, c.Mark(plain.Line(file.Filename), i == g.at))
}

func (g *Gallery) caption(c widget.Canvas) string {
	if len(g.images) == 0 {
		return ""
	}
	image, place := g.images[g.at], fmt.Sprintf("%d of %d", g.at+1, len(g.images))
	if g.older != 0 {
		place += "+"
	}
	about := strings.Join([]string{plain.Line(image.File.Filename), fmt.Sprintf("%d×%d", image.File.Width, image.File.Height), age(image.CreatedAt, time.Now())}, " · ")
	return widget.Spread(" "+cmp.Or(g.problem, about), c.Dim.Render(place)+" ", c.Width)
}
