package mcp

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/wire"
)

const (
	maxDescription = 4000 // characters; every request carries them
	maxTitle       = 200
	callTimeout    = 30 * time.Minute // a run with no screen has nobody to stop it
	hashedNameStem = 55               // leaves room for a hash in a name's 64 characters
)

// A tool is one of a server's tools.
type tool struct {
	link *link
	name string // the server's own for it
	spec tools.Spec
}

func newTool(l *link, t *sdk.Tool) *tool {
	return &tool{l, t.Name, tools.Spec{
		Name:        toolName(l.Name, t.Name),
		Description: wire.Cut(cmp.Or(t.Description, t.Title, t.Name), maxDescription),
		Schema:      schemaOf(t),
	}}
}

// toolName is mcp__SERVER__TOOL. Where that is too long, or might be another
// pair's too, it ends in a hash, so that no name depends on what other tools exist.
func toolName(server, name string) string {
	whole := "mcp__" + server + "__" + name
	valid := model.ToolName(whole)
	if valid == whole && !strings.Contains(server+"_", "__") {
		return whole
	}
	return fmt.Sprintf("%.*s_%.4x", hashedNameStem, valid, sha256.Sum256([]byte(server+"\x00"+name)))
}

// schemaOf is the tool's schema as a plain object, the only top level that
// providers take. The server still checks what is left out.
func schemaOf(t *sdk.Tool) json.RawMessage {
	given, _ := t.InputSchema.(map[string]any)
	schema := map[string]any{}
	maps.Copy(schema, given)
	properties := map[string]any{}
	for _, keyword := range []string{"oneOf", "anyOf", "allOf"} {
		branches, _ := schema[keyword].([]any)
		for _, branch := range branches {
			maps.Copy(properties, propertiesOf(branch))
		}
		delete(schema, keyword)
	}
	maps.Copy(properties, propertiesOf(given))
	for _, keyword := range []string{"$schema", "not", "enum"} {
		delete(schema, keyword)
	}
	schema["type"], schema["properties"] = "object", properties
	data, _ := json.Marshal(schema) // it came as JSON; and the keys are sorted, so the bytes never change
	return data
}

func propertiesOf(schema any) map[string]any {
	object, _ := schema.(map[string]any)
	properties, _ := object["properties"].(map[string]any)
	return properties
}

func (t *tool) Spec() tools.Spec { return t.spec }

// Review takes no notice of a server's word that a tool only reads.
func (t *tool) Review(_ context.Context, call tools.Call) (tools.Review, error) {
	review := tools.Review{Title: wire.Cut(string(call.Input), maxTitle), Writes: true}
	switch call.Mode {
	case wire.ApprovePlan:
		return review, fmt.Errorf("%s cannot be used in plan mode, since an MCP tool may change things", t.spec.Name)
	case wire.ApproveAll:
	default:
		review.Ask = &tools.Ask{Reason: fmt.Sprintf("MCP server %s would run %s, outside the sandbox, with %s", t.link.Name, t.name, call.Input), Outside: true}
	}
	return review, nil
}

func (t *tool) Run(ctx context.Context, call tools.Call) (tools.Result, error) {
	review, err := t.Review(ctx, call)
	if err != nil {
		return tools.Result{}, err
	}
	if review.Ask != nil && call.Approved == nil {
		return tools.Result{}, review.Ask
	}
	c, err := t.link.open(ctx)
	if err != nil {
		return tools.Result{}, err
	}
	params := &sdk.CallToolParams{Name: t.name}
	if len(call.Input) > 0 {
		params.Arguments = call.Input
	}
	if call.Progress != nil {
		token := rand.Text()
		params.SetProgressToken(token)
		t.link.progress.Store(token, call.Progress)
		defer t.link.progress.Delete(token)
	}

	// The SDK does not return while it writes to a server that has stopped reading.
	var answer *sdk.CallToolResult
	answered := make(chan error, 1)
	limited, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	defer context.AfterFunc(t.link.life, cancel)()
	go func() {
		var err error
		answer, err = c.session.CallTool(limited, params)
		answered <- err
	}()
	select {
	case err = <-answered:
	case <-limited.Done():
		err = limited.Err()
	}
	if err != nil {
		return tools.Result{}, cmp.Or(ctx.Err(), t.link.failed(limited, c, err))
	}
	return resultOf(ctx, t.name, answer)
}

// report hands a server's word of progress to the call that it is about.
func (l *link) report(p *sdk.ProgressNotificationParams) {
	token, _ := p.ProgressToken.(string)
	progress, ok := l.progress.Load(token)
	if !ok {
		return
	}
	count := fmt.Sprintf("%g", p.Progress)
	if p.Total > 0 {
		count += fmt.Sprintf(" of %g", p.Total)
	}
	progress.(func(string))(wire.Cut(cmp.Or(p.Message, count), maxTitle))
}
