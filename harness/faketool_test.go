package harness_test

import (
	"context"
	"encoding/json"

	"github.com/staple/staple/harness/tools"
)

// A tool is one of the app's own, which does what a test says.
type tool struct {
	name, description string
	ask               *tools.Ask
	run               func(context.Context, tools.Call) (tools.Result, error)
}

func (t tool) Spec() tools.Spec {
	return tools.Spec{Name: t.name, Description: "A tool. " + t.description, Schema: json.RawMessage(`{"type": "object", "properties": {}}`)}
}

func (t tool) Review(context.Context, tools.Call) (tools.Review, error) {
	return tools.Review{Title: "title of " + t.name, Ask: t.ask}, nil
}

func (t tool) Run(ctx context.Context, call tools.Call) (tools.Result, error) {
	return t.run(ctx, call)
}

func gives(name string, result tools.Result) tool {
	return tool{name: name, run: func(context.Context, tools.Call) (tools.Result, error) { return result, nil }}
}

func (c *chat) offer(offered ...tools.Tool) {
	c.Tools = func(context.Context) ([]tools.Tool, []string) { return offered, nil }
}
