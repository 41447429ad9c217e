package tui

import (
	"cmp"
	"context"
	"errors"
	"strings"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/composer"
	"github.com/staple/staple/internal/picture"
	"github.com/staple/staple/internal/theme"
	"github.com/staple/staple/transcript"
	"github.com/staple/staple/tui/viewer"
	"github.com/staple/staple/wire"
)

// chat is the main screen. It joins the parts, each of which keeps its own state.
type chat struct {
	Config
	ctx      context.Context
	theme    *theme.Theme
	pictures *picture.Cache
	layers   *layers
	table    table
	scratch  string // see viewer.Model.Scratch

	conv     *conversation
	next     wire.Found // what a new conversation starts as
	outbox   outbox
	turn     turn
	composer *composer.Model
	draft    draft
	menu     menu
	notice   notice
	notifier notifier
	layout   layout

	escaped bool  // the last key was an Esc that found nothing to do
	fatal   error // why the program must end
}

// A draft is what the composer held after the last update.
type draft struct {
	words string // without the space around them
	empty bool   // of files too
}

func newChat(ctx context.Context, cfg Config, th *theme.Theme, pictures *picture.Cache, layers *layers) *chat {
	c := &chat{
		Config: cfg, ctx: ctx, theme: th, pictures: pictures, layers: layers, table: bindings(),
		turn: turn{owned: map[string]bool{}}, notifier: notifier{environ: cfg.Environ},
	}
	c.outbox = outbox{ctx: ctx, remote: cfg.Client.Remote(), settled: c.settled}
	c.conv = c.newConversation(wire.Found{})
	c.composer = composer.New(composer.Config{
		Theme: *th, Pictures: pictures, Directory: cfg.Directory, Drafts: cfg.Drafts, Key: c.draftKey(), Environ: cfg.Environ,
	})
	return c
}

func (c *chat) newConversation(found wire.Found) *conversation {
	ctx, leave := context.WithCancel(c.ctx)
	return &conversation{
		ctx: ctx, leave: leave, client: c.Client, failed: c.notice.fail,
		view:  transcript.New(*c.theme, c.pictures, c.Client.Fetch),
		agent: found.Agent, project: cmp.Or(found.Project, c.Directory), wanted: found.MessageID,
	}
}

// draftKey is the conversation's id, or a name for the project's next one.
func (c *chat) draftKey() string { return cmp.Or(c.conv.agent.ID, "new:"+c.Directory) }

func (c *chat) setTheme(th *theme.Theme) {
	c.theme = th
	c.composer.SetTheme(*th)
	c.conv.view.SetTheme(*th)
}

// update takes every message but the user's input.
func (c *chat) update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case fedMsg:
		if msg.feed != c.conv.feed { // of a conversation that was left
			return nil
		}
		return c.conv.fed(msg)
	case composer.SendMsg:
		return c.send(msg)
	case composer.OpenMsg:
		return c.viewDraftFile(msg)
	case transcript.OpenMsg:
		return c.viewFile(msg.File)
	case viewer.AttachMsg:
		c.layers.closeAll()
		return c.composer.AttachData(msg.File.Filename, msg.Data)
	case viewer.DropMsg:
		return c.dropFile(msg.File)
	case transcript.CopyMsg:
		return c.composer.Copy(msg.Text)
	case tea.FocusMsg: // another terminal may have carried on meanwhile
		c.notifier.focus(true)
		return tea.Batch(c.conv.sync(), c.turn.reappear())
	case tea.BlurMsg:
		c.notifier.focus(false)
	}
	return tea.Batch(c.composer.Update(msg), c.conv.view.Update(msg))
}

// observe follows every update, and acts on what it has changed.
func (c *chat) observe() tea.Cmd {
	cmd := c.observeTurn()
	c.showProgress()
	if !c.composer.Busy() { // a paste may be arriving as thousands of keys
		words := c.composer.Words()
		c.draft = draft{strings.TrimSpace(words), c.composer.Empty()}
		c.menu.follow(c.table, words)
	}
	return cmd
}

// settled takes in what a job made of its conversation.
func (c *chat) settled(j job, agent wire.Agent) tea.Cmd {
	conv := j.to
	if conv.agent.Approve != wire.ApprovePlan {
		conv.beforePlan = cmp.Or(conv.agent.Approve, wire.ApproveAuto)
	}
	conv.agent = agent
	if j.startsTurn {
		c.turn.owned[agent.ID] = true
		conv.state.Status, conv.state.RunStartedAt = agent.Status, agent.RunStartedAt
	}
	if conv == c.conv {
		c.composer.Rekey(c.draftKey())
	} else if agent.ID != c.conv.agent.ID {
		return nil
	}
	return c.conv.sync()
}

// open goes to another conversation. A turn that runs in this one carries on.
func (c *chat) open(found wire.Found) tea.Cmd {
	c.layers.closeAll()
	if found.ID != "" && found.ID == c.conv.agent.ID {
		c.conv.wanted = found.MessageID
		return c.conv.sync()
	}
	if found.ArchivedAt != 0 {
		c.notice.say("This conversation is archived. To carry on, restore it in the history.")
	}
	return c.replace(found)
}

func (c *chat) replace(found wire.Found) tea.Cmd {
	c.conv.leave()
	c.conv, c.turn = c.newConversation(found), turn{owned: c.turn.owned}
	return tea.Batch(c.composer.Switch(c.draftKey()), c.conv.sync())
}

// begin keeps the mode, so that care once asked for is not lost, but not "all".
func (c *chat) begin() tea.Cmd {
	switch {
	case c.conv.agent.ID == "" && c.outbox.sending():
		return c.notice.fail(errors.New("the first message is still on its way"))
	case c.conv.agent.ID == "":
		return c.notice.say("This is a new conversation already.")
	case c.conv.running():
		c.notice.say("The other conversation's turn carries on; ctrl+r goes back to it.")
	}
	next := c.next
	if mode := c.conv.agent.Approve; mode != wire.ApproveAll {
		next.Approve = mode
	}
	return c.open(next)
}

func (c *chat) quit() tea.Cmd { return tea.Sequence(c.pictures.Close(), tea.Quit) }
