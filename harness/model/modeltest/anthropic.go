package modeltest

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/wire"
)

// adaptive reports whether the Claude model is newer than those that need a thinking budget.
func (j *judge) adaptive() bool { return !strings.Contains(j.Model, "-4-5") }

func (j *judge) readAnthropic(doc gjson.Result) {
	j.require(j.Header.Get("anthropic-version") != "", "anthropic-version: header is required")
	j.only(doc, "model stream max_tokens thinking output_config cache_control tools system messages")
	j.require(doc.Get("max_tokens").Int() > 0, "max_tokens: Field required")
	j.Effort = doc.Get("output_config.effort").Str
	if system := doc.Get("system"); system.Exists() {
		j.System = j.result("", system, j.anthropicBlock).Text
	}
	for _, t := range doc.Get("tools").Array() {
		j.Tools = append(j.Tools, model.Tool{Name: t.Get("name").Str, Description: t.Get("description").Str, Schema: []byte(t.Get("input_schema").Raw)})
	}
	for _, m := range doc.Get("messages").Array() {
		blocks, plain := j.content(m.Get("content"), j.anthropicBlock)
		j.add(wire.Role(m.Get("role").Str), plain, blocks...)
		j.require(len(blocks) == 0 || blocks[len(blocks)-1].Kind != model.Reasoning, "The final block in an assistant message cannot be `thinking`.")
	}

	thinking := doc.Get("thinking")
	j.only(thinking, "type display budget_tokens") // like a gateway, it does not know block_binding
	mode, budget := thinking.Get("type").Str, thinking.Get("budget_tokens").Int()
	if j.adaptive() {
		j.require(mode == "" || mode == "adaptive" && budget == 0, "thinking.type.%s is not supported for this model.", mode)
	} else {
		j.require(mode != "adaptive" && j.Effort == "", "adaptive thinking and effort are not supported on this model")
		j.require(mode == "" || budget >= 1024 && budget < doc.Get("max_tokens").Int(), "budget_tokens must be from 1024 to below max_tokens")
	}
	j.checkSignatures()
}

func (j *judge) anthropicBlock(v gjson.Result) model.Block {
	switch kind := v.Get("type").Str; kind {
	case "text":
		j.only(v, "type text cache_control")
		return model.Block{Text: v.Get("text").Str}
	case "image", "document":
		j.only(v, "type source title cache_control")
		source := v.Get("source")
		file := j.file(v.Get("title").Str, source.Get("media_type").Str, source.Get("data").Str)
		j.require((kind == "document") == (file.MediaType == wire.PDF), "%s.source.media_type: %s is not permitted", kind, file.MediaType)
		return file
	case "thinking":
		j.only(v, "type thinking signature")
		j.require(v.Get("thinking").Exists(), "thinking.thinking: Field required")
		return model.Block{Kind: model.Reasoning, Text: v.Get("thinking").Str, Replay: &wire.Replay{Data: v.Get("signature").Str}}
	case "redacted_thinking":
		j.only(v, "type data")
		return model.Block{Kind: model.Reasoning, Replay: &wire.Replay{Data: v.Get("data").Str}}
	case "tool_use":
		j.only(v, "type id name input cache_control")
		return model.Block{Kind: model.Call, CallID: v.Get("id").Str, Name: v.Get("name").Str, Input: []byte(v.Get("input").Raw)}
	case "tool_result":
		j.only(v, "type tool_use_id content is_error cache_control")
		result := j.result(v.Get("tool_use_id").Str, v.Get("content"), j.anthropicBlock)
		result.Failed = v.Get("is_error").Bool()
		j.require(!result.Failed || result.Files == nil, "tool_result: all content must be type `text` if `is_error` is true")
		return result
	default:
		j.require(false, "content: the tag %q does not match any of the expected tags", kind)
		return model.Block{}
	}
}

// A signature has three parts, a dot apart: of the thinking's own text, of all
// that came before its message, and of the thinking before it. The oldest
// thinking may so be left out, but none from the middle.
func (j *judge) checkSignatures() {
	var previous string
	for i, prefix := range j.prefixes()[:len(j.Messages)] {
		for _, b := range j.Messages[i].Blocks {
			if b.Kind != model.Reasoning {
				continue
			}
			own, rest, _ := strings.Cut(b.Replay.Data, ".")
			before, follows, _ := strings.Cut(rest, ".")
			j.require(own == j.server.sign(b.Text), "messages.%d: Invalid `signature` in `thinking` block", i)
			j.require(!j.adaptive() || before == prefix && (previous == "" || follows == previous),
				"messages.%d: Invalid `signature` in `thinking` block. The block is bound to a different conversation.", i)
			previous = own
		}
	}
}

// prefixes is a hash of all that comes before each message, then of the whole request.
func (r Request) prefixes() (sums []string) {
	h := sha256.New()
	tools := slices.SortedFunc(slices.Values(r.Tools), func(a, b model.Tool) int { return cmp.Compare(a.Name, b.Name) })
	fmt.Fprintf(h, "%q%q", r.System, tools)
	for _, m := range r.Messages {
		sums = append(sums, fmt.Sprintf("%.8x", h.Sum(nil)))
		for _, outer := range m.Blocks {
			for _, b := range append([]model.Block{outer}, outer.Files...) {
				if b.Kind != model.Reasoning {
					fmt.Fprintf(h, "%s%q%q%q%q%t", m.Role, b.Text, b.Name, b.CallID, b.Input, b.Failed)
					h.Write(b.Data)
				}
			}
		}
	}
	return append(sums, fmt.Sprintf("%.8x", h.Sum(nil)))
}

type anthropicVoice struct {
	*answer
	previous string // the first part of the newest signature
}

func (v *anthropicVoice) start() {
	for _, b := range v.request.Blocks(model.Reasoning) {
		v.previous, _, _ = strings.Cut(b.Replay.Data, ".")
	}
	t := v.tokens()
	v.send("message_start", object{"message": object{
		"id": v.id("msg"), "type": "message", "role": "assistant", "model": v.request.Model, "content": []object{},
		"usage": object{
			"input_tokens": t.InputTokens - t.CachedInputTokens - t.CacheWriteTokens, "output_tokens": 1,
			"cache_read_input_tokens": t.CachedInputTokens, "cache_creation_input_tokens": t.CacheWriteTokens,
		},
	}})
	v.send("ping", object{})
}

func (v *anthropicVoice) begin() {
	block := object{"type": "text", "text": ""}
	switch v.block.Kind {
	case model.Reasoning:
		block = object{"type": "thinking", "thinking": "", "signature": ""}
	case model.Call:
		block = object{"type": "tool_use", "id": v.id("toolu"), "name": v.block.Name, "input": object{}}
	}
	v.send("content_block_start", object{"index": v.index, "content_block": block})
}

func (v *anthropicVoice) add(piece string) {
	switch v.block.Kind {
	case model.Reasoning:
		v.delta("thinking_delta", "thinking", piece)
	case model.Call:
		v.delta("input_json_delta", "partial_json", piece)
	default:
		v.delta("text_delta", "text", piece)
	}
}

func (v *anthropicVoice) delta(kind, key, piece string) {
	v.send("content_block_delta", object{"index": v.index, "delta": object{"type": kind, key: piece}})
}

func (v *anthropicVoice) end() {
	if v.block.Kind == model.Reasoning {
		own := v.server.sign(v.text.String())
		v.delta("signature_delta", "signature", own+"."+v.request.prefixes()[len(v.request.Messages)]+"."+v.previous)
		v.previous = own
	}
	v.send("content_block_stop", object{"index": v.index})
}

func (v *anthropicVoice) finish(stop model.Stop) {
	reason := map[model.Stop]string{model.Finished: "end_turn", model.TooLong: "max_tokens", model.Refused: "refusal", model.Paused: "pause_turn"}[stop]
	if stop == model.Finished && v.called {
		reason = "tool_use"
	}
	v.send("message_delta", object{"delta": object{"stop_reason": reason}, "usage": object{"output_tokens": v.tokens().OutputTokens}})
	v.send("message_stop", object{})
}
