package client

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/cenkalti/backoff/v6"

	"github.com/staple/staple/wire"
)

const (
	tries          = 4
	throttledTries = 7 // they span a few seconds, in which any rate allows a request
	firstPause     = 100 * time.Millisecond
	longestPause   = 3 * time.Second
	maxErrorBytes  = 64 << 10
)

// An unreachable error means that no whole answer came.
type unreachable struct{ cause error }

func (e unreachable) Error() string { return "cannot reach the server: " + e.cause.Error() }
func (e unreachable) Unwrap() error { return e.cause }

// A throttled refusal is one that the service says will pass.
type throttled struct{ error }

func (e throttled) Unwrap() error { return e.error }

// Passing reports whether the same call may succeed later: the service could
// not be reached, or said that it was not ready, or asked for a slower pace.
func Passing(err error) bool {
	return errors.As(err, new(unreachable)) || errors.As(err, new(throttled)) || wire.Is(err, wire.Unavailable) || wire.Is(err, wire.AgentNotReady)
}

func (c *Client) get[T any](ctx context.Context, path string, query url.Values) (T, error) {
	if len(query) > 0 {
		path += "?" + query.Encode()
	}
	return c.retry[T](ctx, http.MethodGet, path, nil)
}

// retry is call, for a request that is safe to repeat.
func (c *Client) retry[T any](ctx context.Context, method, path string, body []byte) (T, error) {
	return c.persist(ctx, func() (T, error) { return c.call[T](ctx, method, path, body) })
}

func (c *Client) persist[T any](ctx context.Context, request func() (T, error)) (T, error) {
	pauses := newPauses()
	for try := 1; ; try++ {
		answer, err := request()
		most := tries
		if errors.As(err, new(throttled)) {
			most = throttledTries
		}
		if !Passing(err) || c.embedded || try >= most || !sleep(ctx, pauses.NextBackOff()) {
			return answer, err
		}
	}
}

// call makes one request and decodes its answer.
func (c *Client) call[T any](ctx context.Context, method, path string, body []byte) (T, error) {
	return c.exchange[T](ctx, method, path, "application/json", bytes.NewReader(body))
}

func (c *Client) exchange[T any](ctx context.Context, method, path, contentType string, body io.Reader) (answer T, err error) {
	response, err := c.open(ctx, method, path, contentType, body)
	if err != nil {
		return answer, err
	}
	defer response.Close()
	return newAnswers(response).next[T]()
}

// open makes one request and returns the body of a successful answer.
func (c *Client) open(ctx context.Context, method, path, contentType string, body io.Reader) (io.ReadCloser, error) {
	watch := newWatchdog(ctx, !c.embedded)
	req, err := http.NewRequestWithContext(watch.ctx, method, c.base+path, body)
	if err != nil {
		watch.stop()
		return nil, err
	}
	if req.Body != nil && req.Body != http.NoBody {
		req.Header.Set("Content-Type", contentType)
		req.Body = watched{req.Body, watch}
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	resp, err := c.http.Do(req) //nolint:bodyclose // closed through answer
	if err != nil {
		defer watch.stop()
		return nil, watch.explain(err)
	}
	answer := answerBody{watched{resp.Body, watch}}
	if resp.StatusCode/100 == 2 {
		return answer, nil
	}
	defer answer.Close()
	if err = refusal(resp.StatusCode, answer); resp.Header.Get("Retry-After") != "" {
		err = throttled{err}
	}
	return nil, err
}

func refusal(status int, body io.Reader) error {
	data, _ := io.ReadAll(io.LimitReader(body, maxErrorBytes)) // the status is enough without it
	var refused wire.Error
	if wire.Unmarshal(data, &refused) == nil && refused.Word != "" {
		return &refused
	}
	text := fmt.Sprintf("the server answered %d %s", status, http.StatusText(status))
	switch status { // a proxy's answers have no word
	case http.StatusNotFound:
		return &wire.Error{Word: wire.NotFound, Detail: text}
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return &wire.Error{Word: wire.Unavailable, Detail: text}
	}
	return errors.New(text)
}

func newPauses() *backoff.ExponentialBackOff {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.MaxInterval, pauses.Multiplier = firstPause, longestPause, 2
	return pauses
}

// sleep reports false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
