package model

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/staple/staple/wire"
)

// An API is the protocol that a provider speaks.
type API string

// The APIs.
const (
	Anthropic API = "anthropic" // Anthropic Messages
	Responses API = "responses" // OpenAI Responses
	Chat      API = "chat"      // OpenAI-compatible Chat Completions
)

// The hosts whose own extensions are used. Other servers may refuse them.
const (
	anthropicHost  = "api.anthropic.com"
	openAIHost     = "api.openai.com"
	openRouterHost = "openrouter.ai"
	geminiHost     = "generativelanguage.googleapis.com"
)

// A Provider is a server that offers models. Nothing but these fields
// configures it: no variable or file of a vendor's SDK is read.
type Provider struct {
	Name      string    `toml:"-"`
	API       API       `toml:"api"`
	BaseURL   string    `toml:"url"` // with or without /v1; empty for the API's own vendor
	Key       string    `toml:"-"`
	Overrides Overrides `toml:"models"`
	// Silence is how long the server may send nothing before a call fails.
	// Zero picks a time that suits slow local servers too.
	Silence time.Duration `toml:"silence"`
	// Cleartext lets the key go to another machine over plain HTTP.
	Cleartext bool `toml:"cleartext"`
}

// DefaultModel names a good model for everyday work, or is "" where the API
// has no vendor to go by.
func (p Provider) DefaultModel() string {
	switch p.API {
	case Anthropic:
		return "claude-sonnet-5-5"
	case Responses:
		return "gpt-6.2-sol"
	}
	return ""
}

// Model returns the model of this name, listed or not, without contacting the
// server. Keep it between calls: it remembers what the server said of its limits.
func (p Provider) Model(name string) Model {
	return &remote{server: p.server(), name: name}
}

// A server is a Provider with its address worked out.
type server struct {
	Provider
	base *url.URL // its path ends in the API's version
	err  error    // why it cannot be called
}

func (p Provider) server() server {
	p.Key = strings.TrimSpace(p.Key)
	s := server{Provider: p, base: &url.URL{}}
	address := strings.TrimSpace(p.BaseURL)
	switch p.API {
	case Anthropic:
		address = cmp.Or(address, anthropicHost)
	case Responses:
		address = cmp.Or(address, openAIHost)
	case Chat:
	default:
		s.err = s.fail(Fatal, "api must be %s, %s or %s", Anthropic, Responses, Chat)
		return s
	}
	base, ok := parseBase(address, p.API)
	if !ok {
		s.err = s.fail(Fatal, "its URL must be like http://localhost:8080 or https://example.com/v1")
		return s
	}
	s.base = base
	switch {
	case p.Key == "" && (s.at(anthropicHost) || s.at(openAIHost)):
		s.err = s.fail(BadKey, "no key is set")
	case strings.ContainsFunc(p.Key, func(r rune) bool { return r < ' ' || r > '~' }):
		s.err = s.fail(BadKey, "the key holds a line break or another character that no key has")
	case p.Key != "" && !p.Cleartext && base.Scheme == "http" && !isLoopback(base.Hostname()):
		s.err = s.fail(Fatal, "its key would reach %s unencrypted; use https://, or on a private network set cleartext = true under [providers.%s] in config.toml", base.Host, p.Name)
	}
	return s
}

func (s server) at(host string) bool { return strings.EqualFold(s.base.Hostname(), host) }

// parseBase reads a base URL as people write it: the scheme and the version
// may be missing, and the endpoint may be there already.
func parseBase(address string, api API) (*url.URL, bool) {
	bare := !strings.Contains(address, "://")
	if bare {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, false
	}
	if bare && (isLoopback(u.Hostname()) || net.ParseIP(u.Hostname()).IsPrivate()) {
		u.Scheme = "http"
	}
	path := strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/"+endpoint(api))
	// A gateway's path may hold a version of its own. Anthropic's follows even
	// that, as its SDKs have it; OpenAI's is part of the base.
	if api == Anthropic || !slices.ContainsFunc(strings.Split(path, "/"), isVersion) {
		path = strings.TrimSuffix(path, "/v1") + "/v1"
	}
	u.Path, u.RawPath, u.Fragment = path, "", ""
	return u, true
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

func isVersion(segment string) bool {
	return len(segment) > 1 && segment[0] == 'v' && '0' <= segment[1] && segment[1] <= '9'
}

func endpoint(api API) string {
	switch api {
	case Anthropic:
		return "messages"
	case Responses:
		return "responses"
	}
	return "chat/completions"
}

// A remote is a Model at a server.
type remote struct {
	server
	name string

	mu      sync.Mutex
	learned *profile // nil until the server has been asked
}

func (m *remote) Name() string { return m.Provider.Name + "/" + m.name }

func (m *remote) Limits(ctx context.Context) Limits { return m.profile(ctx).Limits }

// origin says who may be handed a Replay. Claude models read or skip each
// other's thinking; elsewhere it is good only for the model that made it.
func (m *remote) origin() string {
	maker := m.name
	if m.API == Anthropic && strings.Contains(m.name, "claude") {
		maker = "claude"
	}
	return fmt.Sprintf("%s %s %s", m.API, m.base.Host, maker)
}

func (m *remote) Stream(ctx context.Context, req Request, emit func(Event)) (Outcome, error) {
	p := m.profile(ctx)
	if req.Effort == wire.DefaultEffort || p.listed && !slices.Contains(p.Efforts, req.Effort) {
		req.Effort = "" // it may have been chosen for another model
	}
	r := newReply(m.origin(), req.Messages, emit)
	req.Messages = tidy(req.Messages, r.origin)

	var call exchange
	switch m.API {
	case Anthropic:
		call = m.anthropicCall(req, p, r)
	case Responses:
		call = m.responsesCall(req, p, r)
	default:
		call = m.chatCall(req, r)
	}
	err := m.stream(ctx, call, r)
	m.reconsider(err)
	return r.outcome, err
}
