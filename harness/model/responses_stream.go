package model

import (
	"cmp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/staple/staple/wire"
)

type responsesEvent struct {
	Index    *int          `json:"output_index"`
	ItemID   string        `json:"item_id"`
	Delta    string        `json:"delta"`
	Item     responsesMade `json:"item"`
	Response struct {
		Output     []responsesMade `json:"output"`
		Incomplete struct {
			Reason string `json:"reason"`
		} `json:"incomplete_details"`
		Usage struct {
			Input   int64       `json:"input_tokens"`
			Output  int64       `json:"output_tokens"`
			Details cacheTokens `json:"input_tokens_details"`
		} `json:"usage"`
	} `json:"response"`
}

// cacheTokens is how both of OpenAI's APIs break down the input's count.
type cacheTokens struct {
	Read    int64 `json:"cached_tokens"`
	Written int64 `json:"cache_write_tokens"`
}

func (c cacheTokens) of(input, output int64) wire.Tokens {
	return wire.Tokens{InputTokens: input, OutputTokens: output, CachedInputTokens: c.Read, CacheWriteTokens: c.Written}
}

// A responsesMade is an item that the model has begun or finished.
type responsesMade struct {
	Type      string          `json:"type"`
	ID        string          `json:"id"`
	Phase     string          `json:"phase"`
	Content   []responsesText `json:"content"`
	Summary   []responsesText `json:"summary"`
	Encrypted string          `json:"encrypted_content"`
	CallID    string          `json:"call_id"`
	Name      string          `json:"name"`
	Arguments string          `json:"arguments"`
}

type responsesStream struct {
	server    server
	reply     *reply
	open      []responsesDraft
	reasoning string // the id of the last item, if that was reasoning
}

// A responsesDraft is known by its place in the output or, from servers that
// give none, by its id.
type responsesDraft struct {
	*draft
	place *int
	id    string
}

// maxOpenItems keeps the search for a delta's item short. Servers have a few open at most.
const maxOpenItems = 256

func (s *responsesStream) event(data []byte) error {
	var handle func(*responsesEvent)
	switch gjson.GetBytes(data, "type").Str {
	case "response.output_item.added":
		handle = func(e *responsesEvent) { s.begin(e) }
	case "response.output_text.delta", "response.refusal.delta", "response.function_call_arguments.delta",
		"response.reasoning_summary_text.delta", "response.reasoning_text.delta":
		handle = func(e *responsesEvent) {
			if i := s.find(e); i >= 0 {
				s.open[i].add(e.Delta)
			}
		}
	case "response.reasoning_summary_part.added":
		handle = func(e *responsesEvent) {
			if i := s.find(e); i >= 0 && s.open[i].text.Len() > 0 {
				s.open[i].add("\n\n")
			}
		}
	case "response.output_item.done":
		handle = s.end
	case "response.completed", "response.incomplete":
		handle = s.finish
	default:
		return s.server.otherEvent(data)
	}
	var e responsesEvent
	if err := wire.Unmarshal(data, &e); err != nil {
		return err
	}
	if len(s.open) > maxOpenItems {
		return s.server.fail(Passing, "the server begins items and does not finish them")
	}
	handle(&e)
	return nil
}

func (s *responsesStream) find(e *responsesEvent) int {
	return slices.IndexFunc(s.open, func(d responsesDraft) bool {
		if d.place != nil && e.Index != nil {
			return *d.place == *e.Index
		}
		return d.id == cmp.Or(e.ItemID, e.Item.ID, e.Item.CallID)
	})
}

// begin opens the event's item, and reports whether it is of a known type.
func (s *responsesStream) begin(e *responsesEvent) bool {
	var head Block
	switch e.Item.Type {
	case "message":
	case "reasoning":
		head.Kind = Reasoning
	case "function_call":
		head = Block{Kind: Call, CallID: e.Item.CallID, Name: e.Item.Name}
	default:
		return false
	}
	s.open = append(s.open, responsesDraft{s.reply.begin(head), e.Index, cmp.Or(e.Item.ID, e.Item.CallID)})
	return true
}

func (s *responsesStream) end(e *responsesEvent) {
	i := s.find(e)
	if i < 0 {
		if i = len(s.open); !s.begin(e) {
			return
		}
	}
	d, item := s.open[i], e.Item
	s.open = slices.Delete(s.open, i, i+1)
	after := s.reasoning
	s.reasoning = ""
	switch d.head.Kind {
	case Reasoning:
		d.settle(cmp.Or(join(item.Summary, "\n\n"), join(item.Content, "")))
		if s.reasoning = item.ID; item.Encrypted == "" {
			d.end(nil)
		} else {
			d.end(wire.Marshal(responsesReplay{ID: item.ID, After: after, Summary: item.Summary, Encrypted: item.Encrypted}))
		}
	case Call:
		d.settle(item.Arguments)
		d.end(wire.Marshal(responsesReplay{ID: item.ID, After: after, Arguments: d.spelling()}))
	default:
		d.settle(join(item.Content, ""))
		d.end(wire.Marshal(responsesReplay{ID: item.ID, After: after, Phase: item.Phase}))
	}
}

func (s *responsesStream) finish(e *responsesEvent) {
	if s.reply.blocks == 0 { // the server streamed nothing but its end
		for _, item := range e.Response.Output {
			s.end(&responsesEvent{Item: item})
		}
	}
	for _, d := range s.open {
		d.end(nil)
	}
	usage := e.Response.Usage
	s.reply.outcome.Tokens = usage.Details.of(usage.Input, usage.Output)
	switch e.Response.Incomplete.Reason {
	case "":
	case "content_filter":
		s.reply.outcome.Stop = Refused
	default:
		s.reply.outcome.Stop = TooLong
	}
	s.reply.finished, s.reply.closed = true, true
}

func join(parts []responsesText, separator string) string {
	texts := make([]string, len(parts))
	for i, p := range parts {
		texts[i] = p.Text + p.Refusal
	}
	return strings.Join(texts, separator)
}
