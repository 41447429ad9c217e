package service

import (
	"cmp"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
	"uuid"

	"github.com/staple/staple/wire"
)

// Handler serves the protocol.
func (s *Service) Handler(auth Auth) http.Handler {
	byPath := map[string]map[string]route{}
	for _, r := range s.routes() {
		if byPath[r.path] == nil {
			byPath[r.path] = map[string]route{}
		}
		byPath[r.path][r.method] = r
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, &wire.Error{Word: wire.NotFound})
	})
	for path, methods := range byPath {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			if route, ok := methods[r.Method]; ok {
				s.serve(w, r, route, auth)
				return
			}
			w.Header().Set("Allow", strings.Join(slices.Sorted(maps.Keys(methods)), ", "))
			refuse(w, &wire.Error{Word: wire.MethodNotAllowed})
		})
	}
	return mux
}

func (s *Service) serve(w http.ResponseWriter, r *http.Request, route route, auth Auth) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	answer := &response{ResponseWriter: w}
	c := &call{ctx: r.Context(), w: answer, r: r, query: r.URL.Query(), status: route.success, limits: s.cfg.Limits}
	defer s.report(c, route, answer)()
	defer s.untrack(c)
	c.awaitBody()
	err := s.admit(c, route, auth)
	if err == nil {
		err = route.handle(c)
	}
	if err == nil || answer.status != 0 { // a stream that breaks off is reconnected, and then refused
		return
	}
	refusal, ok := errors.AsType[*wire.Error](explain(c.account, err))
	if !ok {
		refusal = &wire.Error{Word: wire.Unavailable, Detail: err.Error()}
	}
	if !errors.As(err, new(*wire.Error)) && c.ctx.Err() == nil {
		s.logFault("a request failed", err, "route", route.name())
	}
	refuse(answer, refusal)
}

// report counts and logs a call when what it returns is run. It uses the
// route's pattern, since a path or a query can hold a user's words.
func (s *Service) report(c *call, route route, answer *response) func() {
	began := time.Now()
	s.metrics.open.Add(1)
	return func() {
		took, status := time.Since(began), cmp.Or(answer.status, http.StatusOK)
		s.metrics.open.Add(-1)
		s.metrics.request(route.name(), status, took)
		if !route.public {
			s.log.Info("request", "route", route.name(), "status", status, "ms", took.Milliseconds(), "token", c.tokenID, "conversation", c.agent.ID)
		}
	}
}

// admit makes the checks that come before the body, in the protocol's order.
func (s *Service) admit(c *call, route route, auth Auth) (err error) {
	if route.public {
		return nil
	}
	if slices.Contains(route.params, "after") && c.query.Has("after") {
		if c.after, err = wire.ParseCursor(c.query.Get("after")); err != nil {
			return err
		}
	}
	if c.id = strings.ToLower(c.r.PathValue("id")); c.id != "" && !isID(c.id) {
		return &wire.Error{Word: wire.NotFound}
	}
	if err := s.authenticate(c, auth); err != nil {
		return err
	}
	if strings.HasPrefix(route.path, agentPath) {
		c.agent, err = s.store.Conversation(c.ctx, c.account, c.id)
	}
	return err
}

func isID(id string) bool {
	parsed, err := uuid.Parse(id)
	return err == nil && parsed.String() == id
}

func refuse(w http.ResponseWriter, refusal *wire.Error) {
	writeJSON(w, refusal.Word.Status(), refusal)
}

// A response remembers whether its status has been sent.
type response struct {
	http.ResponseWriter
	status int
}

func (r *response) WriteHeader(status int) {
	r.status = status
	r.ResponseWriter.WriteHeader(status)
}

func (r *response) Write(p []byte) (int, error) {
	if r.status == 0 {
		r.status = http.StatusOK
	}
	return r.ResponseWriter.Write(p)
}

// Unwrap lets http.ResponseController flush.
func (r *response) Unwrap() http.ResponseWriter { return r.ResponseWriter }
