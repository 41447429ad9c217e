package client

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/staple/staple/wire"
)

// A Query picks conversations. The zero value picks all that are not archived.
type Query struct {
	Words     string // any text; a conversation matches if one message holds every word
	ProjectID string
	IDPrefix  string
	Archived  bool // include archived conversations
	Limit     int  // 0 means all
}

// Search lists conversations, most recently used first. On a service that
// cannot search, Words are looked for in titles alone.
func (c *Client) Search(ctx context.Context, q Query) ([]wire.Found, error) {
	can, err := c.Can(ctx, wire.CanSearch)
	if err != nil {
		return nil, err
	}
	query := url.Values{}
	if q.Archived {
		query.Set("archived", "include")
	}
	if !can {
		return c.searchTitles(ctx, q, query)
	}
	query.Set("q", q.Words)
	query.Set("plan", q.ProjectID)
	query.Set("id", q.IDPrefix)
	query.Set("limit", strconv.Itoa(q.Limit))
	list, err := c.get[wire.FoundList](ctx, "/api/search", query)
	return list.Agents, err
}

func (c *Client) searchTitles(ctx context.Context, q Query, query url.Values) ([]wire.Found, error) {
	plans, err := c.Projects(ctx)
	if err != nil {
		return nil, err
	}
	var found []wire.Found
	for _, plan := range plans {
		if q.ProjectID != "" && q.ProjectID != plan.ID {
			continue
		}
		list, err := c.get[wire.AgentList](ctx, "/api/plans/"+url.PathEscape(plan.ID)+"/agents", query)
		if err != nil {
			return nil, err
		}
		for _, agent := range list.Agents {
			if strings.HasPrefix(agent.ID, q.IDPrefix) && strings.Contains(strings.ToLower(agent.Name()), strings.ToLower(q.Words)) {
				agent.UpdatedAt = cmp.Or(agent.UpdatedAt, agent.CreatedAt)
				found = append(found, wire.Found{Agent: agent, Project: plan.Name})
			}
		}
	}
	slices.SortStableFunc(found, func(a, b wire.Found) int { return cmp.Compare(b.UpdatedAt, a.UpdatedAt) })
	return found[:min(len(found), cmp.Or(q.Limit, len(found)))], nil
}

// Find returns the one conversation whose id begins with prefix.
func (c *Client) Find(ctx context.Context, prefix string) (wire.Found, error) {
	found, err := c.Search(ctx, Query{IDPrefix: strings.ToLower(prefix), Archived: true, Limit: 2})
	switch {
	case err != nil:
		return wire.Found{}, err
	case len(found) == 0 || prefix == "":
		return wire.Found{}, wire.Refuse(wire.NotFound, "no conversation has the id %q; `staple history --all` lists them", prefix)
	case len(found) > 1:
		return wire.Found{}, wire.Invalid("several conversations have an id that begins with %q; give more of it", prefix)
	}
	return found[0], nil
}

// Latest returns a project's most recently used conversation.
func (c *Client) Latest(ctx context.Context, projectID string) (wire.Found, error) {
	found, err := c.Search(ctx, Query{ProjectID: projectID, Limit: 1})
	if err != nil {
		return wire.Found{}, err
	}
	if len(found) == 0 {
		return wire.Found{}, wire.Refuse(wire.NotFound, "this project has no conversation yet")
	}
	return found[0], nil
}

// Images pages through every attached image, newest first, in one project or
// with "" in all. Pass 0, then each answer's Older.
func (c *Client) Images(ctx context.Context, projectID string, before int64) (wire.ImageList, error) {
	if err := c.need(ctx, wire.CanSearch, "list images"); err != nil {
		return wire.ImageList{}, err
	}
	return c.get[wire.ImageList](ctx, "/api/images", url.Values{"plan": {projectID}, "before": {strconv.FormatInt(before, 10)}})
}
