package wire

import (
	"encoding/json"
	"strings"
)

// The fixed part types. A tool call's type is "tool-" and its name, and the
// "data-" types are listed with Note. Readers skip types they do not know.
const (
	TextPart      = "text"
	ReasoningPart = "reasoning"
	FilePart      = "file"
	StepPart      = "step-start" // one for each model call
)

// UserCall begins the call id of a command that the user ran, not the model.
const UserCall = "user_"

// A State is how far a text, reasoning or tool part has come.
type State string

// The states of text and reasoning, then those of a tool call.
const (
	Streaming State = "streaming"
	Done      State = "done"

	InputStreaming    State = "input-streaming"
	InputAvailable    State = "input-available"
	ApprovalRequested State = "approval-requested"
	ApprovalResponded State = "approval-responded"
	OutputAvailable   State = "output-available"
	OutputError       State = "output-error"
	OutputDenied      State = "output-denied"
)

// A Part is one piece of a message. Type says which fields are in use.
type Part struct {
	Type  string `json:"type"`
	State State  `json:"state,omitzero"`
	Text  string `json:"text,omitzero"`

	// A file. URL is a data: URL, a reference (see FileURL), or empty when
	// only the name is known.
	MediaType string `json:"mediaType,omitzero"`
	URL       string `json:"url,omitzero"`
	Filename  string `json:"filename,omitzero"`
	Bytes     int64  `json:"bytes,omitzero"`
	Width     int    `json:"width,omitzero"`
	Height    int    `json:"height,omitzero"`
	Pages     int    `json:"pages,omitzero"`
	Route     Route  `json:"route,omitzero"`
	Reason    string `json:"reason,omitzero"` // why it was staged

	// A tool call.
	ToolCallID  string          `json:"toolCallId,omitzero"`
	ToolName    string          `json:"toolName,omitzero"` // of a "dynamic-tool" only; see Tool
	Title       string          `json:"title,omitzero"`    // the call in one line, such as a path or a command
	Input       json.RawMessage `json:"input,omitzero"`
	Output      json.RawMessage `json:"output,omitzero"`      // see Result
	Preliminary bool            `json:"preliminary,omitzero"` // Output is progress, and the tool still runs
	ErrorText   string          `json:"errorText,omitzero"`
	Approval    *Approval       `json:"approval,omitzero"`

	Data   json.RawMessage `json:"data,omitzero"` // of a "data-" part; see Note
	Replay *Replay         `json:"replay,omitzero"`
}

// MarshalJSON keeps the keys that a type requires even when they are empty.
func (p Part) MarshalJSON() ([]byte, error) {
	type fields Part
	out := struct {
		fields
		Text *string `json:"text,omitzero"`
		URL  *string `json:"url,omitzero"`
	}{fields: fields(p)}
	if p.Type == TextPart || p.Type == ReasoningPart {
		out.Text = &p.Text
	}
	if p.Type == FilePart || p.URL != "" {
		out.URL = &p.URL
	}
	return Marshal(out), nil
}

// IsTool reports whether p is a tool call.
func (p Part) IsTool() bool { return p.Tool() != "" }

// Tool is the name of the tool that p calls, or "".
func (p Part) Tool() string {
	if name, ok := strings.CutPrefix(p.Type, "tool-"); ok {
		return name
	}
	return p.ToolName
}

// Settled reports whether a tool call has its final result.
func (p Part) Settled() bool {
	return p.State == OutputAvailable && !p.Preliminary || p.State == OutputError || p.State == OutputDenied
}

// Result reads a tool call's output. The output of another service's tool
// comes back as Text.
func (p Part) Result() Result {
	var r struct {
		Result
		Text *string `json:"text"`
	}
	if Unmarshal(p.Output, &r) == nil && r.Text != nil {
		r.Result.Text = *r.Text
		return r.Result
	}
	text := string(p.Output)
	_ = Unmarshal(p.Output, &text) // anything but a string stays JSON
	return Result{Text: text}
}

// A Result is the output of one of Staple's tools.
type Result struct {
	Text     string `json:"text"`              // what the model reads
	Files    []Part `json:"files,omitzero"`    // images and PDFs that the model is shown
	Diff     string `json:"diff,omitzero"`     // a unified diff, for the user
	ExitCode int    `json:"exitCode,omitzero"` // of a command
}

// An Approval is a question to the user about one tool call, then its answer.
type Approval struct {
	ID            string `json:"id"`
	RequestReason string `json:"requestReason,omitzero"`
	Diff          string `json:"diff,omitzero"`        // what an edit would change
	AllowAlways   bool   `json:"allowAlways,omitzero"` // "always" is a possible answer
	Approved      *bool  `json:"approved,omitzero"`
	Always        bool   `json:"always,omitzero"`
	Reason        string `json:"reason,omitzero"`
}

// Replay is what a provider needs back, byte for byte, with a part that it
// made: a thinking signature, say. It goes to no other provider.
type Replay struct {
	Origin string `json:"origin"`
	Data   string `json:"data"`
}
