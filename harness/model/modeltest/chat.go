package modeltest

import (
	"cmp"
	"fmt"

	"github.com/tidwall/gjson"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/wire"
)

func (j *judge) readChat(doc gjson.Result) {
	j.only(doc, "model stream stream_options reasoning_effort max_tokens tools messages")
	j.Effort = doc.Get("reasoning_effort").Str
	for _, t := range doc.Get("tools").Array() {
		j.Tools = append(j.Tools, function(t.Get("function")))
	}
	var previous string
	for i, m := range doc.Get("messages").Array() {
		role, content := m.Get("role").Str, m.Get("content")
		j.require(role != previous || role == "tool", "Conversation roles must alternate user/assistant/user/assistant/...")
		previous = role
		switch role {
		case "system":
			j.require(i == 0, "System message must be at the beginning.")
			j.System = content.Str
		case "user":
			blocks, plain := j.content(content, j.chatPart)
			j.add(wire.User, plain, blocks...)
		case "tool":
			j.require(content.Type == gjson.String, "messages[%d]: Image URLs are only allowed for messages with role 'user'", i)
			j.add(wire.User, false, j.result(m.Get("tool_call_id").Str, content, j.chatPart))
		default:
			j.require(role == "assistant", "messages[%d]: invalid role %q", i, role)
			j.chatAssistant(m)
		}
	}
}

func (j *judge) chatAssistant(m gjson.Result) {
	j.only(m, "role content reasoning_details tool_calls")
	var blocks []model.Block
	for _, detail := range m.Get("reasoning_details").Array() {
		text, signature := detail.Get("text").Str, detail.Get("signature").Str
		j.require(signature == j.server.sign(text), "Invalid `signature` in `thinking` block")
		blocks = append(blocks, model.Block{Kind: model.Reasoning, Text: text, Replay: &wire.Replay{Data: signature}})
	}
	thoughts := len(blocks)
	if text := m.Get("content").Str; text != "" {
		blocks = append(blocks, model.Block{Text: text})
	}
	for _, c := range m.Get("tool_calls").Array() {
		j.only(c, "id type function extra_content")
		id, signature := c.Get("id").Str, c.Get("extra_content.google.thought_signature")
		j.require(!signature.Exists() || signature.Str == j.server.sign(id), "Corrupted thought signature.")
		blocks = append(blocks, call(id, c.Get("function")))
	}
	j.require(len(blocks) > thoughts, "Assistant message must have either content or tool_calls")
	j.add(wire.Assistant, len(blocks) == 1 && blocks[0].Kind == model.Text, blocks...)
}

func (j *judge) chatPart(v gjson.Result) model.Block {
	if v.Get("type").Str == "image_url" {
		return j.dataURL("", v.Get("image_url.url").Str, "image/")
	}
	j.require(v.Get("type").Str == "text", "unsupported content[].type")
	return model.Block{Text: v.Get("text").Str}
}

type chatVoice struct {
	*answer
	calls int
}

func (v *chatVoice) chunk(delta object) {
	v.send("", object{"object": "chat.completion.chunk", "choices": []object{{"index": 0, "delta": delta, "finish_reason": nil}}})
}

func (v *chatVoice) start() {
	fmt.Fprint(v.w, ": processing\n\n")
	v.chunk(object{"role": "assistant", "content": nil})
}

func (v *chatVoice) begin() {
	if v.block.Kind == model.Call {
		id := v.id("call")
		v.chunk(object{"tool_calls": []object{{
			"index": v.calls, "id": id, "type": "function", "function": object{"name": v.block.Name, "arguments": ""},
			"extra_content": object{"google": object{"thought_signature": v.server.sign(id)}},
		}}})
	}
}

func (v *chatVoice) add(piece string) {
	switch v.block.Kind {
	case model.Reasoning:
		v.chunk(object{"reasoning": piece, "reasoning_details": []object{{"type": "reasoning.text", "index": v.index, "text": piece}}})
	case model.Call:
		v.chunk(object{"tool_calls": []object{{"index": v.calls, "function": object{"arguments": piece}}}})
	default:
		v.chunk(object{"content": piece})
	}
}

func (v *chatVoice) end() {
	switch v.block.Kind {
	case model.Reasoning:
		v.chunk(object{"reasoning_details": []object{{"type": "reasoning.text", "index": v.index, "signature": v.server.sign(v.text.String())}}})
	case model.Call:
		v.calls++
	}
}

// finish gives "stop" even after calls, as Gemini does.
func (v *chatVoice) finish(stop model.Stop) {
	reason := cmp.Or(map[model.Stop]string{model.TooLong: "length", model.Refused: "content_filter"}[stop], "stop")
	v.send("", object{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": reason}}})
	if t := v.tokens(); gjson.GetBytes(v.request.Body, "stream_options.include_usage").Bool() {
		v.send("", object{"choices": []object{}, "usage": object{
			"prompt_tokens": t.InputTokens, "completion_tokens": t.OutputTokens,
			"prompt_tokens_details": object{"cached_tokens": t.CachedInputTokens, "cache_write_tokens": t.CacheWriteTokens},
		}})
	}
	fmt.Fprint(v.w, "data: [DONE]\n\n")
	v.flush()
}
