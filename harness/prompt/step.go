package prompt

import (
	"encoding/json"
	"slices"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/wire"
)

// Interrupted is the result of a call that never gave one.
const Interrupted = "Interrupted before it finished. It may have had part of its effect."

// step writes one model call and then a result for each of its tool calls.
// Its reasoning goes back only if the view before it is unedited, and anything
// else of the provider's only if it is remembered.
func (w *writer) step(e *entry, unedited, remembered bool) {
	if !slices.ContainsFunc(e.parts, spoken) {
		return
	}
	w.awaitReply()
	stamp := string(w.stamp())
	reasons := unedited && whole(e.parts) && !slices.ContainsFunc(e.parts, func(p wire.Part) bool {
		return p.Type == wire.ReasoningPart && p.Data != nil && string(p.Data) != stamp
	})
	var results []model.Block
	for i, p := range e.parts {
		if !remembered || p.Type == wire.ReasoningPart && !reasons {
			p.Replay = nil
		}
		switch {
		case p.Type == wire.ReasoningPart && p.Replay != nil:
			w.add(wire.Assistant, model.Block{Kind: model.Reasoning, Text: p.Text, Replay: p.Replay})
		case !spoken(p):
		case p.Type == wire.TextPart:
			w.add(wire.Assistant, model.Block{Kind: model.Text, Text: p.Text, Replay: p.Replay})
		default:
			call := model.Block{Kind: model.Call, CallID: p.ToolCallID, Name: p.Tool(), Input: object(p.Input), Replay: p.Replay}
			w.add(wire.Assistant, call)
			results = append(results, w.result(e, i))
		}
	}
	for _, result := range results {
		w.add(wire.User, result)
	}
}

// whole reports whether a step's reasoning is all signed, and each piece is
// still followed by what it led to. Providers refuse anything less.
func whole(parts []wire.Part) bool {
	for i, p := range parts {
		if p.Type != wire.ReasoningPart {
			continue
		}
		if p.Replay == nil || i+1 == len(parts) || parts[i+1].Type != wire.ReasoningPart && !spoken(parts[i+1]) {
			return false
		}
	}
	return true
}

func object(input json.RawMessage) json.RawMessage {
	if len(input) == 0 || input[0] != '{' {
		return json.RawMessage("{}")
	}
	return input
}

func (w *writer) result(e *entry, index int) model.Block {
	said, failed := outcome(e.parts[index])
	block := model.Block{Kind: model.Result, CallID: e.parts[index].ToolCallID, Text: w.clip(said), Failed: failed}
	for _, f := range e.files {
		if f.part != index {
			continue
		}
		for _, piece := range w.file(e, f) {
			if piece.Kind == model.File {
				block.Files = append(block.Files, piece)
			} else {
				block.Text += "\n\n" + piece.Text
			}
		}
	}
	return block
}

// outcome is what a call gave, as the model reads it.
func outcome(p wire.Part) (said string, failed bool) {
	switch {
	case p.State == wire.ApprovalRequested:
		return "The user did not answer the request for approval, so nothing ran.", true
	case !p.Settled():
		return Interrupted, true
	case p.State == wire.OutputDenied:
		return denial(p), true
	case p.State == wire.OutputError:
		said, failed = p.ErrorText, true
	default:
		said = p.Result().Text
	}
	if blank(said) {
		said = "(no output)"
	}
	return said, failed
}

func denial(p wire.Part) string {
	said := "The call was denied. Do not repeat it or work around the refusal."
	if p.Approval != nil && !blank(p.Approval.Reason) {
		said += "\nReason: " + p.Approval.Reason
	}
	if blocked := p.Note().Text; blocked != "" {
		said += "\nIn the sandbox it gave:\n" + blocked
	}
	return said
}

func userCommand(p wire.Part) string {
	var input struct {
		Command string `json:"command"`
	}
	_ = wire.Unmarshal(p.Input, &input) // the output alone is still worth reading
	said, _ := outcome(p)
	return "[The user ran this command themselves.]\n" + fenced("$ "+input.Command+"\n"+said)
}
