package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/staple/staple/wire"
)

// Export returns a conversation whole. No turn may be running in it.
func (c *Client) Export(ctx context.Context, id string) (wire.Archive, error) {
	if err := c.need(ctx, wire.CanMove, "move conversations"); err != nil {
		return wire.Archive{}, err
	}
	return c.get[wire.Archive](ctx, agentPath(id, "/archive"), nil)
}

// Moved is what Move did.
type Moved struct {
	Changed bool     // the other service lacked some of it
	Lost    []string // files whose bytes the first no longer has; their names went across
}

// Move copies a conversation, with its files, into a project of another service,
// then reads it back to check. It sends only what is lacking, so it can be
// repeated, also after the conversation has gone on. It removes nothing.
func (c *Client) Move(ctx context.Context, id string, to *Client, projectID string) (moved Moved, err error) {
	ours, err := c.Export(ctx, id)
	if err != nil {
		return moved, err
	}
	theirs, err := to.Export(ctx, id)
	absent := wire.Is(err, wire.NotFound)
	if err != nil && !absent {
		return moved, err
	}
	held := min(len(theirs.Messages), len(ours.Messages))
	if !slices.EqualFunc(ours.Messages[:held], theirs.Messages[:held], func(a, b wire.Message) bool { return a.ID == b.ID }) {
		return moved, errors.New("it has gone on differently on the server; fork it here, and push the fork")
	}
	if moved.Changed = absent || held < len(ours.Messages); !moved.Changed {
		return moved, nil
	}
	copy(ours.Messages, theirs.Messages) // with whatever files they came with
	if moved.Lost, err = c.moveFiles(ctx, ours.Messages[held:], to); err != nil {
		return moved, err
	}
	path := "/api/plans/" + url.PathEscape(projectID) + "/archives"
	if _, err := to.retry[wire.AgentAnswer](ctx, http.MethodPost, path, wire.Marshal(ours)); err != nil {
		return moved, err
	}
	if theirs, err = to.Export(ctx, id); err == nil && !bytes.Equal(essence(ours), essence(theirs)) {
		err = errors.New("the server's copy differs from this one")
	}
	return moved, err
}

// moveFiles uploads the files of messages. Of one that is lost it removes the reference.
func (c *Client) moveFiles(ctx context.Context, messages []wire.Message, to *Client) (lost []string, err error) {
	sent := map[string]bool{"": true}
	for i := range messages {
		for _, file := range messages[i].Files() {
			if sent[file.URL] {
				continue
			}
			_, err := to.persist(ctx, func() (wire.Upload, error) { return c.moveFile(ctx, file, to) })
			if sent[file.URL] = err == nil; wire.Is(err, wire.NotFound) {
				lost = append(lost, file.Filename)
				without := bytes.ReplaceAll(wire.Marshal(messages[i]), []byte(`"url":"`+file.URL+`"`), []byte(`"url":""`))
				err = wire.Unmarshal(without, &messages[i])
			}
			if err != nil {
				return lost, fmt.Errorf("%s: %w", file.Filename, err)
			}
		}
	}
	return lost, nil
}

func (c *Client) moveFile(ctx context.Context, file wire.Part, to *Client) (wire.Upload, error) {
	r, err := c.Open(ctx, file)
	if err != nil {
		return wire.Upload{}, err
	}
	defer r.Close()
	upload, err := to.Upload(ctx, r)
	if err == nil && wire.FileURL(upload.ID) != file.URL { // the server took the hash of what it got
		err = errors.New("it changed on the way")
	}
	return upload, err
}

// essence is an archive without what each service decides for itself.
func essence(a wire.Archive) []byte {
	a.Agent.PlanID, a.Agent.TurnID, a.Messages = "", nil, slices.Clone(a.Messages)
	for i := range a.Messages {
		a.Messages[i].Seq = 0
	}
	return wire.Marshal(a)
}
