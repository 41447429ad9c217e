package wire

import (
	"encoding/json"
	"strings"
)

// A Role says who wrote a message.
type Role string

// The roles. A System row records something that the user did to the
// conversation, such as an undo.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	System    Role = "system"
)

// An Ending says why a turn did not run to its end.
type Ending string

// The endings.
const (
	EndedStopped   Ending = "stopped"
	EndedFailed    Ending = "failed"
	EndedAbandoned Ending = "abandoned" // its owner quit or died
)

// A Message is one row of a conversation, and a valid AI SDK UIMessage. One
// assistant row holds a whole turn and grows in place.
type Message struct {
	ID         string          `json:"id"`
	Role       Role            `json:"role"`
	Parts      []Part          `json:"parts"`
	Metadata   json.RawMessage `json:"metadata,omitzero"`
	StartedAt  int64           `json:"startedAt,omitzero"`
	FinishedAt int64           `json:"finishedAt,omitzero"`
	Model      string          `json:"model,omitzero"`
	Effort     string          `json:"effort,omitzero"`
	Ending     Ending          `json:"ending,omitzero"`
	Tokens     *Tokens         `json:"tokens,omitzero"`

	Seq    int64  `json:"seq,omitzero"`    // its place in the conversation, from 1
	Queued bool   `json:"queued,omitzero"` // a user row that no turn has taken yet
	TurnID string `json:"turnId,omitzero"` // the assistant row that took this user row
}

// Words is the message's text parts, a blank line apart.
func (m Message) Words() string {
	var words []string
	for _, p := range m.Parts {
		if p.Type == TextPart && p.Text != "" {
			words = append(words, p.Text)
		}
	}
	return strings.Join(words, "\n\n")
}

// Files lists the message's file parts, then those that its tools returned.
func (m Message) Files() []Part {
	var files []Part
	for _, p := range m.Parts {
		switch {
		case p.Type == FilePart:
			files = append(files, p)
		case p.IsTool():
			files = append(files, p.Result().Files...)
		}
	}
	return files
}

// Asking returns the tool call that waits for the user's approval, if any.
func (m Message) Asking() (Part, bool) {
	for _, p := range m.Parts {
		if p.State == ApprovalRequested && p.Approval != nil {
			return p, true
		}
	}
	return Part{}, false
}

// Tokens counts what model calls used. InputTokens includes both cache counts.
type Tokens struct {
	InputTokens       int64 `json:"inputTokens"`
	OutputTokens      int64 `json:"outputTokens"`
	CachedInputTokens int64 `json:"cachedInputTokens"`
	CacheWriteTokens  int64 `json:"cacheWriteTokens,omitzero"`
}

// Plus is the sum of t and u.
func (t Tokens) Plus(u Tokens) Tokens {
	return Tokens{
		InputTokens:       t.InputTokens + u.InputTokens,
		OutputTokens:      t.OutputTokens + u.OutputTokens,
		CachedInputTokens: t.CachedInputTokens + u.CachedInputTokens,
		CacheWriteTokens:  t.CacheWriteTokens + u.CacheWriteTokens,
	}
}
