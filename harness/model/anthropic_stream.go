package model

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/staple/staple/wire"
)

type anthropicEvent struct {
	Index   int `json:"index"`
	Message struct {
		Usage anthropicUsage `json:"usage"`
	} `json:"message"`
	Block anthropicPiece `json:"content_block"`
	Delta anthropicPiece `json:"delta"`
	Usage anthropicUsage `json:"usage"`
}

// An anthropicPiece is the start of a block, or a delta of one or of the message.
type anthropicPiece struct {
	Type     string `json:"type"`
	Text     string `json:"text"`
	Thinking string `json:"thinking"`
	anthropicReplay
	ID         string          `json:"id"`
	Name       string          `json:"name"`
	Input      json.RawMessage `json:"input"`
	Arguments  string          `json:"partial_json"`
	StopReason string          `json:"stop_reason"`
}

type anthropicUsage struct {
	Fresh      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

type anthropicStream struct {
	server server
	reply  *reply
	open   map[int]*anthropicDraft
	usage  anthropicUsage
}

type anthropicDraft struct {
	*draft
	start     anthropicPiece
	signature []byte
}

func (s *anthropicStream) event(data []byte) error {
	var handle func(*anthropicEvent)
	switch gjson.GetBytes(data, "type").Str {
	case "message_start":
		handle = func(e *anthropicEvent) { s.count(e.Message.Usage) }
	case "content_block_start":
		handle = s.start
	case "content_block_delta":
		handle = func(e *anthropicEvent) { s.add(e.Index, e.Delta) }
	case "content_block_stop":
		handle = func(e *anthropicEvent) { s.stop(e.Index) }
	case "message_delta":
		handle = s.finish
	case "message_stop":
		for _, index := range slices.Sorted(maps.Keys(s.open)) {
			s.stop(index)
		}
		s.reply.finished, s.reply.closed = true, true
		return nil
	default:
		return s.server.otherEvent(data)
	}
	var e anthropicEvent
	if err := wire.Unmarshal(data, &e); err != nil {
		return err
	}
	handle(&e)
	return nil
}

func (s *anthropicStream) start(e *anthropicEvent) {
	var head Block
	switch e.Block.Type {
	case "text":
	case "thinking", "redacted_thinking":
		head.Kind = Reasoning
	case "tool_use":
		head = Block{Kind: Call, CallID: e.Block.ID, Name: e.Block.Name}
	default:
		return
	}
	s.stop(e.Index)
	if s.open == nil {
		s.open = map[int]*anthropicDraft{}
	}
	s.open[e.Index] = &anthropicDraft{draft: s.reply.begin(head), start: e.Block}
	s.add(e.Index, e.Block)
}

func (s *anthropicStream) add(index int, piece anthropicPiece) {
	if d := s.open[index]; d != nil {
		d.signature = append(d.signature, piece.Signature...)
		d.add(cmp.Or(piece.Text, piece.Thinking, piece.Arguments))
	}
}

func (s *anthropicStream) stop(index int) {
	d := s.open[index]
	if d == nil {
		return
	}
	delete(s.open, index)
	if d.head.Kind == Call && d.text.Len() == 0 { // some gateways give the input whole, at the start
		d.add(string(d.start.Input))
	}
	if replay := (anthropicReplay{string(d.signature), d.start.Redacted}); d.head.Kind == Reasoning && replay != (anthropicReplay{}) {
		d.end(wire.Marshal(replay))
	} else {
		d.end(nil)
	}
}

func (s *anthropicStream) finish(e *anthropicEvent) {
	s.count(e.Usage)
	switch e.Delta.StopReason {
	case "max_tokens", "model_context_window_exceeded":
		s.reply.outcome.Stop = TooLong
	case "refusal":
		s.reply.outcome.Stop = Refused
	case "pause_turn":
		s.reply.outcome.Stop = Paused
	}
}

// count takes in running totals, of which an event may give only some.
func (s *anthropicStream) count(u anthropicUsage) {
	t := &s.usage
	*t = anthropicUsage{cmp.Or(u.Fresh, t.Fresh), cmp.Or(u.Output, t.Output), cmp.Or(u.CacheRead, t.CacheRead), cmp.Or(u.CacheWrite, t.CacheWrite)}
	s.reply.outcome.Tokens = wire.Tokens{
		InputTokens:       t.Fresh + t.CacheRead + t.CacheWrite,
		OutputTokens:      t.Output,
		CachedInputTokens: t.CacheRead,
		CacheWriteTokens:  t.CacheWrite,
	}
}
