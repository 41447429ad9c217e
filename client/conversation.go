package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/staple/staple/wire"
)

func agentPath(id, rest string) string { return "/api/agents/" + url.PathEscape(id) + rest }

func agentOf(answer wire.AgentAnswer, err error) (wire.Agent, error) { return answer.Agent, err }

// Start begins a conversation in a project. Make one key for each thing that
// the user does, and pass it again to repeat the call safely.
func (c *Client) Start(ctx context.Context, projectID string, start wire.Start) (wire.Agent, error) {
	canApprove, err := c.Can(ctx, wire.CanApprove)
	if err != nil {
		return wire.Agent{}, err
	}
	if !canApprove && start.Approve != "" && start.Approve != wire.ApproveAll {
		return wire.Agent{}, wire.Invalid("this server has no approvals, so it cannot work in %s mode", start.Approve)
	}
	if !canApprove {
		start.Approve = ""
	}
	if start.Choice, err = c.settle(ctx, start.Choice); err != nil {
		return wire.Agent{}, err
	}
	path := "/api/plans/" + url.PathEscape(projectID) + "/agents"
	return agentOf(c.retry[wire.AgentAnswer](ctx, http.MethodPost, path, wire.Marshal(start)))
}

// Send adds a message. Once it returns nil, the message and its files are on
// the service's disk. Its key works as Start's does.
func (c *Client) Send(ctx context.Context, id string, send wire.Send) (wire.Agent, error) {
	return agentOf(c.retry[wire.AgentAnswer](ctx, http.MethodPost, agentPath(id, "/messages"), wire.Marshal(send)))
}

// Stop ends the running turn, if there is one. It is never repeated, since a
// repeat could stop a later turn.
func (c *Client) Stop(ctx context.Context, id string) (wire.Agent, error) {
	return agentOf(c.call[wire.AgentAnswer](ctx, http.MethodPost, agentPath(id, "/stop"), nil))
}

// Patch renames or archives a conversation, or changes its model or mode.
func (c *Client) Patch(ctx context.Context, id string, patch wire.AgentPatch) (_ wire.Agent, err error) {
	if patch.Choice, err = c.settle(ctx, patch.Choice); err != nil {
		return wire.Agent{}, err
	}
	return agentOf(c.retry[wire.AgentAnswer](ctx, http.MethodPatch, agentPath(id, ""), wire.Marshal(patch)))
}

// Answer settles an approval, and the turn carries on.
func (c *Client) Answer(ctx context.Context, id, approvalID string, answer wire.Answer) (wire.Agent, error) {
	path := agentPath(id, "/approvals/"+url.PathEscape(approvalID))
	return agentOf(c.retry[wire.AgentAnswer](ctx, http.MethodPost, path, wire.Marshal(answer)))
}

// act calls one of the routes of wire.CanAct, once.
func (c *Client) act[T any](ctx context.Context, what, method, path string, body []byte) (answer T, err error) {
	if err := c.need(ctx, wire.CanAct, what); err != nil {
		return answer, err
	}
	return c.call[T](ctx, method, path, body)
}

// Compact starts a turn that replaces the model's view with a summary.
func (c *Client) Compact(ctx context.Context, id string) (wire.Agent, error) {
	return agentOf(c.act[wire.AgentAnswer](ctx, "compact", http.MethodPost, agentPath(id, "/compact"), nil))
}

// Shell starts a turn that runs the user's own command.
func (c *Client) Shell(ctx context.Context, id string, shell wire.Shell) (wire.Agent, error) {
	return agentOf(c.act[wire.AgentAnswer](ctx, "run commands", http.MethodPost, agentPath(id, "/shell"), wire.Marshal(shell)))
}

// Drop takes the file with this reference out of the model's view.
func (c *Client) Drop(ctx context.Context, id, fileURL string) (wire.Agent, error) {
	return agentOf(c.act[wire.AgentAnswer](ctx, "drop files", http.MethodPost, agentPath(id, "/drop"), wire.Marshal(wire.Drop{URL: fileURL})))
}

// Changes is what the turns from a message on did to the project's files. With
// no message it covers the whole conversation.
func (c *Client) Changes(ctx context.Context, id, fromMessageID string) (wire.Changes, error) {
	return c.act[wire.Changes](ctx, "show changes", http.MethodGet, agentPath(id, "/changes?from="+url.QueryEscape(fromMessageID)), nil)
}

// Undo takes back the file changes of the turns from a message on. With no
// message it takes back the newest turn that has any.
func (c *Client) Undo(ctx context.Context, id, fromMessageID string) (wire.Changes, error) {
	return c.act[wire.Changes](ctx, "undo", http.MethodPost, agentPath(id, "/undo"), wire.Marshal(wire.Point{MessageID: fromMessageID}))
}

// Fork copies a conversation up to and including a message, or all of it.
func (c *Client) Fork(ctx context.Context, id, throughMessageID string) (wire.Agent, error) {
	return agentOf(c.act[wire.AgentAnswer](ctx, "fork", http.MethodPost, agentPath(id, "/fork"), wire.Marshal(wire.Point{MessageID: throughMessageID})))
}

// Delete removes a conversation from disk, with the files that only it used.
func (c *Client) Delete(ctx context.Context, id string) (wire.Deleted, error) {
	return c.act[wire.Deleted](ctx, "delete conversations", http.MethodDelete, agentPath(id, ""), nil)
}
