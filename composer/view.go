package composer

import (
	"errors"
	"fmt"
	"image"
	"math"
	"strings"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/internal/theme"
	"github.com/staple/staple/wire"
)

const (
	margin    = 2 // the box's edge and a space
	minWidth  = 16
	minRows   = 3 // the two edges and a row of words
	spareRows = 2 // that chips leave for the words to grow into
)

// A frame is the composer as last drawn.
type frame struct {
	width, maxHeight int
	screen           image.Point

	lines    []string // nil when stale
	view     string
	cursor   image.Point
	chips    []place
	pictures int // the version of the cache
}

// SetWidth sets the width of View.
func (m *Model) SetWidth(width int) { m.resize(width, m.frame.maxHeight) }

// SetMaxHeight bounds the height of View. Thumbnails give way first, and the words scroll.
func (m *Model) SetMaxHeight(height int) { m.resize(m.frame.width, height) }

func (m *Model) resize(width, maxHeight int) {
	width, maxHeight = max(minWidth, width), max(minRows, maxHeight)
	if f := &m.frame; width != f.width || maxHeight != f.maxHeight {
		f.width, f.maxHeight, f.lines = width, maxHeight, nil
		f.pictures = -1 // the next Update asks for thumbnails that now fit
	}
}

// SetTheme changes the colours.
func (m *Model) SetTheme(t theme.Theme) {
	m.theme, m.frame.lines = t, nil
	for _, d := range m.desks {
		d.words.SetTheme(t)
	}
}

// View is the box, under a line for each message that waits.
func (m *Model) View() string {
	m.render()
	return m.frame.view
}

// Height is the number of lines in View.
func (m *Model) Height() int {
	m.render()
	return len(m.frame.lines)
}

// Cursor is the terminal's own cursor, placed within View, or nil while the
// keys are not going to the words.
func (m *Model) Cursor() *tea.Cursor {
	if m.selected != noChip || m.cropping != nil {
		return nil
	}
	m.render()
	return tea.NewCursor(m.frame.cursor.X, m.frame.cursor.Y)
}

// render shares the height out in order of need. The words come last, so that
// they stay put at the foot of the screen while the rest comes and goes.
func (m *Model) render() {
	f := &m.frame
	if f.lines != nil {
		return
	}
	width, room := f.width-2*margin, f.maxHeight-minRows
	spend := func(lines []string, most int) []string {
		lines = lines[:min(len(lines), most, room)]
		room -= len(lines)
		return lines
	}
	forChips := min(1, len(m.desk.tray.chips))
	notices := spend(m.noticeLines(width), max(1, room-forChips))
	var picker []string
	if m.picker.showing() {
		picker = spend(m.pickerLines(width, room), room)
	}
	outbox := m.outboxLines(f.width)
	if most := max(1, (room+1)/2); len(outbox) > most {
		outbox[most-1] = m.theme.Warn.Render(fmt.Sprintf(" ↑ %d messages wait", len(m.desk.outbox)))
	}
	outbox = spend(outbox, max(1, (room+1)/2))
	chips, places := m.chipLines(width, min(room, max(1, room-spareRows)))
	m.desk.words.SetSize(width, 1+room-len(chips))
	text := m.desk.words.Lines(m.selectedFold())

	edge := m.theme.Border.Render("│")
	f.lines = outbox
	f.lines = append(f.lines, m.theme.Border.Render("╭"+strings.Repeat("─", f.width-2)+"╮"))
	add := func(lines []string) (top int) {
		top = len(f.lines)
		for _, line := range lines {
			if ansi.StringWidth(line) > width {
				line = ansi.Truncate(line, width, "")
			}
			f.lines = append(f.lines, edge+" "+line+strings.Repeat(" ", 1+width-ansi.StringWidth(line))+edge)
		}
		return top
	}
	add(notices)
	origin := image.Pt(margin, add(chips))
	add(picker)
	x, y := m.desk.words.Cursor()
	f.cursor = image.Pt(margin+x, y+add(text))
	f.lines = append(f.lines, m.foot())
	f.view, f.chips = strings.Join(f.lines, "\n"), nil
	for _, p := range places {
		f.chips = append(f.chips, p.moved(origin))
	}
}

// foot is the bottom edge: the meter, and what Enter would do.
func (m *Model) foot() string {
	room := m.frame.width - 4
	right := m.next(room - 2)
	room -= ansi.StringWidth(right)
	left := ""
	for _, meter := range m.meters() {
		if meter = " " + meter + " "; left == "" && ansi.StringWidth(meter) < room {
			left = m.theme.Dim.Render(meter)
		}
	}
	line := m.theme.Border.Render
	return line("╰─") + left + line(strings.Repeat("─", room-ansi.StringWidth(left))) + right + line("─╯")
}

// meters are the ways to say how full the message is, longest first.
func (m *Model) meters() []string {
	t := m.desk.tray
	if len(t.chips) == 0 {
		return nil
	}
	var bytes int64
	for i := range t.chips {
		if file := t.file(i); file != nil && file.Route != wire.Staged {
			bytes += file.Bytes
		}
	}
	used, all := math.Ceil(float64(min(bytes, wire.MaxTotalBytes))/1e5)/10, wire.MaxTotalBytes/1_000_000
	return []string{
		fmt.Sprintf("%d of %d files · %.1f of %d MB", len(t.chips), wire.MaxFiles, used, all),
		fmt.Sprintf("%d/%d · %.1f/%d MB", len(t.chips), wire.MaxFiles, used, all),
		fmt.Sprintf("%d/%d", len(t.chips), wire.MaxFiles),
	}
}

// next says what the keys do now, within width.
func (m *Model) next(width int) string {
	t := m.theme
	hint := func(name, does string) key.Binding { return key.NewBinding(key.WithHelp(name, does)) }
	keys := []key.Binding{m.keys.Send}
	switch reason, err := m.blocked(); {
	case m.selected != noChip:
		keys = m.chipKeys()
	case m.picker.showing():
		keys = []key.Binding{hint("enter", "attach"), hint("tab", "name only"), hint("esc", "close")}
	case errors.Is(err, errNoWords):
		return " " + t.Dim.Render(ansi.Truncate("Send: "+reason, width, "…")) + " "
	case err != nil:
		return " " + t.Bad.Render(ansi.Truncate("Send: "+reason, width, "…")) + " "
	case m.desk.aside != nil:
		keys = append(keys, hint("↓", "back"))
	case m.chipCount() > 0 && width > 60:
		keys = append(keys, hint("tab", "select"))
	}
	line := ""
	for _, binding := range keys {
		longer := t.Accent.Render(binding.Help().Key) + " " + t.Dim.Render(binding.Help().Desc)
		if line != "" {
			longer = line + t.Dim.Render(" · ") + longer
		}
		if ansi.StringWidth(longer) <= width {
			line = longer
		}
	}
	return " " + line + " "
}
