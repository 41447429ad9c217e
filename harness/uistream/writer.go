// Package uistream writes a growing reply as an AI SDK UI message stream, and
// reads the messages that the SDK's client sends back.
package uistream

import (
	"bytes"
	"net/http"
	"time"

	"github.com/staple/staple/wire"
)

// KeepAliveEvery is how often to call KeepAlive: well within the minute after
// which proxies commonly close a silent connection.
const KeepAliveEvery = 15 * time.Second

// A Writer keeps a client's copy of one reply up to date. It is given
// snapshots, however far apart, and sends only what changed between them. It
// is not safe for concurrent use.
type Writer struct {
	w       http.ResponseWriter
	out     bytes.Buffer
	held    []wire.Part // the parts as the client has them
	step    int         // where the last step's parts begin; earlier ones are final
	inStep  bool        // a start-step awaits its finish-step
	started bool
}

// New sets the stream's headers on w. The client already has the parts in
// held: none for a new reply or a replay, and the reply so far when it is
// continued after an approval.
func New(w http.ResponseWriter, held []wire.Part) *Writer {
	h := w.Header()
	h.Set("Content-Type", "text/event-stream")
	h.Set("X-Vercel-Ai-Ui-Message-Stream", "v1")
	h.Set("Cache-Control", "no-cache")
	h.Set("X-Accel-Buffering", "no")
	s := &Writer{w: w}
	for i, p := range held {
		if p.State == wire.Streaming {
			p.State = wire.Done // the client takes no more chunks for a text of an earlier stream
		}
		s.hold(i, p)
	}
	return s
}

// Update sends what changed since the last call. An error means that the
// client has gone.
func (s *Writer) Update(reply wire.Message) error {
	s.update(reply)
	return s.flush()
}

// KeepAlive sends a comment, which the client ignores.
func (s *Writer) KeepAlive() error {
	s.out.WriteString(": keep-alive\n\n")
	return s.flush()
}

// Finish sends the last changes and ends the stream, for the reason that the
// reply's Ending or its pending approval gives.
func (s *Writer) Finish(reply wire.Message) error {
	s.update(reply)
	s.finishStep()
	reason := "stop"
	switch _, asking := reply.Asking(); {
	case reply.Ending == wire.EndedFailed:
		reason = "error"
		s.send(chunk{Type: "error", ErrorText: new(failure(reply))})
	case reply.Ending != "":
		reason = "interrupted"
	case asking:
		reason = "tool-calls"
	}
	s.send(chunk{Type: "finish", FinishReason: reason})
	s.out.WriteString("data: [DONE]\n\n")
	return s.flush()
}

func failure(reply wire.Message) string {
	why := "the turn failed"
	for _, p := range reply.Parts {
		if p.Type == wire.ErrorPart {
			why = p.Note().Text
		}
	}
	return why
}

func (s *Writer) update(reply wire.Message) {
	if !s.started {
		s.started = true
		s.send(chunk{Type: "start", MessageID: reply.ID, MessageMetadata: reply.Metadata})
	}
	for i := s.step; i < len(s.held); i++ {
		if i >= len(reply.Parts) || !follows(s.held[i], reply.Parts[i]) {
			s.send(chunk{Type: "reset-step"})
			s.held = s.held[:s.step]
		}
	}
	for i := s.step; i < len(reply.Parts); i++ {
		var before wire.Part
		if i < len(s.held) {
			before = s.held[i]
		}
		s.part(i, before, reply.Parts[i])
		s.hold(i, reply.Parts[i])
	}
}

func (s *Writer) hold(i int, p wire.Part) {
	if i == len(s.held) {
		s.held = append(s.held, p)
	}
	s.held[i] = p
	if p.Type == wire.StepPart {
		s.step = i + 1
	}
}

func (s *Writer) finishStep() {
	if s.inStep {
		s.inStep = false
		s.send(chunk{Type: "finish-step"})
	}
}

func (s *Writer) send(c chunk) {
	s.out.WriteString("data: ")
	s.out.Write(wire.Marshal(c))
	s.out.WriteString("\n\n")
}

func (s *Writer) flush() error {
	if s.out.Len() == 0 {
		return nil
	}
	if _, err := s.out.WriteTo(s.w); err != nil {
		return err
	}
	// Behind middleware that cannot flush, the reply still arrives, at its end.
	_ = http.NewResponseController(s.w).Flush()
	return nil
}
