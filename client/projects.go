package client

import (
	"cmp"
	"context"
	"net/http"
	"path/filepath"
	"slices"

	"github.com/staple/staple/wire"
)

// Projects lists the account's projects, newest first.
func (c *Client) Projects(ctx context.Context) ([]wire.Plan, error) {
	list, err := c.get[wire.PlanList](ctx, "/api/plans", nil)
	return list.Plans, err
}

// Project returns the project for a directory, creating it if need be. A server
// that cannot work in that directory gives the project named after it: in the
// folder of that name under its root, or else in a new one.
func (c *Client) Project(ctx context.Context, directory string) (wire.Plan, error) {
	name := cmp.Or(wire.Trim(wire.Cut(filepath.Base(directory), wire.MaxTitle)), "project")
	byDirectory, err := c.Can(ctx, wire.CanDirectories)
	if err != nil {
		return wire.Plan{}, err
	}
	if byDirectory {
		if plan, err := c.addProject(ctx, name, directory); c.embedded || !wire.Is(err, wire.InvalidRequest) {
			return plan, err
		}
	}
	plans, err := c.Projects(ctx)
	if err != nil {
		return wire.Plan{}, err
	}
	i := slices.IndexFunc(plans, func(p wire.Plan) bool { return p.Directory == directory })
	if i < 0 {
		i = slices.IndexFunc(plans, func(p wire.Plan) bool { return p.Name == name })
	}
	if i >= 0 {
		return plans[i], nil
	}
	if byDirectory {
		if plan, err := c.addProject(ctx, name, name); !wire.Is(err, wire.InvalidRequest) {
			return plan, err
		}
	}
	return c.addProject(ctx, name, "")
}

func (c *Client) addProject(ctx context.Context, name, directory string) (wire.Plan, error) {
	request := c.retry[wire.PlanAnswer]
	if directory == "" { // a repeat would make a second folder
		request = c.call[wire.PlanAnswer]
	}
	answer, err := request(ctx, http.MethodPost, "/api/plans", wire.Marshal(wire.NewPlan{Name: name, Directory: directory}))
	return answer.Plan, err
}
