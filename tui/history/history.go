// Package history holds the screens that find a conversation again: the
// browser, by its words, and the gallery, by its images.
package history

import (
	"context"
	"fmt"
	"time"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/client"
	"github.com/staple/staple/internal/picture"
	"github.com/staple/staple/tui/widget"
	"github.com/staple/staple/wire"
)

// A Host is what these screens need of the program around them.
type Host struct {
	Ctx       context.Context
	Client    *client.Client
	Pictures  *picture.Cache
	Directory string
	ProjectID string // of Directory; empty if the service has not said yet

	// Show lays a layer over the others.
	Show func(widget.Layer)
	// Open closes every layer and goes to a conversation, at its MessageID if it has one.
	Open func(wire.Found) tea.Cmd
	// ViewFiles opens the file viewer at one of files.
	ViewFiles func(files []wire.Part, at int)
	// Changed is told of a conversation that was renamed, archived or restored.
	Changed func(wire.Agent)
	// Deleted is told of a conversation that has gone.
	Deleted func(id string) tea.Cmd
}

// A scope is which conversations are looked at.
type scope int

const (
	thisProject scope = iota
	allProjects
	archivedToo
)

func (s scope) String() string { return [...]string{"this project", "all projects", "archived too"}[s] }

// project is the id to narrow a listing to, or "" for none.
func (h *Host) project(ctx context.Context, s scope) (string, error) {
	switch {
	case s != thisProject:
		return "", nil
	case h.ProjectID != "":
		return h.ProjectID, nil
	}
	project, err := h.Client.Project(ctx, h.Directory)
	return project.ID, err
}

// A request is the newest of a series, such as one search for each key.
// Starting one cancels the one before, and drops its answer.
type request struct{ cancel context.CancelFunc }

func (r *request) pending() bool { return r.cancel != nil }

func (r *request) stop() {
	if r.cancel != nil {
		r.cancel()
		r.cancel = nil
	}
}

func ask[T any](ctx context.Context, r *request, work func(context.Context) (T, error), done func(T, error) tea.Cmd) tea.Cmd {
	r.stop()
	ctx, r.cancel = context.WithCancel(ctx)
	return widget.Do(func() (T, error) { return work(ctx) }, func(answer T, err error) tea.Cmd {
		if ctx.Err() != nil {
			return nil
		}
		r.stop()
		return done(answer, err)
	})
}

// age says briefly how long ago a time in Unix milliseconds was.
func age(milliseconds int64, now time.Time) string {
	const day = 24 * time.Hour
	then := time.UnixMilli(milliseconds)
	switch past := now.Sub(then); {
	case past < time.Minute:
		return "just now"
	case past < time.Hour:
		return fmt.Sprintf("%dm ago", past/time.Minute)
	case past < day:
		return fmt.Sprintf("%dh ago", past/time.Hour)
	case past < 30*day:
		return fmt.Sprintf("%dd ago", past/day)
	}
	return then.Format("2 Jan 2006")
}
