package model

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/staple/staple/wire"
)

// The messages come last in each API's request, so that a longer history only
// appends to its bytes.
type anthropicRequest struct {
	Model     string            `json:"model"`
	Stream    bool              `json:"stream"`
	MaxTokens int               `json:"max_tokens"`
	Thinking  anthropicThinking `json:"thinking,omitzero"`
	Output    struct {
		Effort string `json:"effort"`
	} `json:"output_config,omitzero"`
	Cache    cacheControl       `json:"cache_control"` // moves with the end of the history
	Tools    []anthropicTool    `json:"tools,omitzero"`
	System   []anthropicBlock   `json:"system,omitzero"`
	Messages []anthropicMessage `json:"messages"`
}

type cacheControl struct {
	Type string `json:"type"`
}

type anthropicThinking struct {
	Type    string `json:"type"`
	Display string `json:"display,omitzero"`
	Budget  int    `json:"budget_tokens,omitzero"`
	Binding struct {
		OnMismatch string `json:"prefix_mismatch_behavior"`
	} `json:"block_binding,omitzero"`
}

type anthropicTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"input_schema"`
}

type anthropicMessage struct {
	Role    wire.Role               `json:"role"`
	Content content[anthropicBlock] `json:"content"`
}

type anthropicBlock struct {
	Type   string `json:"type"`
	Text   string `json:"text,omitzero"`
	Title  string `json:"title,omitzero"`
	Source struct {
		Type      string `json:"type"`
		MediaType string `json:"media_type"`
		Data      inline `json:"data"`
	} `json:"source,omitzero"`
	Thinking *string `json:"thinking,omitzero"`
	anthropicReplay
	ID      string                   `json:"id,omitzero"`
	Name    string                   `json:"name,omitzero"`
	Input   json.RawMessage          `json:"input,omitzero"`
	UseID   string                   `json:"tool_use_id,omitzero"`
	Content *content[anthropicBlock] `json:"content,omitzero"`
	Failed  bool                     `json:"is_error,omitzero"`
	Cache   cacheControl             `json:"cache_control,omitzero"`
}

// An anthropicReplay is the signature of thinking, or redacted thinking itself.
type anthropicReplay struct {
	Signature string `json:"signature,omitzero"`
	Redacted  string `json:"data,omitzero"`
}

const (
	unknownOutput = 8192 // max_tokens is required, and few models refuse this much
	minBudget     = 1024 // the API's least thinking budget
	bindingBeta   = "thinking-binding-controls-2026-08-01"
)

func (m *remote) anthropicCall(req Request, p profile, r *reply) exchange {
	out := anthropicRequest{Model: m.name, Stream: true, MaxTokens: cmp.Or(p.MaxOutput, unknownOutput), Cache: cacheControl{"ephemeral"}}
	call := exchange{event: (&anthropicStream{server: m.server, reply: r}).event}
	if p.thinking == budgeted {
		if budget := min(thinkingBudget(req.Effort), out.MaxTokens/2); budget >= minBudget && mayThink(req.Messages) {
			out.Thinking = anthropicThinking{Type: "enabled", Budget: budget}
		}
	} else {
		out.Output.Effort = req.Effort
	}
	if p.thinking == adaptive || p.thinking == bound {
		out.Thinking = anthropicThinking{Type: "adaptive", Display: "summarized"}
	}
	if p.thinking == bound && m.at(anthropicHost) {
		out.Thinking.Binding.OnMismatch, call.beta = "drop_block", bindingBeta
	}
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, anthropicTool(t))
	}
	if !blank(req.System) { // its own cache entry outlives a compaction
		out.System = []anthropicBlock{{Type: "text", Text: req.System, Cache: out.Cache}}
	}
	for _, msg := range req.Messages {
		blocks := slices.DeleteFunc(msg.Blocks, func(b Block) bool {
			return b.Kind == Reasoning && recall[anthropicReplay](b) == anthropicReplay{}
		})
		for blocks[len(blocks)-1].Kind == Reasoning { // a message may not end in thinking
			blocks = blocks[:len(blocks)-1]
		}
		out.Messages = append(out.Messages, anthropicMessage{msg.Role, contentOf(blocks, anthropicPart)})
	}
	call.encode = func() (body, error) { return newBody(out) }
	return call
}

func thinkingBudget(effort string) int {
	switch effort {
	case "low":
		return 2048
	case "high":
		return 24_576
	}
	return 8192
}

// mayThink reports whether a model with a thinking budget can be given one:
// a run of tool calls that began without thinking has to end without it.
func mayThink(messages []Message) bool {
	may := true
	for i := len(messages) - 1; i > 0 && messages[i].Blocks[0].Kind == Result; i -= 2 {
		may = messages[i-1].Blocks[0].Kind == Reasoning
	}
	return may
}

func anthropicPart(b Block) anthropicBlock {
	switch b.Kind {
	case File:
		part := anthropicBlock{Type: "image"}
		if b.MediaType == wire.PDF {
			part.Type, part.Title = "document", b.Name
		}
		part.Source.Type, part.Source.MediaType, part.Source.Data = "base64", b.MediaType, inline{data: b.Data}
		return part
	case Reasoning:
		replay := recall[anthropicReplay](b)
		if replay.Redacted != "" {
			return anthropicBlock{Type: "redacted_thinking", anthropicReplay: replay}
		}
		return anthropicBlock{Type: "thinking", Thinking: new(b.Text), anthropicReplay: replay}
	case Call:
		return anthropicBlock{Type: "tool_use", ID: b.CallID, Name: b.Name, Input: b.Input}
	case Result:
		output := contentOf(append([]Block{{Text: b.Text}}, b.Files...), anthropicPart)
		// A result that is marked as an error may hold nothing but text.
		return anthropicBlock{Type: "tool_result", UseID: b.CallID, Content: &output, Failed: b.Failed && len(b.Files) == 0}
	}
	return anthropicBlock{Type: "text", Text: b.Text}
}
