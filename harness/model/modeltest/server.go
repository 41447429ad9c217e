// Package modeltest is a scripted model server for tests. It speaks Anthropic
// Messages, OpenAI Responses and Chat Completions on loopback, and is strict:
// it refuses what the real servers refuse, in words like theirs.
//
//	srv := modeltest.New(t)
//	srv.Reply(modeltest.Think("A typo."), modeltest.Call("read", `{"path":"a.go"}`))
//	srv.Reply(modeltest.Say("Line 3 ", "is wrong."))
//	cmd.Env = append(cmd.Env, srv.Env(model.Anthropic)...)
//	…
//	if refused := srv.Refusals(); len(refused) > 0 {
//
// On Chat Completions it is as strict as llama.cpp, Ollama, OpenAI and Gemini
// together.
package modeltest

import (
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/staple/staple/harness/model"
)

// Key is the only key that a Server accepts.
const Key = "sk-modeltest-0123456789"

// APIs lists the APIs, for a test to range over.
func APIs() []model.API { return []model.API{model.Anthropic, model.Responses, model.Chat} }

// A Server answers each request that it accepts with the next queued reply;
// with none queued, by its script; and with no script, by "OK.". Its methods
// are safe to call at any time, from any goroutine.
type Server struct {
	URL string

	secret string // signs reasoning, so that another server's is refused
	closed chan struct{}
	files  sync.Map // what inspect found, by the file's hash

	mu       sync.Mutex
	queue    [][]Step
	script   func(Request) []Step
	rules    rules
	requests []Request
}

// rules is what a test has changed of the server's strictness.
type rules struct {
	Limits
	blind  bool
	refuse func(model.Block) bool
}

// Limits lowers a server's limits. A zero field keeps the real provider's.
type Limits struct {
	Window       int // tokens; also told to a client that asks as it would ask llama.cpp
	RequestBytes int
	Images       int
	Pages        int
}

// New starts a server that stops with the test.
func New(t testing.TB) *Server {
	s := &Server{secret: rand.Text(), closed: make(chan struct{})}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/messages", s.handler(model.Anthropic))
	mux.HandleFunc("POST /v1/responses", s.handler(model.Responses))
	mux.HandleFunc("POST /v1/chat/completions", s.handler(model.Chat))
	mux.HandleFunc("GET /v1/models", list)
	mux.HandleFunc("GET /props", s.props)
	web := httptest.NewServer(mux)
	s.URL = web.URL
	t.Cleanup(func() {
		close(s.closed)
		web.Close()
	})
	return s
}

// Provider is the server as the provider "anthropic", "openai" or "compat".
func (s *Server) Provider(api model.API) model.Provider {
	return model.Provider{Name: vendors[api].name, API: api, BaseURL: s.URL, Key: Key}
}

// Model is the server's usual model for the API.
func (s *Server) Model(api model.API) model.Model {
	return s.Provider(api).Model(vendors[api].models[0])
}

// Env is the variables that make Staple use that model.
func (s *Server) Env(api model.API) []string {
	v := vendors[api]
	return []string{v.urlVar + "=" + s.URL, v.keyVar + "=" + Key, "STAPLE_MODEL=" + s.Model(api).Name()}
}

// Reply queues one reply. A refused request does not use it up.
func (s *Server) Reply(steps ...Step) { s.locked(func() { s.queue = append(s.queue, steps) }) }

// Script sets what makes the replies while none is queued.
func (s *Server) Script(script func(Request) []Step) { s.locked(func() { s.script = script }) }

// SetLimits replaces the limits of an earlier call.
func (s *Server) SetLimits(l Limits) { s.locked(func() { s.rules.Limits = l }) }

// RefuseImages makes the models blind, without their saying so beforehand.
func (s *Server) RefuseImages() { s.locked(func() { s.rules.blind = true }) }

// RefuseFile refuses every request that holds a file for which bad is true.
func (s *Server) RefuseFile(bad func(file model.Block) bool) {
	s.locked(func() { s.rules.refuse = bad })
}

// Requests is every model call so far, the refused ones included.
func (s *Server) Requests() (all []Request) {
	s.locked(func() { all = slices.Clone(s.requests) })
	return all
}

// Last is the newest model call, or the zero Request.
func (s *Server) Last() Request {
	if all := s.Requests(); len(all) > 0 {
		return all[len(all)-1]
	}
	return Request{}
}

// Refusals is the reason for each refused request. Failures that a reply
// scripts are not among them.
func (s *Server) Refusals() (reasons []string) {
	for _, r := range s.Requests() {
		if r.Refusal != "" {
			reasons = append(reasons, r.Refusal)
		}
	}
	return reasons
}

func (s *Server) locked(f func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *Server) handler(api model.API) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return
		}
		j := judge{server: s, API: api, Header: r.Header, Body: body}
		s.locked(func() { j.rules = s.rules })
		j.examine()

		steps := []Step{Say("OK.")}
		var script func(Request) []Step
		var number int
		s.locked(func() {
			s.requests = append(s.requests, j.Request)
			number = len(s.requests)
			switch {
			case j.Refusal != "":
				steps = []Step{Fail(j.status, j.Refusal)}
			case len(s.queue) > 0:
				steps, s.queue = s.queue[0], s.queue[1:]
			default:
				script = s.script
			}
		})
		if script != nil {
			steps = script(j.Request)
		}
		newAnswer(s, w, r, j.Request, number).play(steps)
	}
}
