package tui

import (
	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/tui/history"
)

func (c *chat) history(query string) tea.Cmd {
	browser, cmd := history.NewBrowser(c.host(), query)
	c.layers.show(browser)
	return cmd
}

func (c *chat) gallery() tea.Cmd {
	gallery, cmd := history.NewGallery(c.host())
	c.layers.show(gallery)
	return cmd
}

func (c *chat) host() *history.Host {
	return &history.Host{
		Ctx: c.ctx, Client: c.Client, Pictures: c.pictures, Directory: c.Directory, ProjectID: c.next.PlanID,
		Show: c.layers.show, Open: c.open, ViewFiles: c.viewImages, Changed: c.conv.changed, Deleted: c.deleted,
	}
}

func (c *chat) deleted(id string) (cmd tea.Cmd) {
	if id == c.conv.agent.ID {
		cmd = c.replace(c.next)
	}
	return tea.Batch(cmd, c.composer.Forget(id))
}
