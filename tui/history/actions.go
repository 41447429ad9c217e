package history

import (
	"fmt"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/tui/widget"
	"github.com/staple/staple/wire"
)

// An action is a key that acts on the conversation under the cursor.
type action struct {
	widget.Hint
	run func(*Browser, wire.Found) tea.Cmd
}

func actions() []action {
	return []action{
		{widget.Hint{Key: "ctrl+t", Does: "rename"}, (*Browser).rename},
		{widget.Hint{Key: "ctrl+f", Does: "fork"}, (*Browser).fork},
		{widget.Hint{Key: "ctrl+s", Does: "archive"}, (*Browser).archive},
		{widget.Hint{Key: "ctrl+x", Does: "delete"}, (*Browser).confirmDelete},
	}
}

func (b *Browser) rename(found wire.Found) tea.Cmd {
	b.host.Show(&widget.Prompt{Title: "Rename", Field: widget.NewField(found.Name(), "a title"), Accept: func(title string) tea.Cmd {
		return b.patch(found.ID, wire.AgentPatch{Title: &title}, "Renamed.")
	}})
	return nil
}

func (b *Browser) archive(found wire.Found) tea.Cmd {
	archive, news := found.ArchivedAt == 0, "Restored."
	if archive {
		news = "Archived. Tab reaches the archived ones, and ctrl+s restores one."
	}
	return b.patch(found.ID, wire.AgentPatch{Archived: &archive}, news)
}

func (b *Browser) patch(id string, patch wire.AgentPatch, news string) tea.Cmd {
	return widget.Do(func() (wire.Agent, error) {
		return b.host.Client.Patch(b.host.Ctx, id, patch)
	}, func(agent wire.Agent, err error) tea.Cmd {
		if b.failed(err) {
			return nil
		}
		b.news = news
		b.host.Changed(agent)
		return b.refresh()
	})
}

// fork copies as far as the matching message, or everything when nothing is searched for.
func (b *Browser) fork(found wire.Found) tea.Cmd {
	return widget.Do(func() (wire.Agent, error) {
		return b.host.Client.Fork(b.host.Ctx, found.ID, found.MessageID)
	}, func(fork wire.Agent, err error) tea.Cmd {
		if b.failed(err) {
			return nil
		}
		return b.host.Open(wire.Found{Agent: fork, Project: found.Project})
	})
}

func (b *Browser) confirmDelete(found wire.Found) tea.Cmd {
	b.host.Show(&widget.Confirm{
		Title: "Delete this conversation?", Verb: "delete",
		Text:  fmt.Sprintf("“%s” goes from the disk for good, with its drafts and the files that only it uses.", plain.Line(found.Name())),
		Agree: func() tea.Cmd { return b.delete(found.ID) },
	})
	return nil
}

func (b *Browser) delete(id string) tea.Cmd {
	return widget.Do(func() (wire.Deleted, error) {
		return b.host.Client.Delete(b.host.Ctx, id)
	}, func(deleted wire.Deleted, err error) tea.Cmd {
		if b.failed(err) {
			return nil
		}
		if b.news = "Deleted."; len(deleted.HeldBy) > 0 {
			b.news = fmt.Sprintf("Deleted, but a copy of its messages or files is still in %s, such as a fork.", widget.Count(len(deleted.HeldBy), "other conversation"))
		}
		return tea.Batch(b.host.Deleted(id), b.refresh())
	})
}
