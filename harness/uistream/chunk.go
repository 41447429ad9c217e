package uistream

import "encoding/json"

// A chunk is one event of the stream. The client refuses both null in an
// optional field and the absence of a required one, so a field whose zero
// value must be sent is a pointer.
type chunk struct {
	Type string `json:"type"`

	MessageID       string          `json:"messageId,omitzero"`
	MessageMetadata json.RawMessage `json:"messageMetadata,omitzero"`
	FinishReason    string          `json:"finishReason,omitzero"`

	ID    string          `json:"id,omitzero"`
	Delta string          `json:"delta,omitzero"`
	Data  json.RawMessage `json:"data,omitzero"`

	ProviderMetadata *providerMetadata `json:"providerMetadata,omitzero"`

	URL       *string `json:"url,omitzero"`
	MediaType *string `json:"mediaType,omitzero"`
	Filename  string  `json:"filename,omitzero"`

	ToolCallID  string          `json:"toolCallId,omitzero"`
	ToolName    string          `json:"toolName,omitzero"`
	Dynamic     bool            `json:"dynamic,omitzero"`
	Title       string          `json:"title,omitzero"`
	Input       json.RawMessage `json:"input,omitzero"`
	Output      json.RawMessage `json:"output,omitzero"`
	Preliminary bool            `json:"preliminary,omitzero"`
	ErrorText   *string         `json:"errorText,omitzero"`

	ApprovalID         string      `json:"approvalId,omitzero"`
	ApprovalDescriptor *descriptor `json:"approvalDescriptor,omitzero"`
	Approved           *bool       `json:"approved,omitzero"`
	Reason             string      `json:"reason,omitzero"`
}

// A descriptor reaches the client as approval.descriptor.
type descriptor struct {
	Diff string `json:"diff"`
}

// orNull stands in for a required JSON value that is missing.
func orNull(value json.RawMessage) json.RawMessage {
	if len(value) == 0 {
		return json.RawMessage("null")
	}
	return value
}
