package uistream

import (
	"bytes"
	"encoding/json/jsontext"
	"strconv"
	"strings"

	"github.com/staple/staple/wire"
)

// follows reports whether chunks can turn the part before into after. When
// they cannot, it was cut for a retry and something else took its place.
func follows(before, after wire.Part) bool {
	switch {
	case before.Type != after.Type || before.ToolCallID != after.ToolCallID:
		return false
	case before.Type == wire.TextPart || before.Type == wire.ReasoningPart:
		if before.State != wire.Streaming {
			return after.State != wire.Streaming && after.Text == before.Text
		}
		return strings.HasPrefix(after.Text, before.Text)
	case before.IsTool():
		return before.State == wire.InputStreaming || sameJSON(before.Input, after.Input)
	}
	return bytes.Equal(before.Data, after.Data)
}

// sameJSON allows for a client's having written a value in its own way.
func sameJSON(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	x, y := jsontext.Value(bytes.Clone(a)), jsontext.Value(bytes.Clone(b))
	return x.Canonicalize() == nil && y.Canonicalize() == nil && bytes.Equal(x, y)
}

// part sends the chunks that turn before, which is zero for a new part, into p.
func (s *Writer) part(index int, before, p wire.Part) {
	switch {
	case p.Type == wire.TextPart || p.Type == wire.ReasoningPart:
		s.text(strconv.Itoa(index), before, p)
	case p.IsTool():
		s.tool(before, p)
	case before.Type != "":
	case p.Type == wire.StepPart:
		s.finishStep()
		s.inStep = true
		s.send(chunk{Type: "start-step"})
	case p.Type == wire.FilePart:
		s.send(chunk{Type: "file", URL: &p.URL, MediaType: &p.MediaType, Filename: p.Filename})
	case strings.HasPrefix(p.Type, "data-"):
		s.send(chunk{Type: p.Type, Data: orNull(p.Data)})
	}
}

func (s *Writer) text(id string, before, p wire.Part) {
	if before.Type == "" {
		before.State = wire.Streaming
		s.send(chunk{Type: p.Type + "-start", ID: id})
	}
	if more := p.Text[len(before.Text):]; more != "" {
		s.send(chunk{Type: p.Type + "-delta", ID: id, Delta: more})
	}
	if before.State == wire.Streaming && p.State != wire.Streaming {
		s.send(chunk{Type: p.Type + "-end", ID: id, ProviderMetadata: metadataOf(p)})
	}
}

func (s *Writer) tool(before, p wire.Part) {
	announce := chunk{Type: "tool-input-start", ToolCallID: p.ToolCallID, ToolName: p.Tool(), Dynamic: p.ToolName != "", Title: p.Title}
	asked := p.Approval != nil && (before.Approval == nil || before.Approval.ID != p.Approval.ID)
	switch {
	case p.Input == nil && before.Type == "":
		s.send(announce)
	// Sending the input again clears the progress of a blocked run, which the
	// client would otherwise keep beside the question and then fail to validate.
	case p.Input != nil && (before.Input == nil || asked && before.Output != nil):
		announce.Type, announce.Input, announce.ProviderMetadata = "tool-input-available", p.Input, metadataOf(p)
		s.send(announce)
	}

	if asked {
		request := chunk{Type: "tool-approval-request", ToolCallID: p.ToolCallID, ApprovalID: p.Approval.ID, Reason: p.Approval.RequestReason}
		if p.Approval.Diff != "" {
			request.ApprovalDescriptor = &descriptor{Diff: p.Approval.Diff}
		}
		s.send(request)
	}
	if p.Approval != nil && p.Approval.Approved != nil && (asked || before.Approval.Approved == nil) {
		s.send(chunk{Type: "tool-approval-response", ApprovalID: p.Approval.ID, Approved: p.Approval.Approved, Reason: p.Approval.Reason})
	}

	if before.State == p.State && before.Preliminary == p.Preliminary && bytes.Equal(before.Output, p.Output) {
		return
	}
	switch p.State {
	case wire.OutputAvailable:
		s.send(chunk{Type: "tool-output-available", ToolCallID: p.ToolCallID, Output: orNull(p.Output), Preliminary: p.Preliminary})
	case wire.OutputError:
		s.send(chunk{Type: "tool-output-error", ToolCallID: p.ToolCallID, ErrorText: &p.ErrorText})
	case wire.OutputDenied:
		s.send(chunk{Type: "tool-output-denied", ToolCallID: p.ToolCallID})
	}
}
