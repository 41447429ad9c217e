package client

import (
	"context"
	"net/http"
	"path/filepath"
	"slices"

	"github.com/staple/staple/wire"
)

// Projects lists the account's projects, newest first.
func (c *Client) Projects(ctx context.Context) ([]wire.Plan, error) {
	list, err := get[wire.PlanList](ctx, c, "/api/plans", nil)
	return list.Plans, err
}

// Project returns the project for a directory, creating it if need be. On a
// server that cannot work in that directory, it is the project named after it.
func (c *Client) Project(ctx context.Context, directory string) (wire.Plan, error) {
	name := wire.Trim(wire.Cut(filepath.Base(directory), wire.MaxTitle))
	if name == "" {
		name = "project"
	}
	byDirectory, err := c.Can(ctx, wire.CanDirectories)
	if err != nil {
		return wire.Plan{}, err
	}
	if byDirectory {
		answer, err := retry[wire.PlanAnswer](ctx, c, http.MethodPost, "/api/plans", wire.Marshal(wire.NewPlan{Name: name, Directory: directory}))
		if c.embedded || !wire.Is(err, wire.InvalidRequest) {
			return answer.Plan, err
		}
	}
	plans, err := c.Projects(ctx)
	if err != nil {
		return wire.Plan{}, err
	}
	if i := slices.IndexFunc(plans, func(p wire.Plan) bool { return p.Name == name }); i >= 0 {
		return plans[i], nil
	}
	answer, err := call[wire.PlanAnswer](ctx, c, http.MethodPost, "/api/plans", wire.Marshal(wire.NewPlan{Name: name}))
	return answer.Plan, err
}
