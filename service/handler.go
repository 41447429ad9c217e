package service

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/staple/staple/wire"
)

// Auth returns the account that a bearer token belongs to, or ErrToken.
type Auth func(ctx context.Context, token string) (account string, err error)

// ErrToken never says whether a token was missing, unknown or revoked.
var ErrToken = &wire.Error{Word: wire.InvalidToken, Detail: "the server does not accept this token; set STAPLE_TOKEN to one that it does"}

// InProcess takes every caller for the Owner. It is for a handler that no
// network can reach.
func InProcess(context.Context, string) (string, error) { return Owner, nil }

// OwnerToken accepts one token, as the Owner.
func OwnerToken(want string) Auth {
	wanted := sha256.Sum256([]byte(want))
	return func(_ context.Context, token string) (string, error) {
		if got := sha256.Sum256([]byte(token)); token == "" || subtle.ConstantTimeCompare(got[:], wanted[:]) != 1 {
			return "", ErrToken
		}
		return Owner, nil
	}
}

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
	c := &call{ctx: r.Context(), w: answer, r: r, query: r.URL.Query(), status: route.success}
	err := s.admit(c, route, auth)
	if err == nil {
		err = route.handle(c)
	}
	if err == nil || answer.status != 0 { // a stream that breaks off is reconnected, and then refused
		return
	}
	refusal, ok := errors.AsType[*wire.Error](err)
	if !ok {
		refusal = &wire.Error{Word: wire.Unavailable, Detail: err.Error()}
	}
	refuse(w, refusal)
}

// admit makes the checks that come before the body, in the protocol's order.
func (s *Service) admit(c *call, route route, auth Auth) (err error) {
	if slices.Contains(route.params, "after") && c.query.Has("after") {
		if c.after, err = wire.ParseCursor(c.query.Get("after")); err != nil {
			return err
		}
	}
	if c.id = strings.ToLower(c.r.PathValue("id")); c.id != "" && (len(c.id) != 36 || uuid.Validate(c.id) != nil) {
		return &wire.Error{Word: wire.NotFound}
	}
	scheme, token, _ := strings.Cut(c.r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	if c.account, err = auth(c.ctx, token); err != nil {
		return err
	}
	if strings.HasPrefix(route.path, agentPath) {
		c.agent, err = s.store.Conversation(c.ctx, c.account, c.id)
	}
	return err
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
