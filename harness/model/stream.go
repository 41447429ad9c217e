package model

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json/jsontext"
	"errors"
	"io"
	"time"

	"github.com/openai/openai-go/v4/packages/ssestream"

	"github.com/staple/staple/wire"
)

const (
	// A local server says nothing while it loads the model and reads the
	// prompt, and a hosted one may say nothing while the model reasons.
	firstSilence = 10 * time.Minute
	laterSilence = 3 * time.Minute
	// lastSilence is how long a finished reply waits for its token counts.
	lastSilence = time.Second

	maxReplyBytes = 128 << 20 // three times the events of the longest reply that any model gives
)

// An exchange is one call in some API's terms.
type exchange struct {
	encode func() (body, error)
	beta   string
	// event takes the data of the reply's next event. Any error but an *Error
	// means that the event made no sense.
	event func(data []byte) error
}

// stream makes the call and feeds it events until r has finished.
func (s server) stream(ctx context.Context, call exchange, r *reply) error {
	body, err := call.encode()
	if err != nil {
		return s.fail(Fatal, "the request cannot be written: %v", err)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(cmp.Or(s.Silence, firstSilence), func() {
		cancel(s.fail(Passing, "the server has gone silent"))
	})
	defer silence.Stop()

	res, err := s.send(ctx, request{path: endpoint(s.API), body: body, beta: call.beta})
	if err != nil {
		return err
	}
	defer res.Body.Close()
	watch := &watched{Reader: io.LimitReader(res.Body, maxReplyBytes), timer: silence, patience: cmp.Or(s.Silence, laterSilence)}
	buffered := bufio.NewReader(&gathering{Reader: watch})
	if first, _ := buffered.Peek(1); string(first) == "{" || string(first) == "<" {
		said, _ := io.ReadAll(io.LimitReader(buffered, maxErrorBytes))
		return s.unstreamed(said)
	}

	decoded := *res
	decoded.Body = io.NopCloser(buffered)
	events := ssestream.NewDecoder(&decoded) // the three APIs frame their events alike
	for !r.closed && ctx.Err() == nil && events.Next() {
		err := call.event(events.Event().Data)
		if failure, ok := errors.AsType[*Error](err); ok {
			return failure
		}
		if err != nil && !r.finished {
			return s.fail(Passing, "the server sent an event that makes no sense")
		}
		if r.finished && watch.patience != lastSilence {
			watch.patience = lastSilence
			silence.Reset(lastSilence)
		}
	}
	switch {
	case r.finished:
		return nil
	case errors.Is(events.Err(), bufio.ErrTooLong):
		return s.fail(Passing, "the server sent a line too long to be an event")
	}
	return s.broken(ctx, cmp.Or(events.Err(), io.ErrUnexpectedEOF))
}

// A watched reader puts off its timer whenever bytes come, a keep-alive
// comment's too.
type watched struct {
	io.Reader
	timer    *time.Timer
	patience time.Duration
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if n > 0 {
		w.timer.Reset(w.patience)
	}
	return n, err
}

// A gathering reader lets a trickle of tiny events collect, since waking for
// each costs more than all that is done with it. Bytes that were already there
// and bytes that come after a pause are never held back.
type gathering struct {
	io.Reader
	waited time.Duration // by the last read
}

func (g *gathering) Read(p []byte) (int, error) {
	const (
		instant = 200 * time.Microsecond // a quicker read did not wait for the server
		gather  = 6 * time.Millisecond   // less than a frame
	)
	if g.waited > instant {
		time.Sleep(gather - g.waited)
	}
	start := time.Now()
	n, err := g.Reader.Read(p)
	g.waited = time.Since(start)
	return n, err
}

// otherEvent takes an event that is no part of a reply's content. Providers
// add such types without notice, so only an error or nonsense fails.
func (s server) otherEvent(data []byte) error {
	if blank(string(data)) || isDone(data) {
		return nil
	}
	var e struct {
		Type  string         `json:"type"`
		Error jsontext.Value `json:"error"`
	}
	if err := wire.Unmarshal(data, &e); err != nil {
		return err
	}
	if e.Type == "error" || e.Type == "response.failed" || present(e.Error) {
		return s.refusal(0, data)
	}
	return nil
}

func isDone(data []byte) bool { return bytes.HasPrefix(data, []byte("[DONE]")) }

func present(v jsontext.Value) bool { return len(v) > 0 && v.Kind() != 'n' }
