package model

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/staple/staple/wire"
)

type chatRequest struct {
	Model   string `json:"model"`
	Stream  bool   `json:"stream"`
	Options struct {
		Usage bool `json:"include_usage"`
	} `json:"stream_options"`
	Effort   string        `json:"reasoning_effort,omitzero"`
	CacheKey string        `json:"prompt_cache_key,omitzero"`
	Cache    cacheControl  `json:"cache_control,omitzero"`
	Tools    []chatTool    `json:"tools,omitzero"`
	Messages []chatMessage `json:"messages"`
}

type chatTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type chatMessage struct {
	Role      string            `json:"role"`
	CallID    string            `json:"tool_call_id,omitzero"`
	Content   content[chatPart] `json:"content,omitzero"`
	Reasoning string            `json:"reasoning_content,omitzero"`
	Details   []chatDetail      `json:"reasoning_details,omitzero"`
	Calls     []chatToolCall    `json:"tool_calls,omitzero"`
}

type chatPart struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitzero"`
	Image struct {
		URL inline `json:"url"`
	} `json:"image_url,omitzero"`
	File struct {
		Name string `json:"filename"`
		Data inline `json:"file_data"`
	} `json:"file,omitzero"`
}

type chatToolCall struct {
	Index    int    `json:"index,omitzero"` // only in a stream
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content,omitzero"` // holds Gemini's thought signature
}

// A chatDetail is one of OpenRouter's reasoning_details.
type chatDetail struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitzero"`
	Format    string `json:"format,omitzero"`
	Index     *int   `json:"index,omitzero"`
	Text      string `json:"text,omitzero"`
	Summary   string `json:"summary,omitzero"`
	Data      string `json:"data,omitzero"`
	Signature string `json:"signature,omitzero"`
}

// A chatReplay is what reasoning or a call needs, besides its Block, to be
// sent back.
type chatReplay struct {
	Echo      bool            `json:"echo,omitzero"` // it came as reasoning_content, and such servers want it back
	Details   []chatDetail    `json:"details,omitzero"`
	Arguments string          `json:"arguments,omitzero"`
	Extra     json.RawMessage `json:"extra,omitzero"`
}

// unsignedByGemini is the signature that Google documents for a call that
// Gemini did not make. With none at all it refuses the request.
const unsignedByGemini = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

func (m *remote) chatCall(req Request, r *reply) exchange {
	out := chatRequest{Model: m.name, Stream: true, Effort: req.Effort}
	out.Options.Usage = true
	switch {
	case m.at(openAIHost):
		out.CacheKey = wire.Cut(req.CacheKey, maxCacheKey)
	case m.at(openRouterHost) && strings.HasPrefix(m.name, "anthropic/"):
		out.Cache.Type = "ephemeral"
	}
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, chatTool{"function", function(t)})
	}
	if !blank(req.System) {
		out.Messages = append(out.Messages, chatMessage{Role: "system", Content: content[chatPart]{text: req.System}})
	}
	for _, msg := range req.Messages {
		if msg.Role != wire.Assistant {
			out.Messages = append(out.Messages, chatUser(msg)...)
			continue
		}
		said := chatAssistant(msg)
		if m.at(geminiHost) && said.Calls != nil && said.Calls[0].Extra == nil {
			said.Calls[0].Extra = []byte(unsignedByGemini)
		}
		out.Messages = append(out.Messages, said)
	}
	return exchange{
		encode: func() (body, error) { return newBody(out) },
		event:  (&chatStream{server: m.server, reply: r}).event,
	}
}

// chatUser keeps tool messages to plain text, which is all that servers take
// there. The results' files go in the one user message that follows them.
func chatUser(msg Message) []chatMessage {
	var messages []chatMessage
	var shown []Block
	outputs, rest := results(msg)
	for _, b := range outputs {
		messages = append(messages, chatMessage{Role: "tool", CallID: b.CallID, Content: content[chatPart]{text: resultText(b)}})
		for _, file := range b.Files {
			shown = append(shown, Block{Text: fmt.Sprintf("%s, from tool call %s:", cmp.Or(file.Name, "A file"), b.CallID)}, file)
		}
	}
	if shown = append(shown, rest...); shown != nil {
		messages = append(messages, chatMessage{Role: "user", Content: contentOf(shown, chatInput)})
	}
	return messages
}

func chatAssistant(msg Message) chatMessage {
	out := chatMessage{Role: "assistant"}
	var texts []string
	for _, b := range msg.Blocks {
		replay := recall[chatReplay](b)
		switch b.Kind {
		case Reasoning:
			out.Details = append(out.Details, replay.Details...)
			if replay.Echo {
				out.Reasoning += b.Text
			}
		case Call:
			call := chatToolCall{ID: b.CallID, Type: "function", Extra: replay.Extra}
			call.Function.Name, call.Function.Arguments = b.Name, cmp.Or(replay.Arguments, string(b.Input))
			out.Calls = append(out.Calls, call)
		default:
			texts = append(texts, b.Text)
		}
	}
	out.Content.text = strings.Join(texts, "\n\n")
	return out
}

func chatInput(b Block) chatPart {
	var part chatPart
	switch {
	case b.Kind != File:
		part.Type, part.Text = "text", b.Text
	case b.MediaType == wire.PDF:
		part.Type, part.File.Name, part.File.Data = "file", pdfName(b), dataURL(b)
	default:
		part.Type, part.Image.URL = "image_url", dataURL(b)
	}
	return part
}
