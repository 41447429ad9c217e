package harness_test

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/harness"
	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/harness/prompt"
	"github.com/staple/staple/wire"
)

// A chat plays the service's part: it keeps the rows and the blobs, and runs
// turns against a strict server. Rows pass through JSON, as in a store.
type chat struct {
	testing.TB
	harness.Harness
	srv   *modeltest.Server
	local *harness.Local
	blobs *blobs
	dir   string
	mode  wire.Mode

	mu       sync.Mutex
	rows     []wire.Message
	reply    *wire.Growing
	deltas   []wire.Delta
	synced   wire.Message // the reply at the last Sync
	syncErr  error
	contexts []wire.Context
	onDelta  func(wire.Delta)
}

func newChat(t testing.TB, api model.API) *chat {
	c := &chat{TB: t, srv: modeltest.New(t), blobs: &blobs{}, dir: t.TempDir()}
	c.local = &harness.Local{Project: t.TempDir(), Sessions: filepath.Join(c.dir, "sessions")}
	c.Harness = harness.Harness{Host: c.local, Model: c.srv.Model(api), Files: c.blobs}
	c.Hurry()
	c.restart()
	t.Cleanup(func() { c.local.Close() })
	return c
}

func eachAPI(t *testing.T, test func(t *testing.T, c *chat)) {
	for _, api := range modeltest.APIs() {
		t.Run(fmt.Sprint(api), func(t *testing.T) { test(t, newChat(t, api)) })
	}
}

// restart forgets all that a process holds in memory.
func (c *chat) restart() {
	c.local.Close()
	c.Copies = prompt.NewCopies(filepath.Join(c.dir, "copies"))
}

// limited is a model with other limits than its provider's table gives.
type limited struct {
	model.Model
	change func(*model.Limits)
}

func (m limited) Limits(ctx context.Context) model.Limits {
	limits := m.Model.Limits(ctx)
	m.change(&limits)
	return limits
}

func (c *chat) limit(change func(*model.Limits)) { c.Model = limited{c.Model, change} }

type blobs struct {
	sync.Mutex
	data  map[string][]byte
	opens int
}

func (b *blobs) Open(_ context.Context, url string) (io.ReadCloser, error) {
	b.Lock()
	defer b.Unlock()
	b.opens++
	if data, ok := b.data[url]; ok {
		return io.NopCloser(bytes.NewReader(data)), nil
	}
	return nil, fs.ErrNotExist
}

func (b *blobs) Put(_ context.Context, data []byte) (string, error) {
	b.Lock()
	defer b.Unlock()
	if b.data == nil {
		b.data = map[string][]byte{}
	}
	url := wire.FileURL(fmt.Sprintf("%x", sha256.Sum256(data)))
	b.data[url] = data
	return url, nil
}

// file stores a file as the service would, and returns its part.
func (c *chat) file(name string, data []byte) wire.Part {
	c.Helper()
	f, err := encode.Fit(c.Context(), encode.Input{Name: name, Data: data})
	if err != nil {
		c.Fatal(err)
	}
	if f.Data != nil {
		data = f.Data
	}
	url, _ := c.blobs.Put(c.Context(), data)
	return wire.Part{
		Type: wire.FilePart, Filename: name, MediaType: f.MediaType, URL: url, Route: f.Route,
		Bytes: f.Bytes, Width: f.Width, Height: f.Height, Pages: f.Pages,
	}
}

func (c *chat) add(role wire.Role, queued bool, parts ...wire.Part) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	id := fmt.Sprintf("%s-%d", role, len(c.rows)+1)
	c.rows = append(c.rows, wire.Message{ID: id, Role: role, Parts: parts, Queued: queued})
	return id
}

func said(words string, files ...wire.Part) []wire.Part {
	return append([]wire.Part{{Type: wire.TextPart, Text: words, State: wire.Done}}, files...)
}

func (c *chat) steer(words string, files ...wire.Part) string {
	return c.add(wire.User, true, said(words, files...)...)
}

func (c *chat) send(words string, files ...wire.Part) harness.Outcome {
	c.add(wire.User, false, said(words, files...)...)
	return c.run(c.Context(), harness.Request{})
}

// say sends a message whose turn must succeed, and returns the last request.
func (c *chat) say(words string, files ...wire.Part) modeltest.Request {
	c.Helper()
	c.succeeded(c.send(words, files...))
	return c.srv.Last()
}

func (c *chat) succeeded(outcome harness.Outcome) {
	c.Helper()
	if outcome != (harness.Outcome{}) {
		c.Fatalf("the turn ended with %+v: %v", outcome, c.notes(wire.ErrorPart))
	}
}

// run runs a turn, in a new reply unless req names one.
func (c *chat) run(ctx context.Context, req harness.Request) harness.Outcome {
	c.Helper()
	if req.ReplyID == "" {
		req.ReplyID = c.add(wire.Assistant, false)
	}
	c.mu.Lock()
	req.SessionID, req.Mode = "session", c.mode
	if err := wire.Unmarshal(wire.Marshal(c.rows), &req.Messages); err != nil {
		c.Fatal(err)
	}
	c.reply, c.deltas = wire.Grow(*c.row(req.ReplyID)), nil
	c.mu.Unlock()

	outcome := c.Run(ctx, req, c)

	c.mu.Lock()
	defer c.mu.Unlock()
	c.reply.Ending = outcome.Ending
	*c.row(req.ReplyID) = c.reply.Snapshot()
	if open := harness.Interrupt(c.reply.Message); open != nil && !outcome.Asking {
		c.Errorf("the turn left parts open: %s", wire.Marshal(open))
	}
	return outcome
}

// answer settles the pending approval and continues its turn.
func (c *chat) answer(approved bool, reason string) harness.Outcome {
	c.Helper()
	row := c.row(c.reply.ID)
	at := slices.IndexFunc(row.Parts, func(p wire.Part) bool { return p.State == wire.ApprovalRequested })
	if at < 0 {
		c.Fatalf("nothing is being asked: %s", wire.Marshal(row))
	}
	approval := *row.Parts[at].Approval
	approval.Approved, approval.Reason = &approved, reason
	row.Parts[at].State, row.Parts[at].Approval = wire.ApprovalResponded, &approval
	return c.run(c.Context(), harness.Request{ReplyID: row.ID})
}

func (c *chat) row(id string) *wire.Message {
	return &c.rows[slices.IndexFunc(c.rows, func(m wire.Message) bool { return m.ID == id })]
}

func (c *chat) Apply(d wire.Delta) {
	c.mu.Lock()
	c.reply.Apply(d)
	c.deltas = append(c.deltas, d)
	if d.Part != nil && d.Part.Type == wire.ReceiptPart {
		for _, id := range d.Part.Note().IDs {
			c.row(id).Queued = false
		}
	}
	onDelta := c.onDelta
	c.mu.Unlock()
	if onDelta != nil {
		onDelta(d)
	}
}

func (c *chat) Sync(context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.synced = c.reply.Snapshot()
	return c.syncErr
}

func (c *chat) Settings(context.Context) (model.Model, string, wire.Mode, error) {
	return nil, "", "", nil
}

func (c *chat) Queued(context.Context) ([]wire.Message, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.rows), func(m wire.Message) bool { return !m.Queued }), nil
}

func (c *chat) Measured(_ wire.Tokens, _ float64, window wire.Context) {
	c.contexts = append(c.contexts, window)
}

// notes lists the last reply's notes of one type.
func (c *chat) notes(partType string) []wire.Note {
	var notes []wire.Note
	for _, p := range c.reply.Parts {
		if p.Type == partType {
			notes = append(notes, p.Note())
		}
	}
	return notes
}

// note returns the last reply's only note of this type, which holds these words.
func (c *chat) note(partType string, words ...string) wire.Note {
	c.Helper()
	notes := c.notes(partType)
	if len(notes) != 1 {
		c.Fatalf("want one %s, got %+v", partType, notes)
	}
	contains(c, notes[0].Text, words...)
	return notes[0]
}

func (c *chat) calls() []wire.Part {
	return slices.DeleteFunc(slices.Clone(c.reply.Parts), func(p wire.Part) bool { return !p.IsTool() })
}

func (c *chat) neverRefused() {
	c.Helper()
	if refused := c.srv.Refusals(); len(refused) > 0 {
		c.Fatalf("the server refused: %q", refused)
	}
}

func contains(t testing.TB, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Fatalf("want %q in %q", word, wire.Cut(text, 2000))
		}
	}
}

func lacks(t testing.TB, text, word string) {
	t.Helper()
	if strings.Contains(text, word) {
		t.Fatalf("do not want %q in %q", word, wire.Cut(text, 2000))
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}
