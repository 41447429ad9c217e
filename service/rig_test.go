package service_test

import (
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"uuid"

	"github.com/staple/staple/client"
	"github.com/staple/staple/harness"
	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/service"
	"github.com/staple/staple/service/store"
	"github.com/staple/staple/service/store/storetest"
	"github.com/staple/staple/wire"
)

const token = "the-token"

// A rig is a service on a real store and a real port, with one project.
type rig struct {
	*client.Client
	t       *testing.T
	model   *modeltest.Server
	data    string
	root    string
	project wire.Plan
	service *service.Service
	server  *httptest.Server
	place   storetest.Place
	store   *store.Store
	log     *logBuffer

	limits service.Limits
	quota  int64
	tools  harness.MoreTools
}

type logBuffer struct {
	mu   sync.Mutex
	text []byte
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.text = append(b.text, p...)
	return len(p), nil
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return string(b.text)
}

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

// newRig lets each of options change the rig before its service opens.
func newRig(t *testing.T, options ...func(*rig)) *rig {
	t.Helper()
	t.Parallel()
	r := &rig{t: t, model: modeltest.New(t), data: t.TempDir(), root: t.TempDir(), place: storetest.New(t), log: &logBuffer{}}
	r.place.Dir = filepath.Join(r.data, "store")
	for _, option := range options {
		option(r)
	}
	t.Cleanup(func() {
		if refused := r.model.Refusals(); len(refused) > 0 {
			t.Errorf("the provider refused: %q", refused)
		}
	})
	r.open()
	ok(t, os.Mkdir(filepath.Join(r.root, "shop"), 0o700))
	r.project = must(r.Project(t.Context(), filepath.Join(r.root, "shop")))(t)
	return r
}

func (r *rig) open() {
	rows := r.place.Open(r.t, r.quota)
	s := service.New(service.Config{
		Store: rows, Data: r.data, Root: r.root, Limits: r.limits, Tools: r.tools, Log: slog.New(slog.NewTextHandler(r.log, nil)),
		Providers: func() ([]model.Provider, error) { return []model.Provider{r.model.Provider(model.Anthropic)}, nil },
	})
	ok(r.t, s.Start(r.t.Context()))
	server := httptest.NewServer(s.Handler(service.OwnerToken(token)))
	r.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
		ok(r.t, s.Close())
	})
	r.store, r.service, r.server, r.Client = rows, s, server, must(client.New(server.URL, token, client.Options{}))(r.t)
}

// second is another service on the same store, as another process would be.
func (r *rig) second() *rig {
	other := *r
	other.open()
	return &other
}

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](v T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		ok(t, err)
		return v
	}
}

// start begins a conversation, with a task unless words is empty.
func (r *rig) start(words string, files ...wire.Attachment) string {
	r.t.Helper()
	start := wire.Start{IdempotencyKey: uuid.NewV4().String(), Attachments: files}
	if words != "" {
		start.Task = &words
	}
	return must(r.Start(r.t.Context(), r.project.ID, start))(r.t).ID
}

func (r *rig) send(id, words string, files ...wire.Attachment) {
	r.t.Helper()
	must(r.Send(r.t.Context(), id, wire.Send{Text: words, ClientKey: uuid.NewV4().String(), Attachments: files}))(r.t)
}

// until follows a conversation until done is true of it, or with nil until it rests.
func (r *rig) until(id string, done func([]wire.Message) bool) (messages []wire.Message, last wire.Page) {
	r.t.Helper()
	var log client.Log
	for page, err := range r.Follow(r.t.Context(), id, "") {
		ok(r.t, err)
		log.Apply(page)
		if messages, last = log.Messages(), page; done != nil && done(messages) {
			return messages, last
		}
	}
	if done != nil {
		r.t.Fatalf("the turn ended first:\n%s", wire.Marshal(messages))
	}
	return messages, last
}

func (r *rig) finish(id string) []wire.Message {
	r.t.Helper()
	messages, _ := r.until(id, nil)
	return messages
}

func says(words string) func([]wire.Message) bool {
	return func(messages []wire.Message) bool { return strings.Contains(script(messages), words) }
}

// approval waits for the turn's question and returns its id.
func (r *rig) approval(id string) (approvalID string) {
	r.t.Helper()
	r.until(id, func(messages []wire.Message) bool {
		for _, m := range messages {
			if call, asking := m.Asking(); asking {
				approvalID = call.Approval.ID
			}
		}
		return approvalID != ""
	})
	return approvalID
}

// script is a conversation in one line, as in "user: hi | assistant: OK.".
func script(messages []wire.Message) string {
	var lines []string
	for _, m := range messages {
		lines = append(lines, string(m.Role)+": "+m.Words())
	}
	return strings.Join(lines, " | ")
}

func (r *rig) wantScript(messages []wire.Message, want string) {
	r.t.Helper()
	if got := script(messages); got != want {
		r.t.Errorf("the conversation is\n%s\nwant\n%s", got, want)
	}
}

// do makes a request as a client that knows nothing of package client.
func (r *rig) do(method, path, bearer string, body []byte) (int, []byte) {
	r.t.Helper()
	req := must(http.NewRequestWithContext(r.t.Context(), method, r.server.URL+path, bytes.NewReader(body)))(r.t)
	req.Header.Set("Authorization", "Bearer "+bearer)
	resp, err := http.DefaultClient.Do(req)
	ok(r.t, err)
	defer resp.Body.Close()
	return resp.StatusCode, must(io.ReadAll(resp.Body))(r.t)
}

func (r *rig) page(path string) (page wire.Page) {
	r.t.Helper()
	_, body := r.do(http.MethodGet, path, token, nil)
	ok(r.t, wire.Unmarshal(body, &page))
	return page
}

func text(name, content string) wire.Attachment {
	return wire.Attachment{Name: name, MediaType: wire.Text, Data: []byte(content)}
}

// holding lists the files under dir that hold these bytes.
func holding(t *testing.T, dir string, content []byte) (paths []string) {
	t.Helper()
	ok(t, filepath.WalkDir(dir, func(path string, entry os.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if data, _ := os.ReadFile(path); bytes.Contains(data, content) {
				paths = append(paths, path)
			}
		}
		return err
	}))
	return paths
}
