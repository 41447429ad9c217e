package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/staple/staple/cli/config"
	"github.com/staple/staple/client"
	"github.com/staple/staple/harness/mcp"
	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/service"
	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

// An app is the shared flags, and the parts that commands open on first use.
type app struct {
	model, server string
	approve       wire.Mode
	ca            string
	cleartext     bool
	chatting      bool // turns are to be expected

	settings func() (*config.Settings, error)

	mu      sync.Mutex
	closers []func() error
}

func newApp() *app {
	return &app{settings: sync.OnceValues(config.Load)}
}

// checkFlags applies the variables that stand in for flags.
func (a *app) checkFlags() error {
	a.model = cmp.Or(a.model, os.Getenv("STAPLE_MODEL"))
	a.server = cmp.Or(a.server, os.Getenv("STAPLE_SERVER"))
	a.ca = cmp.Or(a.ca, os.Getenv("STAPLE_CA"))
	if provider, name, _ := strings.Cut(a.model, "/"); a.model != "" && (provider == "" || name == "") {
		return usagef("%q is not a model; write PROVIDER/NAME, as `staple models` lists them", a.model)
	}
	return a.approve.Validate()
}

func (a *app) onClose(f func() error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.closers = append(a.closers, f)
}

// close undoes what was opened, last first.
func (a *app) close() (err error) {
	a.mu.Lock()
	closers := a.closers
	a.mu.Unlock()
	for _, f := range slices.Backward(closers) {
		err = errors.Join(err, f())
	}
	return err
}

// connect returns a client of --server, or else of a service in this process,
// which opens at the first request.
func (a *app) connect() (*client.Client, error) {
	if a.server != "" {
		return a.remote()
	}
	return a.embedded(), nil
}

func (a *app) remote() (*client.Client, error) {
	opts := client.Options{Cleartext: a.cleartext}
	if a.ca != "" {
		pem, err := os.ReadFile(a.ca)
		if err != nil {
			return nil, fmt.Errorf("read --ca: %w", err)
		}
		roots := x509.NewCertPool()
		if !roots.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no certificate; --ca takes a PEM file", a.ca)
		}
		transport := http.DefaultTransport.(*http.Transport).Clone()
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
		opts.Transport = transport
	}
	c, err := client.New(a.server, os.Getenv("STAPLE_TOKEN"), opts)
	if errors.Is(err, client.ErrCleartext) {
		err = fmt.Errorf("%w, or pass --cleartext if the network is private", err)
	}
	return c, err
}

func (a *app) embedded() *client.Client {
	return client.Embedded(func() (http.Handler, error) {
		s, err := a.openService(context.Background(), service.Config{})
		if err != nil {
			return nil, err
		}
		return s.Handler(service.InProcess), nil
	})
}

// openStore opens the store in the user's home, or wherever opts says.
func (a *app) openStore(ctx context.Context, opts store.Options) (*store.Store, error) {
	settings, err := a.settings()
	if err != nil {
		return nil, err
	}
	opts.Dir = settings.Home.Store()
	opened, err := store.OpenWith(ctx, opts)
	if err == nil {
		a.onClose(opened.Close)
	}
	return opened, err
}

// openService fills in the rest of cfg from the user's settings.
func (a *app) openService(ctx context.Context, cfg service.Config) (*service.Service, error) {
	settings, err := a.settings()
	if err != nil {
		return nil, err
	}
	if cfg.Store == nil {
		if cfg.Store, err = a.openStore(ctx, store.Options{}); err != nil {
			return nil, err
		}
	}
	cfg.Data, cfg.Hidden = cmp.Or(cfg.Data, settings.Home.Data), append(cfg.Hidden, settings.Home.Private()...)
	cfg.Providers, cfg.Secrets = settings.Ready, append(cfg.Secrets, settings.Secrets()...)
	cfg.Model, cfg.Approve = cmp.Or(a.model, settings.Model), cmp.Or(a.approve, settings.Approve)
	if len(settings.MCP) > 0 {
		servers := sync.OnceValue(func() *mcp.Set {
			set := mcp.Start(settings.Servers(), tools.Environ(cfg.Secrets))
			a.onClose(func() error { set.Close(); return nil })
			return set
		})
		if a.chatting {
			servers() // while the user types
		}
		cfg.Tools = func(ctx context.Context) ([]tools.Tool, []string) { return servers().Tools(ctx) }
	}
	s := service.New(cfg)
	a.onClose(s.Close)
	return s, nil
}

// project returns the project of the working directory.
func project(ctx context.Context, c *client.Client) (wire.Plan, error) {
	dir, err := os.Getwd()
	if err != nil {
		return wire.Plan{}, err
	}
	return c.Project(ctx, dir)
}

// conversation returns the one whose id begins with prefix, or with none the
// latest in the working directory.
func conversation(ctx context.Context, c *client.Client, prefix string) (wire.Found, error) {
	if prefix != "" {
		return c.Find(ctx, prefix)
	}
	plan, err := project(ctx, c)
	if err != nil {
		return wire.Found{}, err
	}
	return c.Latest(ctx, plan.ID)
}
