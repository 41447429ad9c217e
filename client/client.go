// Package client is Staple's protocol as a Go API.
//
// A refusal comes back as a *wire.Error. Calls that are safe to repeat are
// tried a few times, with the same key, while they fail for a Passing reason.
// The client asks a service what it can do and uses only that, so it also
// works against one that has none of Staple's additions.
package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/staple/staple/wire"
)

// A Client talks to one service. It is safe for concurrent use.
type Client struct {
	base         string
	token        string
	http         *http.Client
	embedded     bool
	capabilities atomic.Pointer[wire.Capabilities]
}

// Options are the ways in which a Client can differ from the default.
type Options struct {
	// Cleartext lets the token go over plain HTTP to another machine.
	Cleartext bool
	// Transport replaces http.DefaultTransport, to trust a private CA, say.
	Transport http.RoundTripper
}

// ErrCleartext is New's refusal to send a token across a network unencrypted.
var ErrCleartext = errors.New("the token would cross the network in the clear; use an https:// address")

// New returns a client of the service at address. It makes no request.
func New(address, token string, opts Options) (*Client, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, fmt.Errorf("%q is not a server's address; write it as https://host:port", address)
	}
	if u.Scheme == "http" && !opts.Cleartext && !Loopback(u.Hostname()) {
		return nil, ErrCleartext
	}
	return &Client{
		base:  strings.TrimRight(address, "/"),
		token: token,
		http: &http.Client{
			Transport: opts.Transport,
			// A redirect could take the token, or a message, somewhere else.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil
}

// Loopback reports whether host names this machine.
func Loopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && addr.IsLoopback()
}

// Remote reports whether the service runs in another process.
func (c *Client) Remote() bool { return !c.embedded }

// Can reports whether the service has an addition.
func (c *Client) Can(ctx context.Context, capability wire.Capability) (bool, error) {
	list, err := c.additions(ctx)
	return list.Has(capability), err
}

// additions fetches the list once.
func (c *Client) additions(ctx context.Context) (wire.Capabilities, error) {
	if known := c.capabilities.Load(); known != nil {
		return *known, nil
	}
	list, err := c.get[wire.Capabilities](ctx, "/api/capabilities", nil)
	if err != nil && !wire.Is(err, wire.NotFound) {
		return list, err
	}
	c.capabilities.Store(&list)
	return list, nil
}

// need fails, naming what, unless the service has the addition.
func (c *Client) need(ctx context.Context, capability wire.Capability, what string) error {
	can, err := c.Can(ctx, capability)
	if err == nil && !can {
		return fmt.Errorf("this server cannot %s", what)
	}
	return err
}
