package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/wire"
)

const (
	connectTimeout = 2 * time.Minute // npx may have to download the server first
	closeTimeout   = 2 * time.Second // a server that does not answer a goodbye cannot hold up the exit
	retryAfter     = 30 * time.Second
	maxListed      = 10_000 // ends the list of a server that pages for ever
	maxProblem     = 600    // characters
	minSecret      = 8      // a shorter value of a variable or header is a setting
)

// A link is one server, connected again whenever it is needed and has gone.
type link struct {
	Server
	environ  []string
	life     context.Context // ends with the Set
	progress sync.Map        // a func(string) for each running call, by its token

	mu      sync.Mutex
	current *connection
	offered []*tool // as last listed
}

// A connection is one run of a server. Ready is closed once session or err is set.
type connection struct {
	began        time.Time
	ready, ended chan struct{}
	session      *sdk.ClientSession
	err          error
	printed      string // set once it has ended
}

func closed(ch chan struct{}) bool {
	select {
	case <-ch:
		return true
	default:
		return false
	}
}

// dial returns the connection, beginning a new one if the last has ended.
func (l *link) dial() *connection {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.current == nil || closed(l.current.ended) && l.life.Err() == nil {
		l.current = &connection{began: time.Now(), ready: make(chan struct{}), ended: make(chan struct{})}
		go l.run(l.current)
	}
	return l.current
}

func (l *link) snapshot() (*connection, []*tool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.current, l.offered
}

// run sees one connection through from start to end.
func (l *link) run(c *connection) {
	transport, finish, err := l.transport()
	if err == nil {
		c.session, err = l.connect(transport)
	}
	if err != nil {
		c.err = l.problem(err, finish())
		close(c.ended)
		close(c.ready)
		return
	}
	close(c.ready)
	stop := context.AfterFunc(l.life, func() { _ = c.session.Close() })
	_ = c.session.Wait() // the calls that it cut short report why it ended
	stop()
	_ = c.session.Close()
	c.printed = finish()
	close(c.ended)
}

func (l *link) connect(transport sdk.Transport) (*sdk.ClientSession, error) {
	ctx, cancel := context.WithTimeout(l.life, connectTimeout)
	defer cancel()
	self := &sdk.Implementation{Name: "staple", Version: "unknown"}
	if build, ok := debug.ReadBuildInfo(); ok {
		self.Version = cmp.Or(build.Main.Version, self.Version)
	}
	client := sdk.NewClient(self, &sdk.ClientOptions{
		Capabilities: &sdk.ClientCapabilities{},
		ToolListChangedHandler: func(_ context.Context, req *sdk.ToolListChangedRequest) {
			go func() { _ = l.list(l.life, req.Session) }() // if that fails, the old list stands
		},
		ProgressNotificationHandler: func(_ context.Context, req *sdk.ProgressNotificationClientRequest) {
			l.report(req.Params)
		},
	})
	session, err := client.Connect(ctx, transport, nil)
	if err != nil {
		return nil, err
	}
	if can := session.InitializeResult().Capabilities; can == nil || can.Tools != nil {
		if err := l.list(ctx, session); err != nil {
			_ = session.Close()
			return nil, err
		}
	}
	return session, nil
}

func (l *link) list(ctx context.Context, session *sdk.ClientSession) error {
	var offered []*tool
	for t, err := range session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		next := newTool(l, t)
		if err := wire.CheckDepth(next.spec.Schema); err != nil {
			return fmt.Errorf("the schema of %s: %w", next.spec.Name, err)
		}
		if offered = append(offered, next); len(offered) == maxListed {
			break
		}
	}
	slices.SortStableFunc(offered, func(a, b *tool) int { return cmp.Compare(a.name, b.name) })
	l.mu.Lock()
	defer l.mu.Unlock()
	l.offered = offered
	return nil
}

// tools is what the server offers. One that has stopped keeps its tools, and
// is started again by a call.
func (l *link) tools(ctx context.Context) ([]*tool, error) {
	c, offered := l.snapshot()
	if offered != nil {
		return offered, nil
	}
	select {
	case <-c.ready:
	case <-ctx.Done():
	}
	if !closed(c.ready) {
		return nil, fmt.Errorf("MCP server %s is still starting, so its tools are missing for now", l.Name)
	}
	if c.err != nil && time.Since(c.began) > retryAfter {
		l.dial() // for the next turn: the user may have started it since
	}
	_, offered = l.snapshot()
	return offered, c.err
}

// open returns a connection that is ready for calls.
func (l *link) open(ctx context.Context) (*connection, error) {
	c := l.dial()
	select {
	case <-c.ready:
		return c, c.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *link) wait() {
	c, _ := l.snapshot()
	select {
	case <-c.ended:
	case <-time.After(closeTimeout):
	}
}

// failed explains a call's error. Unless the server itself gave it, the
// connection is probably ending, and is let end so that the next call gets a new one.
func (l *link) failed(ctx context.Context, c *connection, err error) error {
	if _, answered := errors.AsType[*jsonrpc.Error](err); !answered || errors.Is(err, sdk.ErrConnectionClosed) {
		select {
		case <-c.ended:
			return l.problem(fmt.Errorf("it stopped (%w)", err), c.printed)
		case <-ctx.Done():
		case <-time.After(closeTimeout):
		}
	}
	return l.problem(err, "")
}

// problem words an error, and what the program last printed, for the user and
// the model. Neither may see the server's secrets.
func (l *link) problem(err error, printed string) error {
	text := err.Error()
	if errors.Is(err, context.DeadlineExceeded) {
		text = "it did not answer in time"
	}
	if printed != "" {
		text += "; it printed: " + printed
	}
	if failure, ok := errors.AsType[*url.Error](err); ok {
		text = strings.ReplaceAll(text, failure.URL, "its URL")
	}
	if l.URL != "" {
		text = strings.ReplaceAll(text, l.URL, "its URL")
	}
	for _, values := range []map[string]string{l.Env, l.Headers} {
		for name, value := range values {
			if value = strings.TrimPrefix(value, "Bearer "); len(value) >= minSecret {
				text = strings.ReplaceAll(text, value, "["+name+"]")
			}
		}
	}
	return errors.New(wire.Cut(plain.Line("MCP server "+l.Name+": "+text), maxProblem))
}
