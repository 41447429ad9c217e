package modeltest

import (
	"strings"

	"github.com/tidwall/gjson"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/wire"
)

func (j *judge) readResponses(doc gjson.Result) {
	j.only(doc, "model stream store include prompt_cache_key reasoning max_output_tokens tools instructions input")
	j.require(doc.Get("store").Type == gjson.False, "store: this organisation keeps no data, so it must be false")
	j.require(len(doc.Get("prompt_cache_key").Str) <= 64, "prompt_cache_key: string too long")
	j.System, j.Effort = doc.Get("instructions").Str, doc.Get("reasoning.effort").Str
	for _, t := range doc.Get("tools").Array() {
		j.Tools = append(j.Tools, function(t))
	}
	items := doc.Get("input").Array()
	for i, item := range items {
		id := item.Get("id").Str
		// The id of what followed reasoning ends in the reasoning's own.
		if _, reasoning, ok := strings.Cut(id, "-"); ok && !strings.HasPrefix(id, "rs") {
			j.require(i > 0 && items[i-1].Get("id").Str == reasoning, "Item '%s' was provided without its required 'reasoning' item.", id)
		}
		switch kind := item.Get("type").Str; kind {
		case "message":
			j.only(item, "type id role status phase content")
			role := wire.Role(item.Get("role").Str)
			for _, part := range item.Get("content.#.type").Array() {
				j.require((part.Str == "output_text") == (role == wire.Assistant), "Invalid value: '%s' in a message of the %s.", part.Str, role)
			}
			blocks, plain := j.content(item.Get("content"), j.responsesPart)
			j.add(role, plain, blocks...)
		case "reasoning":
			j.only(item, "type id summary encrypted_content")
			encrypted := item.Get("encrypted_content").Str
			j.require(item.Get("summary").IsArray(), "Missing required parameter: 'input[%d].summary'.", i)
			j.require(encrypted == j.server.sign(id), "The encrypted content for item %s could not be verified.", id)
			j.require(i+1 < len(items) && strings.HasSuffix(items[i+1].Get("id").Str, "-"+id),
				"Item '%s' of type 'reasoning' was provided without its required following item.", id)
			j.add(wire.Assistant, false, model.Block{Kind: model.Reasoning, Text: item.Get("summary.0.text").Str, Replay: &wire.Replay{Data: encrypted}})
		case "function_call":
			j.only(item, "type id call_id name arguments")
			j.add(wire.Assistant, false, call(item.Get("call_id").Str, item))
		case "function_call_output":
			j.only(item, "type call_id output")
			j.add(wire.User, false, j.result(item.Get("call_id").Str, item.Get("output"), j.responsesPart))
		default:
			j.require(false, "Invalid value: '%s' for 'input[%d].type'.", kind, i)
		}
	}
}

func function(v gjson.Result) model.Tool {
	return model.Tool{Name: v.Get("name").Str, Description: v.Get("description").Str, Schema: []byte(v.Get("parameters").Raw)}
}

func call(id string, v gjson.Result) model.Block {
	return model.Block{Kind: model.Call, CallID: id, Name: v.Get("name").Str, Input: []byte(v.Get("arguments").Str)}
}

func (j *judge) responsesPart(v gjson.Result) model.Block {
	switch kind := v.Get("type").Str; kind {
	case "input_image":
		return j.dataURL("", v.Get("image_url").Str, "image/")
	case "input_file":
		name := v.Get("filename").Str
		j.require(strings.HasSuffix(name, ".pdf"), "The file type you uploaded is not supported.")
		return j.dataURL(name, v.Get("file_data").Str, wire.PDF)
	default:
		j.require(kind == "input_text" || kind == "output_text", "Invalid value: '%s' for a content type.", kind)
		return model.Block{Text: v.Get("text").Str}
	}
}

type responsesVoice struct {
	*answer
	reasoning string // the id of the previous item, if that was reasoning
}

func (v *responsesVoice) start() {
	v.send("response.created", object{"response": object{"id": v.id("resp"), "status": "in_progress", "error": nil}})
}

func (v *responsesVoice) itemID() string {
	id := v.id(map[model.Kind]string{model.Text: "msg", model.Reasoning: "rs", model.Call: "fc"}[v.block.Kind])
	if v.reasoning != "" {
		id += "-" + v.reasoning
	}
	return id
}

// item is the open block as far as it has come.
func (v *responsesVoice) item() object {
	item, text := object{"id": v.itemID()}, v.text.String()
	switch v.block.Kind {
	case model.Reasoning:
		item["type"], item["summary"], item["encrypted_content"] = "reasoning", []object{}, "incomplete"
		if text != "" {
			item["summary"] = []object{{"type": "summary_text", "text": text}}
		}
	case model.Call:
		item["type"], item["call_id"], item["name"], item["arguments"] = "function_call", v.id("call"), v.block.Name, text
	default:
		item["type"], item["role"], item["phase"] = "message", "assistant", "commentary"
		item["content"] = []object{{"type": "output_text", "text": text, "annotations": []object{}}}
	}
	return item
}

func (v *responsesVoice) begin() {
	v.send("response.output_item.added", object{"output_index": v.index, "item": v.item()})
}

func (v *responsesVoice) add(piece string) {
	kind := map[model.Kind]string{model.Text: "output_text", model.Reasoning: "reasoning_summary_text", model.Call: "function_call_arguments"}[v.block.Kind]
	v.send("response."+kind+".delta", object{"output_index": v.index, "item_id": v.itemID(), "delta": piece})
}

func (v *responsesVoice) end() {
	item, id := v.item(), v.itemID()
	v.reasoning = ""
	if v.block.Kind == model.Reasoning {
		item["encrypted_content"], v.reasoning = v.server.sign(id), id
	}
	v.send("response.output_item.done", object{"output_index": v.index, "item": item})
}

func (v *responsesVoice) finish(stop model.Stop) {
	t := v.tokens()
	event, response := "response.completed", object{"status": "completed", "usage": object{
		"input_tokens": t.InputTokens, "output_tokens": t.OutputTokens,
		"input_tokens_details": object{"cached_tokens": t.CachedInputTokens, "cache_write_tokens": t.CacheWriteTokens},
	}}
	if reason, ok := map[model.Stop]string{model.TooLong: "max_output_tokens", model.Refused: "content_filter"}[stop]; ok {
		event, response["status"], response["incomplete_details"] = "response.incomplete", "incomplete", object{"reason": reason}
	}
	v.send(event, object{"response": response})
}
