package tui

import (
	"cmp"
	"context"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/wire"
)

// A launch is what the service has to say before anything can be sent.
type launch struct {
	next    wire.Found // a conversation of this project that has not begun
	resumed wire.Found
	uploads bool
}

func (c *chat) resuming() bool { return c.Continue || c.Resume != "" }

// start is the first job in the outbox, so the user can type and send while it runs.
func (c *chat) start() tea.Cmd {
	var l launch
	cmds := []tea.Cmd{c.outbox.add(job{
		to: c.conv, patient: true,
		work: func(ctx context.Context, _ wire.Agent) (agent wire.Agent, err error) {
			if l, err = c.connect(ctx); err != nil || l.resumed.ID == "" {
				return l.next.Agent, err
			}
			return c.applyFlags(ctx, l.resumed.Agent)
		},
		done: func(err error) tea.Cmd {
			if err != nil {
				c.fatal = err
				return c.quit()
			}
			return c.launched(l)
		},
	})}
	if c.Attach != nil {
		cmds = append(cmds, c.composer.Attach(c.Attach...))
	}
	if c.Words != "" {
		c.composer.SetWords(c.Words)
		cmds = append(cmds, c.composer.Submit())
	}
	if !c.resuming() { // otherwise it is not yet known whose draft to restore
		cmds = append(cmds, c.composer.Init())
	}
	return tea.Batch(cmds...)
}

func (c *chat) connect(ctx context.Context) (l launch, err error) {
	project, err := c.Client.Project(ctx, c.Directory)
	if err != nil {
		return l, err
	}
	if l.uploads, err = c.Client.Can(ctx, wire.CanUpload); err != nil {
		return l, err
	}
	choice, err := c.Client.DefaultChoice(ctx)
	if err != nil {
		return l, err
	}
	l.next.Project = cmp.Or(project.Directory, project.Name) // a server may work elsewhere
	if l.next.Agent, err = c.applyFlags(ctx, choosing(wire.Agent{PlanID: project.ID, Status: wire.Completed}, choice)); err != nil {
		return l, err
	}
	switch {
	case c.Resume != "":
		l.resumed, err = c.Client.Find(ctx, c.Resume)
	case c.Continue:
		if l.resumed, err = c.Client.Latest(ctx, project.ID); wire.Is(err, wire.NotFound) {
			err = nil
		}
	}
	return l, err
}

func (c *chat) applyFlags(ctx context.Context, agent wire.Agent) (_ wire.Agent, err error) {
	if c.Model != "" && c.Model != agent.Model {
		agent, err = c.withChoice(ctx, agent, wire.Choice{Model: c.Model, Effort: wire.DefaultEffort})
	}
	if err == nil && c.Approve != "" && c.Approve != agent.Approve {
		agent, err = c.withMode(ctx, agent, c.Approve)
	}
	return agent, err
}

func (c *chat) launched(l launch) (cmd tea.Cmd) {
	c.next, c.conv.project = l.next, cmp.Or(l.resumed.Project, l.next.Project)
	c.composer.SetStaging(l.uploads)
	if c.resuming() {
		cmd = c.composer.Init()
	}
	switch {
	case l.resumed.ID != "":
	case l.next.Model == "":
		return tea.Batch(cmd, c.login())
	case c.Continue:
		c.notice.say("This project has no conversation yet, so this is a new one.")
	}
	return cmd
}
