package tui

import (
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/tui/widget"
)

// input gives a key, a paste or the mouse to whichever part has it.
func (c *chat) input(msg tea.Msg) tea.Cmd {
	if mouse, ok := msg.(tea.MouseMsg); ok {
		return c.mouse(mouse)
	}
	key := widget.Key(msg)
	c.notice, c.escaped = notice{}, c.escaped && key == "esc"
	var rest tea.Cmd
	if a := c.turn.approval; a != nil && !a.armed {
		rest = a.awaitPause()
	}
	return tea.Batch(rest, c.press(msg, key))
}

func (c *chat) press(msg tea.Msg, key string) tea.Cmd {
	b, bound := c.table.byKey(key)
	bound = bound && (b.when == nil || b.when(c))
	if c.layout.covered && key != "ctrl+c" || c.composer.Busy() && (!bound || !strings.HasPrefix(key, "ctrl+")) {
		return c.composer.Update(msg)
	}
	if cmd, taken := c.pressMenu(msg, key); taken {
		return cmd
	}
	if cmd, taken := c.pressApproval(msg, key); taken {
		return cmd
	}
	if bound {
		return b.run(c, "")
	}
	if key == "alt+esc" { // how a quick Esc Esc reads in most terminals
		return tea.Batch(c.escape(), c.escape())
	}
	if key == "enter" {
		if cmd, taken := c.runCommand(); taken {
			return cmd
		}
	}
	return c.composer.Update(msg)
}

func (c *chat) pressMenu(msg tea.Msg, key string) (cmd tea.Cmd, taken bool) {
	if !c.menu.open() {
		return nil, false
	}
	switch chosen := c.menu.chosen(); {
	case key == "esc":
		c.menu.close()
	case key == "tab" || key == "enter" && chosen.needsArgument():
		c.composer.SetWords("/" + chosen.command + " ")
	case key == "enter":
		c.composer.SetWords("")
		cmd = chosen.run(c, "")
	default:
		return nil, c.menu.move(msg)
	}
	return cmd, true
}

func (c *chat) pressApproval(msg tea.Msg, key string) (cmd tea.Cmd, taken bool) {
	a := c.turn.approval
	if a == nil {
		return nil, false
	}
	chosen := a.chosen(c.draft)
	if key != "enter" || chosen < 0 {
		return nil, a.steer(msg, c.draft.empty)
	}
	if !a.armed {
		return nil, true
	}
	c.composer.SetWords("")
	return c.answer(a.replies[chosen].answer), true
}

// runCommand leaves alone words that only begin like a command: "/tmp is full".
func (c *chat) runCommand() (cmd tea.Cmd, taken bool) {
	name, argument, ok := parseCommand(c.draft.words)
	b, known := c.table.byCommand(name)
	switch {
	case !ok || !known && argument != "":
		return nil, false
	case !known:
		return c.notice.fail(fmt.Errorf("there is no command /%s; / lists them", name)), true
	case b.takes == "" && argument != "":
		return c.notice.fail(fmt.Errorf("/%s takes nothing after it", name)), true
	case b.needsArgument() && argument == "":
		return c.notice.fail(fmt.Errorf("write it as %s", b.usage())), true
	}
	c.composer.SetWords("")
	return b.run(c, argument), true
}

// halt stops whatever is under way, and reports whether anything was.
func (c *chat) halt() (cmd tea.Cmd, halted bool) {
	switch {
	case c.outbox.stalled():
		return c.outbox.takeBack(), true
	case !c.turn.stopping && (c.conv.running() || c.outbox.sending()):
		return c.stop(), true
	}
	return nil, false
}

func (c *chat) escape() tea.Cmd {
	if cmd, halted := c.halt(); halted || c.turn.stopping {
		return cmd
	}
	second := c.escaped
	c.escaped = !second
	switch {
	case !c.conv.view.Following():
		c.escaped = false
		return c.toEnd()
	case second && !c.composer.Empty():
		c.notice = notice{}
		return c.composer.Clear()
	case !c.composer.Empty():
		return c.notice.say("Esc again clears the draft.")
	case c.conv.agent.ID == "":
		return nil
	case second:
		c.notice = notice{}
		return c.rewind()
	}
	return c.notice.say("Esc again takes back file changes.")
}

// interrupt is also how one quits, so it leaves alone a turn that another
// terminal runs, and one that cannot be reached.
func (c *chat) interrupt() tea.Cmd {
	if c.outbox.stalled() || !c.watching() && c.unreachable() == nil {
		if cmd, halted := c.halt(); halted {
			return cmd
		}
	}
	if !c.composer.Empty() {
		return c.composer.Clear()
	}
	return c.quit()
}

func (c *chat) mouse(msg tea.MouseMsg) tea.Cmd {
	if c.layout.covered {
		return c.composer.Update(msg)
	}
	if a := c.turn.approval; a != nil && msg.Mouse().Y >= c.layout.footTop && a.steer(msg, false) {
		return nil
	}
	if click, ok := msg.(tea.MouseClickMsg); ok && click.Button == tea.MouseLeft && click.Y >= c.layout.composerTop {
		return c.composer.Click(click.X, click.Y-c.layout.composerTop)
	}
	return c.conv.view.Update(raised(msg, headerRows))
}

// raised is msg as seen by something drawn this many rows down.
func raised(msg tea.MouseMsg, rows int) tea.MouseMsg {
	mouse := msg.Mouse()
	mouse.Y -= rows
	switch msg.(type) {
	case tea.MouseClickMsg:
		return tea.MouseClickMsg(mouse)
	case tea.MouseMotionMsg:
		return tea.MouseMotionMsg(mouse)
	case tea.MouseReleaseMsg:
		return tea.MouseReleaseMsg(mouse)
	}
	return msg
}

// scroll moves by pages, less a line to keep the reader's place.
func (c *chat) scroll(pages int) tea.Cmd {
	c.conv.view.Scroll(pages * max(c.layout.footTop-headerRows-1, 1))
	return nil
}

func (c *chat) pageUp() tea.Cmd   { return c.scroll(-1) }
func (c *chat) pageDown() tea.Cmd { return c.scroll(1) }

func (c *chat) toEnd() tea.Cmd {
	c.conv.view.Bottom()
	return nil
}

func (c *chat) toggleDetail() tea.Cmd {
	c.conv.view.ToggleDetail()
	return nil
}
