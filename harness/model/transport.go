package model

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"

	"github.com/anthropics/anthropic-sdk-go/v2"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/v2/option"
	openaioption "github.com/openai/openai-go/v4/option"
	"github.com/openai/openai-go/v4/responses"

	"github.com/staple/staple/wire"
)

const (
	maxErrorBytes = 64 << 10 // of a refusal, the rest of which is not read
	maxListBytes  = 32 << 20 // OpenRouter's list, the longest, is about 1 MB
	maxRedirects  = 5
)

// A request is one HTTP request to a server. Without a body it is a GET.
type request struct {
	path  string
	query url.Values
	body  body
	beta  string // an Anthropic beta to switch on
}

func (r request) method() string {
	if r.body == nil {
		return http.MethodGet
	}
	return http.MethodPost
}

// route is the request's URL relative to the directory. It keeps any query
// that the base URL has.
func (s server) route(r request) *url.URL {
	query := s.base.Query()
	maps.Copy(query, r.query)
	return &url.URL{Path: r.path, RawQuery: query.Encode()}
}

// directory is the base URL as the SDKs take it.
func (s server) directory() *url.URL {
	base := *s.base
	base.Path, base.RawQuery = base.Path+"/", ""
	return &base
}

// send makes a request through the vendor's SDK, and returns a 2xx response.
//
// The clients are built from options alone, since their constructors read
// variables and profile files. Their typed requests and events are not used:
// those copy every image several times, and decode each delta into every field
// that any event has.
func (s server) send(ctx context.Context, r request) (res *http.Response, err error) {
	if s.err != nil {
		return nil, s.err
	}
	if s.API == Anthropic {
		client := anthropic.Client{Options: s.anthropicOptions(r)}
		err = client.Execute(ctx, r.method(), s.route(r).String(), nil, &res)
	} else {
		service := responses.ResponseService{Options: s.openAIOptions(r)}
		_, err = service.New(ctx, responses.ResponseNewParams{}, openaioption.WithResponseBodyInto(&res))
	}
	if err != nil {
		return nil, s.broken(ctx, err)
	}
	return res, nil
}

func (s server) anthropicOptions(r request) []anthropicoption.RequestOption {
	options := []anthropicoption.RequestOption{
		anthropicoption.WithBaseURL(s.directory().String()),
		anthropicoption.WithHTTPClient(courier{s, r.body}),
		anthropicoption.WithMaxRetries(0),
		anthropicoption.WithoutOpenTelemetry(),
	}
	if s.Key != "" {
		options = append(options, anthropicoption.WithAPIKey(s.Key))
	}
	if !s.at(anthropicHost) { // gateways may know only the older version and its header for the key
		options = append(options, anthropicoption.WithHeader("anthropic-version", "2023-06-01"))
		if s.Key != "" {
			options = append(options, anthropicoption.WithHeader("x-api-key", s.Key))
		}
	}
	if r.beta != "" {
		options = append(options, anthropicoption.WithHeader("anthropic-beta", r.beta))
	}
	if r.body != nil {
		options = append(options, anthropicoption.WithRequestBody("application/json", r.body.open()))
	}
	return options
}

// openAIOptions points the Responses service at the request's route, whichever
// that is. The SDK keeps Chat Completions and the list of models in its root
// package, whose import alone costs 14 MB of binary and 6 MB of memory.
func (s server) openAIOptions(r request) []openaioption.RequestOption {
	reroute := func(req *http.Request, next openaioption.MiddlewareNext) (*http.Response, error) {
		req.Method, req.URL = r.method(), s.directory().ResolveReference(s.route(r))
		if r.body == nil {
			req.Body, req.GetBody, req.ContentLength = nil, nil, 0
		}
		return next(req)
	}
	options := []openaioption.RequestOption{
		openaioption.WithBaseURL(s.directory().String()),
		openaioption.WithHTTPClient(courier{s, r.body}),
		openaioption.WithMaxRetries(0),
		openaioption.WithMiddleware(reroute),
	}
	if r.body != nil {
		options = append(options, openaioption.WithRequestBody("application/json", r.body.open()))
	}
	return options
}

// A courier is the SDKs' HTTP client. It reads refusals itself, since they
// expect each in their own vendor's form and read it whatever its size.
type courier struct {
	server server
	body   body
}

func (c courier) Do(req *http.Request) (*http.Response, error) {
	// OpenAI's SDK would send a key to a local server only on a transport of its own.
	if c.server.API != Anthropic && c.server.Key != "" {
		req.Header.Set("Authorization", "Bearer "+c.server.Key)
	}
	if c.body != nil {
		req.ContentLength = c.body.size()
		req.GetBody = func() (io.ReadCloser, error) { return c.body.open(), nil }
		req.Header.Set("Accept-Encoding", "identity") // a compressor on the way would hold deltas back
		// llama.cpp drops a kept connection after a stream. This entry is not sent;
		// it lets net/http move a request that met such a one to a new connection.
		req.Header["Idempotency-Key"] = nil
	}
	client := http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.URL.Scheme != req.URL.Scheme || next.URL.Host != req.URL.Host || next.Method != req.Method || len(via) > maxRedirects {
			return c.server.fail(Fatal, "the server redirects to %s://%s%s; if that is right, set the provider's URL to match",
				next.URL.Scheme, next.URL.Host, next.URL.Path)
		}
		return nil
	}}
	res, err := client.Do(req)
	if err != nil || res.StatusCode/100 == 2 {
		return res, err
	}
	defer res.Body.Close()
	said, _ := io.ReadAll(io.LimitReader(res.Body, maxErrorBytes)) // the status says enough without it
	refusal := c.server.refusal(res.StatusCode, said)
	refusal.RetryAfter = retryAfter(res.Header)
	return nil, refusal
}

// get reads the JSON at one of the server's routes into v.
func (s server) get[T any](ctx context.Context, path string, query url.Values, v *T) error {
	res, err := s.send(ctx, request{path: path, query: query})
	if err != nil {
		return err
	}
	defer res.Body.Close()
	data, err := io.ReadAll(io.LimitReader(res.Body, maxListBytes))
	if err != nil {
		return s.broken(ctx, err)
	}
	if wire.Unmarshal(data, v) != nil {
		return s.strange()
	}
	return nil
}

// unreachable reports whether err leaves open what the server would have said.
func unreachable(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && (failure.Fault == Passing || failure.absent)
}
