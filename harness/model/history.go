package model

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"

	"github.com/staple/staple/wire"
)

// The longest call id and tool name that all three APIs take.
const (
	maxCallID   = 40
	maxToolName = 64
)

// tidy returns a history that no API refuses for its form: nothing in it is
// blank, no Replay is another origin's, and every call has a valid name and id.
// What it does to a message never depends on a later one.
func tidy(messages []Message, origin string) []Message {
	var out []Message
	ids := map[string]string{} // the id last sent for each call's own
	taken := map[string]bool{}
	for _, m := range messages {
		var blocks []Block
		for _, b := range m.Blocks {
			if b.Replay != nil && b.Replay.Origin != origin {
				b.Replay = nil
			}
			switch {
			case b.Kind == Text && blank(b.Text), b.Kind == Reasoning && b.Replay == nil:
				continue
			case b.Kind == Call:
				id := b.CallID
				// A server gets its own ids back as they were: some read meaning into them.
				for taken[id] || b.Replay == nil && id != identifier(id, maxCallID) {
					sum := sha256.Sum256([]byte(id))
					id = "call_" + hex.EncodeToString(sum[:12])
				}
				ids[b.CallID], taken[id] = id, true
				b.CallID, b.Name = id, identifier(b.Name, maxToolName)
				if len(b.Input) == 0 {
					b.Input = []byte("{}")
				}
			case b.Kind == Result:
				if id, ok := ids[b.CallID]; ok {
					b.CallID = id
				}
				if blank(b.Text) {
					b.Text = "(no text)"
				}
			}
			blocks = append(blocks, b)
		}
		says := slices.ContainsFunc(blocks, func(b Block) bool { return b.Kind != Reasoning })
		switch last := len(out) - 1; {
		case !says && m.Role == wire.Assistant:
		case last >= 0 && out[last].Role == m.Role:
			out[last].Blocks = append(out[last].Blocks, blocks...)
		case !says:
			out = append(out, Message{m.Role, []Block{{Text: "(no text)"}}})
		default:
			out = append(out, Message{m.Role, blocks})
		}
	}
	return out
}

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// identifier is s as 1 to limit letters, digits, dashes and underscores.
func identifier(s string, limit int) string {
	s = strings.Map(func(r rune) rune {
		if r == '-' || '0' <= r && r <= '9' || 'A' <= r && r <= 'Z' || 'a' <= r && r <= 'z' {
			return r
		}
		return '_'
	}, s)
	if s == "" {
		return "_"
	}
	return s[:min(len(s), limit)]
}

// ToolName is name in the form that every API takes for a tool.
func ToolName(name string) string { return identifier(name, maxToolName) }

// results splits a user message into its leading results and the rest.
func results(m Message) (results, rest []Block) {
	for _, b := range m.Blocks {
		if b.Kind == Result {
			results = append(results, b)
		} else {
			rest = append(rest, b)
		}
	}
	return results, rest
}

// resultText is a result for an API that has no mark for failure.
func resultText(result Block) string {
	if result.Failed {
		return "Error: " + result.Text
	}
	return result.Text
}

// recall reads the block's Replay as the T that was stored in it. Without one,
// or with a damaged one, it gives the zero T.
func recall[T any](b Block) T {
	var v, zero T
	if b.Replay == nil || wire.Unmarshal([]byte(b.Replay.Data), &v) != nil {
		return zero
	}
	return v
}
