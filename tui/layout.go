package tui

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/tui/widget"
)

const headerRows = 1

// A layout is where the chat's parts were last drawn, and the lines that seldom change.
//
//	header
//	transcript
//	notice, activity      ← footTop
//	approval, menu          a dialog takes the place of everything from here down
//	composer              ← composerTop
//	hints
type layout struct {
	footTop, composerTop int
	covered              bool // the composer's crop view has the whole screen

	header  header
	welcome welcome
	hints   struct {
		canvas widget.Canvas
		shown  []widget.Hint
		line   string
	}
}

// view draws the chat above a dialog, which may have no lines.
func (c *chat) view(on widget.Canvas, dialog widget.Frame) widget.Frame {
	l := &c.layout
	whole, covered := c.composer.Overlay(on.Width, on.Height)
	if l.covered = covered; covered && dialog.Lines == nil {
		return widget.Frame{Lines: []string{whole}}
	}
	foot := widget.Frame{Lines: c.status(on)}
	if dialog.Lines != nil {
		foot.Stack(dialog)
	} else {
		foot.Stack(c.desk(on.Sized(on.Width, on.Height-headerRows-len(foot.Lines))))
	}
	l.footTop, l.composerTop = on.Height-len(foot.Lines), on.Height-1-c.composer.Height()

	var f widget.Frame
	if l.footTop >= headerRows {
		f.Add(l.header.view(on, c.facts()))
		f.Add(c.body(on.Sized(on.Width, l.footTop-headerRows))[:l.footTop-headerRows]...)
	}
	f.Stack(foot)
	return f
}

// load starts the work that what is in sight calls for.
func (c *chat) load() tea.Cmd { return tea.Batch(c.conv.view.Cmd(), c.conv.fill()) }

func (c *chat) facts() facts {
	conv := c.conv
	f := facts{project: conv.project, home: uv.Environ(c.Environ).Getenv("HOME"), model: conv.agent.Model, effort: conv.agent.Effort, mode: conv.agent.Approve}
	if usage := conv.state.Usage; usage != nil {
		f.usage = *usage
	}
	if context := conv.state.Context; context != nil {
		f.context = *context
	}
	return f
}

func (c *chat) windowTitle() string {
	return "staple · " + plain.Line(cmp.Or(c.conv.title(), filepath.Base(c.conv.project)))
}

func (c *chat) body(on widget.Canvas) []string {
	view := c.conv.view
	view.SetSize(on.Width, on.Height)
	if c.conv.agent.ID == "" && c.composer.Waiting() == 0 && (c.next.PlanID != "" || !c.resuming()) {
		return c.layout.welcome.view(on)
	}
	c.conv.jump()
	return strings.Split(view.View(), "\n")
}

// status always has a line, so that the conversation does not shift when a turn ends.
func (c *chat) status(on widget.Canvas) []string {
	lines, activity, more := c.notice.view(on), c.activity(on), ""
	if !c.conv.view.Following() {
		more = on.Accent.Render("↓ more") + on.Dim.Render(" · ctrl+end") + " "
	}
	if err := c.unreachable(); err != nil {
		cause := on.Wrap(on.Dim, plain.Line(err.Error()))
		lines = append(lines, cause[:min(len(cause), noticeRows)]...)
	}
	switch {
	case activity != "" || more != "":
		return append(lines, widget.Spread(" "+activity, more, on.Width))
	case lines == nil:
		return []string{""}
	}
	return lines
}

// desk is the composer with what stands above and below it.
func (c *chat) desk(on widget.Canvas) (f widget.Frame) {
	const keptInSight = 3 // rows of the conversation
	share := 2
	if c.turn.approval != nil {
		share = 4
	}
	c.composer.SetWidth(on.Width)
	c.composer.SetMaxHeight(on.Height / share)
	above := on.Sized(on.Width, on.Height-c.composer.Height()-1-keptInSight)
	switch {
	case c.menu.open():
		f.Stack(c.menu.view(above))
	case c.turn.approval != nil:
		f.Stack(c.turn.approval.view(above, c.draft))
	}
	f.Stack(widget.Frame{Lines: strings.Split(c.composer.View(), "\n"), Cursor: c.composer.Cursor()})
	h := &c.layout.hints
	if hints := c.hints(); on != h.canvas || !slices.Equal(hints, h.shown) {
		h.canvas, h.shown, h.line = on, hints, on.Hints(hints...)
	}
	f.Add(h.line)
	return f
}

// hints say what can be done next.
func (c *chat) hints() []widget.Hint {
	hints := func(pairs ...string) (hints []widget.Hint) {
		for pair := range slices.Chunk(pairs, 2) {
			hints = append(hints, widget.Hint{Key: pair[0], Does: pair[1]})
		}
		return hints
	}
	_, shell := shellCommand(c.draft.words)
	switch {
	case c.menu.open():
		return hints("enter", "run", "tab", "complete", "↑↓", "move", "esc", "close")
	case c.turn.approval != nil:
		return c.turn.approval.hints(c.draft)
	case c.outbox.stalled():
		return hints("esc", "take the message back")
	case c.conv.running():
		return hints("enter", "steer", "ctrl+o", "details", "pgup", "scroll", "esc", "stop")
	case c.next.PlanID != "" && c.conv.agent.Model == "":
		return hints("/login", "set up a provider", "/model", "pick a model", "ctrl+r", "history", "?", "keys")
	case shell:
		return hints("enter", "run this command in the project")
	case !c.draft.empty:
		return hints("ctrl+j", "new line", "ctrl+v", "paste", "@", "file", "ctrl+g", "editor", "esc esc", "clear")
	}
	return hints("ctrl+v", "paste", "@", "file", "/", "commands", "ctrl+r", "history", "?", "keys")
}
