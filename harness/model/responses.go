package model

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/staple/staple/wire"
)

type responsesRequest struct {
	Model     string   `json:"model"`
	Stream    bool     `json:"stream"`
	Store     bool     `json:"store"`
	Include   []string `json:"include,omitzero"`
	CacheKey  string   `json:"prompt_cache_key,omitzero"`
	Reasoning struct {
		Effort  string `json:"effort,omitzero"`
		Summary string `json:"summary,omitzero"`
	} `json:"reasoning,omitzero"`
	Tools        []responsesTool `json:"tools,omitzero"`
	Instructions string          `json:"instructions,omitzero"`
	Input        []responsesItem `json:"input"`
}

type responsesTool struct {
	Type string `json:"type"`
	function
	Strict bool `json:"strict"` // would make every optional parameter required
}

// A function is a tool as both of OpenAI's APIs describe it.
type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"parameters"`
}

type responsesItem struct {
	Type      string                  `json:"type"`
	ID        string                  `json:"id,omitzero"`
	Role      wire.Role               `json:"role,omitzero"`
	Status    string                  `json:"status,omitzero"`
	Phase     string                  `json:"phase,omitzero"`
	Content   *content[responsesPart] `json:"content,omitzero"`
	Summary   []responsesText         `json:"summary,omitzero"`
	Encrypted string                  `json:"encrypted_content,omitzero"`
	CallID    string                  `json:"call_id,omitzero"`
	Name      string                  `json:"name,omitzero"`
	Arguments string                  `json:"arguments,omitzero"`
	Output    *content[responsesPart] `json:"output,omitzero"`
}

type responsesPart struct {
	Type        string     `json:"type"`
	Text        string     `json:"text,omitzero"`
	Annotations []struct{} `json:"annotations,omitzero"`
	Detail      string     `json:"detail,omitzero"`
	Image       inline     `json:"image_url,omitzero"`
	Filename    string     `json:"filename,omitzero"`
	File        inline     `json:"file_data,omitzero"`
}

type responsesText struct {
	Type    string `json:"type"`
	Text    string `json:"text"`
	Refusal string `json:"refusal,omitzero"`
}

// A responsesReplay is what an output item needs, besides its Block, to be
// sent back.
type responsesReplay struct {
	ID        string          `json:"id,omitzero"`
	After     string          `json:"after,omitzero"` // the reasoning item straight before it
	Phase     string          `json:"phase,omitzero"`
	Arguments string          `json:"arguments,omitzero"`
	Summary   []responsesText `json:"summary,omitzero"`
	Encrypted string          `json:"encrypted,omitzero"`
}

const maxCacheKey = 64 // OpenAI's limit

func (m *remote) responsesCall(req Request, p profile, r *reply) exchange {
	out := responsesRequest{Model: m.name, Stream: true, CacheKey: wire.Cut(req.CacheKey, maxCacheKey), Instructions: req.System}
	out.Reasoning.Effort = req.Effort
	if p.thinking != unasked {
		out.Reasoning.Summary, out.Include = "auto", []string{"reasoning.encrypted_content"}
	}
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, responsesTool{Type: "function", function: function(t)})
	}
	for _, msg := range req.Messages {
		if msg.Role == wire.Assistant {
			out.Input = append(out.Input, responsesOutput(msg)...)
			continue
		}
		outputs, rest := results(msg)
		for _, b := range outputs {
			output := contentOf(append([]Block{{Text: resultText(b)}}, b.Files...), responsesInput)
			out.Input = append(out.Input, responsesItem{Type: "function_call_output", CallID: b.CallID, Output: &output})
		}
		if rest != nil {
			out.Input = append(out.Input, responsesItem{Type: "message", Role: wire.User, Content: new(contentOf(rest, responsesInput))})
		}
	}
	return exchange{
		encode: func() (body, error) { return newBody(out) },
		event:  (&responsesStream{server: m.server, reply: r}).event,
	}
}

// responsesOutput gives an assistant message back as items. The API refuses a
// reasoning item without the item that followed it, and that item's id without
// the reasoning, so each is sent only with the other.
func responsesOutput(msg Message) []responsesItem {
	var items, waiting []responsesItem
	for _, b := range msg.Blocks {
		replay := recall[responsesReplay](b)
		if n := len(waiting); n > 0 && waiting[n-1].ID != replay.After {
			waiting = nil
		}
		if b.Kind == Reasoning {
			if replay.Encrypted != "" {
				summary := append([]responsesText{}, replay.Summary...) // required, even when empty
				waiting = append(waiting, responsesItem{Type: "reasoning", ID: replay.ID, Summary: summary, Encrypted: replay.Encrypted})
			}
			continue
		}
		item := responsesItem{Type: "function_call", CallID: b.CallID, Name: b.Name, Arguments: cmp.Or(replay.Arguments, string(b.Input))}
		if b.Kind != Call {
			text := content[responsesPart]{parts: []responsesPart{{Type: "output_text", Text: b.Text, Annotations: []struct{}{}}}}
			item = responsesItem{Type: "message", Role: wire.Assistant, Status: "completed", Phase: replay.Phase, Content: &text}
		}
		if waiting != nil {
			item.ID = replay.ID
		}
		items, waiting = append(append(items, waiting...), item), nil
	}
	return items
}

func responsesInput(b Block) responsesPart {
	switch {
	case b.Kind != File:
		return responsesPart{Type: "input_text", Text: b.Text}
	case b.MediaType == wire.PDF:
		return responsesPart{Type: "input_file", Filename: pdfName(b), File: dataURL(b)}
	}
	return responsesPart{Type: "input_image", Detail: "auto", Image: dataURL(b)}
}

// pdfName is the file's name with the extension by which OpenAI tells its type.
func pdfName(b Block) string { return cmp.Or(strings.TrimSuffix(b.Name, ".pdf"), "document") + ".pdf" }
