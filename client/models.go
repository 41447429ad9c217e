package client

import (
	"context"
	"net/http"
	"slices"

	"github.com/staple/staple/wire"
)

// Models lists the models of the service's providers.
func (c *Client) Models(ctx context.Context) (wire.ModelList, error) {
	return c.get[wire.ModelList](ctx, "/api/models", nil)
}

// DefaultChoice is the model of a conversation that names none. Its Model is
// empty while the service has no provider.
func (c *Client) DefaultChoice(ctx context.Context) (wire.Choice, error) {
	preferences, err := c.get[wire.Preferences](ctx, "/api/account/preferences", nil)
	return preferences.CodingAgent, err
}

// SetDefaultChoice changes what DefaultChoice returns.
func (c *Client) SetDefaultChoice(ctx context.Context, choice wire.Choice) error {
	choice, err := c.settle(ctx, choice)
	if err != nil {
		return err
	}
	_, err = c.retry[wire.Preferences](ctx, http.MethodPut, "/api/account/preferences", wire.Marshal(wire.Preferences{CodingAgent: choice}))
	return err
}

// settle replaces wire.DefaultEffort with the middle one of the model's
// efforts, for a service with no additions, which takes only what it lists.
func (c *Client) settle(ctx context.Context, choice wire.Choice) (wire.Choice, error) {
	if choice.Effort != wire.DefaultEffort {
		return choice, nil
	}
	if known, err := c.additions(ctx); err != nil || len(known.Capabilities) > 0 {
		return choice, err
	}
	list, err := c.Models(ctx)
	if err != nil {
		return choice, err
	}
	i := slices.IndexFunc(list.Models, func(m wire.Model) bool { return m.ID == choice.Model && len(m.Efforts) > 0 })
	if i < 0 {
		return choice, wire.Invalid("this server has no model %q; `staple models` lists those that it has", choice.Model)
	}
	efforts := list.Models[i].Efforts
	choice.Effort = efforts[(len(efforts)-1)/2]
	return choice, nil
}
