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
	"github.com/openai/openai-go/v3"
	openaioption "github.com/openai/openai-go/v3/option"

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
	base := *s.base
	query := base.Query()
	maps.Copy(query, r.query)
	base.Path, base.RawQuery = base.Path+"/", ""
	path := (&url.URL{Path: r.path, RawQuery: query.Encode()}).String()
	method := http.MethodGet
	if r.body != nil {
		method = http.MethodPost
	}

	if s.API == Anthropic {
		client := anthropic.Client{Options: s.anthropicOptions(base.String(), r)}
		err = client.Execute(ctx, method, path, nil, &res)
	} else {
		client := openai.Client{Options: s.openAIOptions(base.String(), r)}
		err = client.Execute(ctx, method, path, nil, &res)
	}
	if err != nil {
		return nil, s.broken(ctx, err)
	}
	return res, nil
}

func (s server) anthropicOptions(base string, r request) []anthropicoption.RequestOption {
	options := []anthropicoption.RequestOption{
		anthropicoption.WithBaseURL(base),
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

func (s server) openAIOptions(base string, r request) []openaioption.RequestOption {
	options := []openaioption.RequestOption{
		openaioption.WithBaseURL(base),
		openaioption.WithHTTPClient(courier{s, r.body}),
		openaioption.WithMaxRetries(0),
	}
	if s.Key != "" {
		options = append(options, openaioption.WithAPIKey(s.Key))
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
	if c.body != nil {
		req.ContentLength = c.body.size()
		req.GetBody = func() (io.ReadCloser, error) { return c.body.open(), nil }
		req.Header.Set("Accept-Encoding", "identity") // a compressor on the way would hold deltas back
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
func get[T any](ctx context.Context, s server, path string, query url.Values, v *T) error {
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
