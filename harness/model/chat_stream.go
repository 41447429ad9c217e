package model

import (
	"cmp"
	"encoding/json"
	"encoding/json/jsontext"
	"strings"

	"github.com/staple/staple/wire"
)

type chatChunk struct {
	Choices []struct {
		Delta  chatDelta `json:"delta"`
		Finish string    `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Input   int64       `json:"prompt_tokens"`
		Output  int64       `json:"completion_tokens"`
		Details cacheTokens `json:"prompt_tokens_details"`
	} `json:"usage"`
	Error jsontext.Value `json:"error"`
}

type chatDelta struct {
	Content   string         `json:"content"`
	Refusal   string         `json:"refusal"`
	Echoed    string         `json:"reasoning_content"`
	Reasoning string         `json:"reasoning"`
	Details   []chatDetail   `json:"reasoning_details"`
	Calls     []chatToolCall `json:"tool_calls"`
}

// A chatStream makes blocks of an API that has none. Reasoning ends when
// anything else comes; text and calls end with the reply.
type chatStream struct {
	server server
	reply  *reply

	thought *draft
	replay  chatReplay      // of thought
	detail  strings.Builder // the text so far of the last of its Details
	text    *draft
	calls   []*chatDraft
	latest  map[int]*chatDraft // by the index that the server gave
}

type chatDraft struct {
	*draft
	id    string // as the server gave it
	extra json.RawMessage
}

func (s *chatStream) event(data []byte) error {
	if s.reply.closed = isDone(data); s.reply.closed || len(data) <= 1 {
		return nil
	}
	var chunk chatChunk
	if err := wire.Unmarshal(data, &chunk); err != nil {
		return err
	}
	if present(chunk.Error) {
		return s.server.refusal(0, data)
	}
	if u := chunk.Usage; u != nil {
		s.reply.outcome.Tokens = u.Details.of(u.Input, u.Output)
	}
	if len(chunk.Choices) == 0 || s.reply.finished {
		return nil
	}
	choice := &chunk.Choices[0]
	s.think(&choice.Delta)
	if text := cmp.Or(choice.Delta.Content, choice.Delta.Refusal); text != "" {
		s.endThought()
		if s.text == nil {
			s.text = s.reply.begin(Block{Kind: Text})
		}
		s.text.add(text)
	}
	for _, piece := range choice.Delta.Calls {
		s.call(piece)
	}
	return s.finish(choice.Finish)
}

func (s *chatStream) think(delta *chatDelta) {
	text := cmp.Or(delta.Echoed, delta.Reasoning)
	if text == "" && len(delta.Details) == 0 {
		return
	}
	if s.thought == nil {
		s.thought = s.reply.begin(Block{Kind: Reasoning})
	}
	s.thought.add(text)
	s.replay.Echo = s.replay.Echo || delta.Echoed != ""
	for _, piece := range delta.Details {
		s.addDetail(piece)
	}
}

// addDetail joins the pieces of a detail again: its signature, which comes
// last, is of the whole text.
func (s *chatStream) addDetail(piece chatDetail) {
	n := len(s.replay.Details)
	if n == 0 || !s.replay.Details[n-1].continuedBy(piece) {
		s.replay.Details = append(s.replay.Details, piece)
		s.detail.Reset()
		s.detail.WriteString(piece.Text + piece.Summary)
		return
	}
	last := &s.replay.Details[n-1]
	last.Signature, last.ID, last.Format = piece.Signature, cmp.Or(last.ID, piece.ID), cmp.Or(last.Format, piece.Format)
	s.detail.WriteString(piece.Text + piece.Summary)
	if last.Type == "reasoning.summary" {
		last.Summary = s.detail.String()
	} else {
		last.Text = s.detail.String()
	}
}

func (d chatDetail) continuedBy(next chatDetail) bool {
	samePlace := d.Index == nil || next.Index == nil || *d.Index == *next.Index
	return samePlace && d.Type == next.Type && d.Data == "" && d.Signature == ""
}

func (s *chatStream) endThought() {
	switch {
	case s.thought == nil:
	case s.replay.Echo || s.replay.Details != nil:
		s.thought.end(wire.Marshal(s.replay))
	default:
		s.thought.end(nil)
	}
	s.thought, s.replay = nil, chatReplay{}
}

// call takes a piece of a tool call. Some servers give every call index 0, so
// a name with a new id begins a new call too.
func (s *chatStream) call(piece chatToolCall) {
	s.endThought()
	d := s.latest[piece.Index]
	if d == nil || piece.Function.Name != "" && (piece.ID != "" && piece.ID != d.id || piece.ID == "" && d.id == "" && d.input() != nil) {
		d = &chatDraft{draft: s.reply.begin(Block{Kind: Call, CallID: piece.ID, Name: piece.Function.Name}), id: piece.ID}
		if s.latest == nil {
			s.latest = map[int]*chatDraft{}
		}
		s.calls, s.latest[piece.Index] = append(s.calls, d), d
	}
	d.head.Name = cmp.Or(d.head.Name, piece.Function.Name)
	if present(piece.Extra) && wire.CheckDepth(piece.Extra) == nil {
		d.extra = piece.Extra
	}
	d.add(piece.Function.Arguments)
}

func (s *chatStream) finish(reason string) error {
	switch reason {
	case "":
		return nil
	case "error":
		return s.server.fail(Passing, "the reply failed half way")
	case "length":
		s.reply.outcome.Stop = TooLong
	case "content_filter":
		s.reply.outcome.Stop = Refused
	}
	s.endThought()
	if s.text != nil {
		s.text.end(nil)
	}
	for _, d := range s.calls {
		d.end(wire.Marshal(chatReplay{Arguments: d.spelling(), Extra: d.extra}))
	}
	s.reply.finished = true
	return nil
}
