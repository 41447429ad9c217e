package wire

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"io"
)

// MaxChatBody holds the largest staged file in base64. An AI SDK client sends
// its whole history, files included, with every request.
const MaxChatBody = 160_000_000

// The triggers of a Chat.
const (
	Submit     = "submit-message"
	Regenerate = "regenerate-message"
)

// Chat is the AI SDK's request. Apps add keys of their own, which are ignored.
type Chat struct {
	ID        string      `json:"id"`
	Trigger   string      `json:"trigger"`
	MessageID string      `json:"messageId,omitzero"`
	PlanID    string      `json:"planId,omitzero"` // the project of a new chat
	Last      LastMessage `json:"messages"`
}

// ReadChat decodes and validates a Chat.
func ReadChat(r io.Reader) (Chat, error) {
	var chat Chat
	if err := json.UnmarshalRead(r, &chat); err != nil {
		return chat, explain(err)
	}
	if chat.Trigger != Submit && chat.Trigger != Regenerate {
		return chat, Invalid("trigger must be %s or %s", Submit, Regenerate)
	}
	if err := bound("id", &chat.ID, 1, maxKey); err != nil {
		return chat, err
	}
	return chat, bound("the last message's id", &chat.Last.ID, 1, maxKey)
}

// LastMessage reads an array of messages and keeps the last. The rest is only
// the client's claim, and the service has its own record.
type LastMessage struct{ Message }

// UnmarshalJSONFrom holds one message at a time, however long the history is.
func (l *LastMessage) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if token, err := dec.ReadToken(); err != nil {
		return err
	} else if token.Kind() != '[' {
		return Invalid("messages must be an array")
	}
	for dec.PeekKind() != ']' {
		l.Message = Message{}
		if err := json.UnmarshalDecode(dec, &l.Message); err != nil {
			return err
		}
	}
	_, err := dec.ReadToken()
	return err
}
