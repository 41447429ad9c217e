package wire

import "cmp"

// CanMove is the addition that exports and imports whole conversations.
const CanMove Capability = "archives"

// MaxArchiveBody holds the rows of a conversation of some forty million tokens.
const MaxArchiveBody = MaxChatBody

// An Archive is a conversation at rest, with all that it takes to carry on from
// it elsewhere. Its files are references, and its parts keep their Replay.
type Archive struct {
	Agent     Agent     `json:"agent"`
	Family    string    `json:"family"` // the conversation that it was first forked from, or itself
	Failure   Failure   `json:"failureReason,omitzero"`
	Usage     *Usage    `json:"usage,omitzero"`
	TurnUsage *Usage    `json:"turnUsage,omitzero"`
	Context   *Context  `json:"context,omitzero"`
	Messages  []Message `json:"messages"`
}

// Validate implements Request.
func (a *Archive) Validate() error {
	err := cmp.Or(
		bound("family", &a.Family, 1, maxKey), bound("model", &a.Agent.Model, 1, maxName),
		bound("effort", &a.Agent.Effort, 0, maxName), a.Agent.Approve.Validate(),
		bound("contextWindow", &a.Agent.ContextWindow, 0, maxName), bound("brief", &a.Agent.Brief, 0, maxName),
		bound("failureReason", (*string)(&a.Failure), 0, maxName),
	)
	switch {
	case err != nil:
		return err
	case Length(a.Agent.Name()) > MaxTitle:
		return Invalid("the title has more than %d characters", MaxTitle)
	case a.Agent.Status != Completed && a.Agent.Status != Failed && a.Agent.Status != Cancelled:
		return Invalid("the conversation's turn must have ended")
	}
	seen := map[string]bool{}
	for i, m := range a.Messages {
		if err := validateArchived(m); err != nil {
			return Invalid("message %d: %v", i+1, err)
		} else if seen[m.ID] {
			return Invalid("message %d has the id of an earlier one", i+1)
		}
		seen[m.ID] = true
	}
	return nil
}

func validateArchived(m Message) error {
	if err := bound("id", &m.ID, 1, maxKey); err != nil {
		return err
	}
	if m.Queued || m.Role != User && m.Role != Assistant && m.Role != System {
		return Invalid("it must have a known role, and not be queued")
	}
	for _, file := range m.Files() {
		if _, ok := FileHash(file.URL); !ok && file.URL != "" {
			return Invalid("a file's url must be a reference, or empty")
		}
		if file.Route != Staged && (file.Route != Native && file.Route != Inline || file.Bytes > int64(MaxBytes(file.MediaType))) {
			return Invalid("a file must have a route that fits its type and size")
		}
	}
	return nil
}
