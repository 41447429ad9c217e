package service

import (
	"context"
	"net/http"
	"net/url"
	"reflect"
	"strconv"

	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

// The types of answer.
const (
	jsonType    = "application/json"
	jsonLines   = "application/x-ndjson"
	eventStream = "text/event-stream"
	plainText   = "text/plain"
	anyBytes    = "application/octet-stream"
)

// A route is one method on one path, with what is needed to document it.
type route struct {
	method, path, summary string
	params                []string
	in, out               reflect.Type // of JSON bodies
	inType, contentType   string       // of the request and of the answer
	public                bool         // it needs no token
	success               int
	handle                func(*call) error
}

func (r route) query(params ...string) route   { r.params = params; return r }
func (r route) status(code int) route          { r.success = code; return r }
func (r route) takes(contentType string) route { r.inType = contentType; return r }
func (r route) open() route                    { r.public = true; return r }
func (r route) name() string                   { return r.method + " " + r.path }

// raw is a route whose handler writes its own answer.
func raw(method, path, summary, contentType string, handle func(*call) error) route {
	return route{method: method, path: path, summary: summary, contentType: contentType, success: http.StatusOK, handle: handle}
}

// answer is a route that answers with JSON.
func answer[Out any](method, path, summary string, handle func(*call) (Out, error)) route {
	r := raw(method, path, summary, jsonType, func(c *call) error {
		out, err := handle(c)
		if err == nil {
			writeJSON(c.w, c.status, out)
		}
		return err
	})
	r.out = reflect.TypeFor[Out]()
	return r
}

// accept is answer for a route that also takes JSON, of at most limit bytes.
func accept[In, Out any, P interface {
	*In
	wire.Request
}](method, path, summary string, limit int64, handle func(*call, P) (Out, error)) route {
	r := answer(method, path, summary, func(c *call) (out Out, err error) {
		body, err := c.readBody(limit)
		if err != nil {
			return out, err
		}
		in := P(new(In))
		if err := wire.Decode(body, in); err != nil {
			return out, err
		}
		return handle(c, in)
	})
	r.in, r.inType = reflect.TypeFor[In](), jsonType
	return r
}

func writeJSON[T any](w http.ResponseWriter, status int, v T) {
	body := wire.Marshal(v)
	w.Header().Set("Content-Type", jsonType)
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	_, _ = w.Write(body) // a client that has gone cannot be told
}

// A call is one request that has passed the common checks.
type call struct {
	ctx     context.Context
	w       http.ResponseWriter
	r       *http.Request
	query   url.Values
	status  int // of a successful JSON answer
	limits  Limits
	account string
	tokenID string // of a token in the store
	id      string // the path's {id}, in lower case
	after   wire.Cursor
	agent   store.Conversation // under agentPath, as it stood when the request came
}

// number reads a query parameter that is a count; an absent one is 0.
func (c *call) number(name string) (int64, error) {
	if c.query.Get(name) == "" {
		return 0, nil
	}
	n, err := strconv.ParseUint(c.query.Get(name), 10, 63)
	if err != nil {
		return 0, wire.Invalid("%s must be a whole number", name)
	}
	return int64(n), nil
}

func (c *call) withArchived() bool { return c.query.Get("archived") == "include" }
