package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/wire"
)

// A judge reads one request, and keeps the first reason to refuse it.
type judge struct {
	Request
	server *Server
	rules  rules
	status int
}

func (j *judge) refuseWith(status int, format string, args ...any) {
	if j.Refusal == "" {
		j.status, j.Refusal = status, fmt.Sprintf(format, args...)
	}
}

func (j *judge) require(ok bool, format string, args ...any) {
	if !ok {
		j.refuseWith(http.StatusBadRequest, format, args...)
	}
}

// only refuses the keys of v that are not among the space-separated known ones.
func (j *judge) only(v gjson.Result, known string) {
	v.ForEach(func(key, _ gjson.Result) bool {
		j.require(slices.Contains(strings.Fields(known), key.Str), "%s: Extra inputs are not permitted", key.Str)
		return true
	})
}

func (j *judge) examine() {
	if !authorised(j.Header) {
		j.refuseWith(http.StatusUnauthorized, "invalid API key")
	}
	j.require(json.Valid(j.Body) && utf8.Valid(j.Body), "the body is not valid JSON")
	doc := gjson.ParseBytes(j.Body)
	j.Model = doc.Get("model").Str
	limits := j.limits()
	if len(j.Body) > limits.RequestBytes {
		j.refuseWith(http.StatusRequestEntityTooLarge, "Request exceeds the maximum allowed number of bytes.")
	}
	j.require(j.Model != "", "model: Field required")
	j.require(doc.Get("stream").Bool(), "stream: this server only streams")
	switch j.API { // none of them lists a sampling parameter among its keys
	case model.Anthropic:
		j.readAnthropic(doc)
	case model.Responses:
		j.readResponses(doc)
	default:
		j.readChat(doc)
	}
	j.checkTools()
	j.checkTurns()
	j.Tokens = j.checkFiles(limits) + j.textTokens()
	j.require(j.Tokens <= limits.Window, vendors[j.API].overflow, j.Tokens, limits.Window)
}

func (j *judge) limits() Limits {
	usual, set := vendors[j.API].limits, j.rules.Limits
	if j.API == model.Anthropic && !j.adaptive() {
		usual.Window, usual.Images, usual.Pages = 200_000, 100, 100
	}
	return Limits{
		Window:       cmp.Or(set.Window, usual.Window),
		RequestBytes: cmp.Or(set.RequestBytes, usual.RequestBytes),
		Images:       cmp.Or(set.Images, usual.Images),
		Pages:        cmp.Or(set.Pages, usual.Pages),
	}
}

func identifier(s string, limit int) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"
	return s != "" && len(s) <= limit && strings.Trim(s, allowed) == ""
}

func (j *judge) checkTools() {
	names := map[string]bool{}
	for _, t := range j.Tools {
		j.require(identifier(t.Name, 64), "tools: name %q does not match ^[a-zA-Z0-9_-]{1,64}$", t.Name)
		j.require(!names[t.Name], "tools: Tool names must be unique.")
		j.require(gjson.GetBytes(t.Schema, "type").Str == "object", "tools: the schema of %s must have type object", t.Name)
		names[t.Name] = true
	}
}

func (j *judge) checkTurns() {
	j.require(len(j.Messages) > 0 && j.Messages[0].Role == wire.User, "messages: the first message must use the user role")
	j.require(j.Last().Role == wire.User, "messages: the conversation must end with a user message")
	ids := map[string]bool{}
	var waiting []string // calls of the previous message
	for i, m := range j.Messages {
		var calls []string
		for n, b := range m.Blocks {
			j.require(b.Kind == model.Text || (b.Kind == model.Call || b.Kind == model.Reasoning) == (m.Role == wire.Assistant),
				"messages.%d: a block is not permitted in a message of the %s", i, m.Role)
			switch b.Kind {
			case model.Text:
				j.require(strings.TrimSpace(b.Text) != "", "messages.%d: text content blocks must contain non-whitespace text", i)
			case model.Call:
				j.require(identifier(b.CallID, 40) && identifier(b.Name, 64), "messages.%d: a call's id and name must match ^[a-zA-Z0-9_-]+$", i)
				j.require(!ids[b.CallID], "messages.%d: `tool_use` ids must be unique", i)
				j.require(json.Valid(b.Input) && gjson.ParseBytes(b.Input).IsObject(), "messages.%d: invalid tool call arguments", i)
				ids[b.CallID], calls = true, append(calls, b.CallID)
			case model.Result:
				j.require(n == 0 || m.Blocks[n-1].Kind == model.Result, "messages.%d: `tool_result` blocks must come first", i)
				j.require(slices.Contains(waiting, b.CallID), "messages.%d: unexpected `tool_use_id` found in `tool_result` blocks: %s", i, b.CallID)
				waiting = slices.DeleteFunc(waiting, func(id string) bool { return id == b.CallID })
			}
		}
		j.require(len(waiting) == 0, "messages.%d: `tool_use` ids were found without `tool_result` blocks immediately after: %s", i, waiting)
		waiting = calls
	}
}

// textTokens counts four bytes as a token.
func (j *judge) textTokens() int {
	n := len(j.System)
	for _, t := range j.Tools {
		n += len(t.Name) + len(t.Description) + len(t.Schema)
	}
	for _, m := range j.Messages {
		for _, b := range m.Blocks {
			n += len(b.Text) + len(b.Input)
		}
	}
	return n/4 + 1
}

// content reads a plain string, or a list of parts with part.
func (j *judge) content(v gjson.Result, part func(gjson.Result) model.Block) (blocks []model.Block, plain bool) {
	if v.Type == gjson.String {
		return []model.Block{{Text: v.Str}}, true
	}
	for _, p := range v.Array() {
		blocks = append(blocks, part(p))
	}
	j.require(len(blocks) > 0, "messages: all messages must have non-empty content")
	return blocks, false
}

// result reads the content of a call's result.
func (j *judge) result(id string, v gjson.Result, part func(gjson.Result) model.Block) model.Block {
	result := model.Block{Kind: model.Result, CallID: id}
	blocks, _ := j.content(v, part)
	for _, b := range blocks {
		if b.Kind == model.File {
			result.Files = append(result.Files, b)
		} else {
			j.require(strings.TrimSpace(b.Text) != "", "messages: the text of a result must be non-empty")
			result.Text += b.Text
		}
	}
	return result
}
