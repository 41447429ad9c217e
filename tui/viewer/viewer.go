// Package viewer shows a conversation's files on the whole screen: images with
// zoom and pan, highlighted text, and PDFs by page.
package viewer

import (
	"context"
	"fmt"
	"image"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/internal/picture"
	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/internal/theme"
	"github.com/staple/staple/transcript"
	"github.com/staple/staple/transcript/layout"
	"github.com/staple/staple/wire"
)

// The viewer ends with one of these messages.
type (
	// CloseMsg asks for nothing more.
	CloseMsg struct{}
	// AttachMsg asks for File to be added to the draft. Data is its bytes.
	AttachMsg struct {
		File wire.Part
		Data []byte
	}
	// DropMsg asks for File to be taken out of the model's view.
	DropMsg struct{ File wire.Part }
)

// then is the result of a command: what to do with it on the UI loop.
type then func() tea.Cmd

// A Model is the viewer. It must be drawn from the screen's top left corner,
// since some terminals paint images at a place on the screen.
type Model struct {
	// Folder is where files are saved; empty means the working directory.
	Folder string
	// Scratch is a folder for the copies that other programs open. It is made
	// when first needed, and is the caller's to remove.
	Scratch string
	// CanDrop offers to take a file out of the model's view.
	CanDrop bool

	pictures *picture.Cache
	fetch    transcript.Fetch
	palette  layout.Palette
	size     image.Point
	files    []wire.Part
	at       int

	ctx     context.Context // of the current file; nil until its loading starts
	cancel  context.CancelFunc
	data    []byte
	content content
	status  string      // the answer to the last key, in place of the hints
	asking  bool        // whether to drop the file
	grip    image.Point // where a drag last was
	closed  bool
}

// New shows files[at], which must exist.
func New(th theme.Theme, pictures *picture.Cache, fetch transcript.Fetch, files []wire.Part, at int) *Model {
	return &Model{pictures: pictures, fetch: fetch, palette: layout.NewPalette(th), files: files, at: at, content: notice("Loading…")}
}

// SetSize sets the size of the screen.
func (m *Model) SetSize(width, height int) { m.size = image.Pt(max(1, width), max(3, height)) }

// SetTheme changes the colours.
func (m *Model) SetTheme(th theme.Theme) { m.palette = layout.NewPalette(th) }

// area is the cells between the title and the hints.
func (m *Model) area() image.Rectangle { return image.Rect(0, 1, m.size.X, max(2, m.size.Y-1)) }

// Cmd starts the work that the screen needs. Call it after New and after every
// message, which the picture cache must have seen first.
func (m *Model) Cmd() tea.Cmd {
	switch {
	case m.closed || m.size.X == 0:
		return nil
	case m.ctx == nil:
		return m.load()
	}
	return m.content.work(m)
}

// do runs work off the UI loop, and what it returns on it, unless the viewer
// has moved to another file by then.
func (m *Model) do(work func(ctx context.Context) then) tea.Cmd {
	ctx := m.ctx
	return func() tea.Msg {
		done := work(ctx)
		return then(func() tea.Cmd {
			if ctx.Err() != nil {
				return nil
			}
			return done()
		})
	}
}

func (m *Model) load() tea.Cmd {
	m.ctx, m.cancel = context.WithCancel(context.Background())
	file, terminal := m.files[m.at], m.pictures.Terminal()
	if file.URL == "" {
		m.content = notice("Only the name of this file was kept.")
		return nil
	}
	return m.do(func(ctx context.Context) then {
		var c content
		data, err := m.fetch(ctx, file)
		if err != nil {
			data, c = nil, notice("The file could not be read: "+err.Error())
		} else {
			c = read(ctx, file, data, terminal)
		}
		return func() tea.Cmd {
			m.data, m.content = data, c
			return nil
		}
	})
}

// leave lets go of the current file.
func (m *Model) leave() tea.Cmd {
	if m.cancel != nil {
		m.cancel()
	}
	cmd := m.content.clear(m)
	m.ctx, m.data, m.content = nil, nil, notice("Loading…")
	return cmd
}

// Close stops the viewer's work and takes its picture off the screen. The
// viewer calls it itself before it sends one of its messages.
func (m *Model) Close() tea.Cmd {
	m.closed = true
	return m.leave()
}

// Closed reports whether the viewer has ended; its message may still be on the way.
func (m *Model) Closed() bool { return m.closed }

func (m *Model) end(msg tea.Msg) tea.Cmd {
	return tea.Batch(m.Close(), func() tea.Msg { return msg })
}

// Update handles keys, the mouse and the results of Cmd.
func (m *Model) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case then:
		return msg()
	case tea.KeyPressMsg:
		return m.key(msg.String())
	case tea.MouseWheelMsg:
		m.content.wheel(m, tea.Mouse(msg))
	case tea.MouseClickMsg:
		m.grip = image.Pt(msg.X, msg.Y)
	case tea.MouseMotionMsg:
		if to := image.Pt(msg.X, msg.Y); msg.Button == tea.MouseLeft {
			m.content.move(m, m.grip.Sub(to))
			m.grip = to
		}
	}
	return nil
}

func (m *Model) key(key string) tea.Cmd {
	file, asked := m.files[m.at], m.asking
	m.status, m.asking = "", false
	switch {
	case asked && key == "y":
		return m.end(DropMsg{file})
	case asked:
	case key == "esc" || key == "q" || key == "ctrl+c":
		return m.end(CloseMsg{})
	case key == "n" || key == "tab":
		return m.turn(1)
	case key == "p" || key == "shift+tab":
		return m.turn(-1)
	case key == "d" && m.droppable():
		m.status, m.asking = "y hides it from the model for good", true
	case m.data == nil:
	case key == "a":
		return m.end(AttachMsg{file, m.data})
	case key == "s":
		return m.save()
	case key == "o":
		return m.openWith()
	default:
		return m.content.key(m, key)
	}
	return nil
}

func (m *Model) turn(by int) tea.Cmd {
	if len(m.files) == 1 {
		return nil
	}
	m.at = (m.at + by + len(m.files)) % len(m.files)
	return m.leave()
}

func (m *Model) droppable() bool {
	_, stored := wire.FileHash(m.files[m.at].URL)
	return m.CanDrop && stored && m.files[m.at].Route != wire.Staged
}

// View is exactly as many lines as the screen is high.
func (m *Model) View() string {
	lines := make([]string, m.area().Dy()+2)
	copy(lines[1:len(lines)-1], m.content.lines(m))
	lines[0], lines[len(lines)-1] = m.title(), m.hints()
	return strings.Join(lines, "\n")
}

func (m *Model) title() string {
	file, place := m.files[m.at], m.content.place(m)
	if len(m.files) > 1 {
		place = strings.TrimPrefix(fmt.Sprintf("%s · file %d/%d", place, m.at+1, len(m.files)), " · ")
	}
	room := max(0, m.size.X-ansi.StringWidth(place)-1)
	left := " " + m.palette.Strong.Paint(transcript.FileName(file)) + "  " + m.palette.Dim.Paint(transcript.FileFacts(file))
	return ansi.Truncate(layout.Pad(ansi.Truncate(left, room-1, "…"), room)+m.palette.Dim.Paint(place), m.size.X, "")
}

// hints names as many keys as fit, the most needed first.
func (m *Model) hints() string {
	if m.status != "" {
		return ansi.Truncate(" "+m.palette.Warn.Paint(plain.Line(m.status)), m.size.X, "…")
	}
	hints := append([]string{"esc close"}, m.content.hints()...)
	if len(m.files) > 1 {
		hints = append(hints, "n/p file")
	}
	if m.data != nil {
		hints = append(hints, "s save", "o open", "a attach")
	}
	if m.droppable() {
		hints = append(hints, "d hide")
	}
	line, between := "", " "
	for _, hint := range hints {
		key, does, _ := strings.Cut(hint, " ")
		if longer := line + between + m.palette.Accent.Paint(key) + " " + m.palette.Dim.Paint(does); ansi.StringWidth(longer) <= m.size.X {
			line, between = longer, m.palette.Dim.Paint(" · ")
		}
	}
	return line
}
