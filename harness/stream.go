package harness

import (
	"context"
	"crypto/rand"
	"net/http"
	"sync"
	"time"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/uistream"
	"github.com/staple/staple/wire"
)

// Stream starts a turn on messages as an AI SDK client sends them, and returns
// at once. With no ReplyID, a history that ends in a reply continues it, as
// after an approval. The turn stops when ctx ends.
func (h *Harness) Stream(ctx context.Context, req Request) *Result {
	if req.ReplyID == "" {
		req.ReplyID = rand.Text()
		if n := len(req.Messages); n > 0 && req.Messages[n-1].Role == wire.Assistant {
			req.ReplyID = req.Messages[n-1].ID
		}
	}
	// A client that names a file must be able to open it: a shared cache of
	// copies would give it to anyone who knew its reference.
	if h.Copies != nil {
		private := *h
		private.Copies = nil
		h = &private
	}
	r := &Result{changed: make(chan struct{}), done: make(chan struct{})}
	for _, m := range req.Messages {
		if m.ID == req.ReplyID && m.Role == wire.Assistant {
			r.held = m.Parts
		}
	}
	r.reply = wire.Grow(wire.Message{ID: req.ReplyID, Role: wire.Assistant, Parts: r.held, StartedAt: time.Now().UnixMilli(), Effort: req.Effort})
	go func() {
		defer close(r.done)
		outcome := h.Run(ctx, req, memoryJournal{r})
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.outcome, r.reply.Ending = outcome, outcome.Ending; !outcome.Asking {
			r.reply.FinishedAt = time.Now().UnixMilli()
		}
	}()
	return r
}

// A Result is a turn that Stream started.
type Result struct {
	held []wire.Part // of the reply, in the request
	done chan struct{}

	mu      sync.Mutex
	reply   *wire.Growing
	outcome Outcome
	changed chan struct{} // is closed, and replaced, at each change
}

// Wait returns the reply when the turn has ended or is waiting for approval.
func (r *Result) Wait() (wire.Message, Outcome) {
	<-r.done
	reply, _ := r.watch()
	return reply, r.outcome
}

// ServeHTTP writes the reply as a UI message stream, from the start of this
// turn, until it ends or the client goes. Any number of clients may be served.
func (r *Result) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	held := r.held
	if req.Method == http.MethodGet {
		held = nil // a client that resumes rebuilds the reply from nothing
	}
	stream := uistream.New(w, held)
	keepAlive := time.NewTicker(uistream.KeepAliveEvery)
	defer keepAlive.Stop()
	for {
		reply, changed := r.watch()
		if stream.Update(reply) != nil {
			return
		}
		select {
		case <-changed:
		case <-keepAlive.C:
			_ = stream.KeepAlive() // a client that has gone ends the request's context
		case <-req.Context().Done():
			return
		case <-r.done:
			reply, _ = r.watch()
			_ = stream.Finish(reply)
			return
		}
	}
}

func (r *Result) watch() (wire.Message, <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.reply.Snapshot(), r.changed
}

// memoryJournal keeps a Result's reply. Storing it is up to the app.
type memoryJournal struct{ *Result }

func (j memoryJournal) Apply(d wire.Delta) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.reply.Apply(d)
	close(j.changed)
	j.changed = make(chan struct{})
}

func (j memoryJournal) Measured(tokens wire.Tokens, _ float64, _ wire.Context) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.reply.Tokens != nil {
		tokens = tokens.Plus(*j.reply.Tokens)
	}
	j.reply.Tokens = &tokens
}

func (memoryJournal) Sync(context.Context) error { return nil }

func (memoryJournal) Settings(context.Context) (model.Model, string, wire.Mode, error) {
	return nil, "", "", nil
}

func (memoryJournal) Queued(context.Context) ([]wire.Message, error) { return nil, nil }
