package cli

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"log/slog"
	"math"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/staple/staple/client"
	"github.com/staple/staple/service"
	"github.com/staple/staple/service/store"
)

const (
	// headerWait frees the connections of callers that never finish asking.
	headerWait = 10 * time.Second
	// idleWait outlasts the 90 s for which Go's clients keep a connection.
	idleWait       = 2 * time.Minute
	maxHeaderBytes = 64 << 10
	// answerWait lets requests finish at shutdown. Streams never do; their readers reconnect.
	answerWait = time.Second
)

type serveOptions struct {
	listen, root, db, blobs string
	cert, key               string
	drain                   time.Duration
	limits                  service.Limits
	stored                  int64
}

func (a *app) serveCommand() *cobra.Command {
	opts := serveOptions{stored: 10 * humanize.GByte, limits: service.Limits{BodyBytes: 160 * humanize.MByte}}
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the agent over HTTP",
		Long: `Serves the same agent and history over HTTP, for "staple --server" and for programs.
Every request needs a bearer token: the owner's in $STAPLE_TOKEN, or one from "staple token create".
Nodes that share --db, --blobs and --root are one server. Limits are for each account, and 0 lifts one.`,
		Example: `  export STAPLE_TOKEN=$(openssl rand -hex 32)
  staple serve --root ~/src &
  staple --server http://127.0.0.1:7878`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context(), opts) },
	}
	flags := cmd.Flags()
	flags.StringVar(&opts.listen, "listen", "127.0.0.1:7878", "the `ADDR` to listen on")
	flags.StringVar(&opts.root, "root", "", "the `DIR` that holds every project a client may name (default: a folder in Staple's home)")
	flags.StringVar(&opts.db, "db", "", dbUsage)
	flags.StringVar(&opts.blobs, "blobs", "", "where files are kept, as a `URL`: file:///DIR or s3://BUCKET/PREFIX?endpoint=URL (default: in Staple's home, or with --db under --root)")
	flags.StringVar(&opts.cert, "tls-cert", "", "the certificate chain, as a PEM `FILE`")
	flags.StringVar(&opts.key, "tls-key", "", "its private key, as a PEM `FILE`")
	flags.DurationVar(&opts.drain, "drain", 20*time.Second, "how long running turns get to finish after SIGTERM")
	flags.IntVar(&opts.limits.Rate, "max-rate", 50, "requests a second")
	flags.IntVar(&opts.limits.Turns, "max-turns", 8, "turns running at once")
	flags.Var((*byteCount)(&opts.stored), "max-stored", "stored messages and files")
	flags.Var((*byteCount)(&opts.limits.BodyBytes), "max-body", "one request's body")
	flags.DurationVar(&opts.limits.BodyWait, "body-wait", 30*time.Second, "how long a request's body may stall")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return cmd
}

// A byteCount is a flag such as 10GB.
type byteCount int64

func (b *byteCount) String() string { return humanize.Bytes(uint64(*b)) }
func (*byteCount) Type() string     { return "SIZE" }

func (b *byteCount) Set(text string) error {
	n, err := humanize.ParseBytes(text)
	if err != nil || n > math.MaxInt64 {
		return errors.New("write a size such as 500MB or 10GB")
	}
	*b = byteCount(n)
	return nil
}

func (a *app) serve(ctx context.Context, opts serveOptions) error {
	server, err := a.httpServer(opts)
	if err != nil {
		return err
	}
	cfg, err := a.serverConfig(ctx, opts)
	if err != nil {
		return err
	}
	token := os.Getenv("STAPLE_TOKEN")
	if tokens, err := cfg.Store.Tokens(ctx); err != nil {
		return err
	} else if token == "" && !slices.ContainsFunc(tokens, func(t store.Token) bool { return t.RevokedAt == 0 }) {
		return errors.New("the service needs a bearer token; set STAPLE_TOKEN to a long random string, or run `staple token create NAME`")
	}
	listener, err := net.Listen("tcp", opts.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	a.chatting = true
	s, err := a.openService(ctx, cfg)
	if err != nil {
		return err
	}
	if err := s.Start(ctx); err != nil {
		return err
	}

	server.Handler = s.Handler(service.OwnerToken(token))
	scheme, run := "http://", server.Serve
	if server.TLSConfig != nil {
		scheme, run = "https://", func(l net.Listener) error { return server.ServeTLS(l, "", "") }
	}
	cfg.Log.Info("listening", "url", scheme+listener.Addr().String(), "root", cfg.Root)
	failed := make(chan error, 1)
	go func() { failed <- run(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	cfg.Log.Info("draining; a second signal ends the process at once")
	draining, cancel := context.WithTimeout(context.Background(), opts.drain)
	defer cancel()
	s.Drain(draining)
	err = s.Close()
	answering, cancel := context.WithTimeout(context.Background(), answerWait)
	defer cancel()
	if server.Shutdown(answering) != nil {
		_ = server.Close() // only streams are left
	}
	return err
}

// httpServer checks the flags that need nothing opened.
func (a *app) httpServer(opts serveOptions) (*http.Server, error) {
	host, _, err := net.SplitHostPort(opts.listen)
	switch {
	case err != nil:
		return nil, usagef("--listen must be an address and a port, such as 127.0.0.1:7878")
	case !client.Loopback(host) && opts.cert == "" && !a.cleartext:
		return nil, usagef("tokens would cross the network in the clear; give --tls-cert and --tls-key, listen on loopback, or pass --cleartext behind a proxy that does TLS")
	case opts.limits.Rate < 0 || opts.limits.Turns < 0 || opts.limits.BodyWait < 0:
		return nil, usagef("a limit cannot be negative; 0 lifts it")
	}
	server := &http.Server{
		ReadHeaderTimeout: headerWait, IdleTimeout: idleWait, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: log.New(io.Discard, "", 0), // it quotes what callers send
	}
	if opts.cert != "" {
		pair, err := tls.LoadX509KeyPair(opts.cert, opts.key)
		if err != nil {
			return nil, fmt.Errorf("load --tls-cert and --tls-key: %w", err)
		}
		server.TLSConfig = &tls.Config{Certificates: []tls.Certificate{pair}}
	}
	return server, nil
}

// serverConfig opens the store, and says what tools must be kept from.
func (a *app) serverConfig(ctx context.Context, opts serveOptions) (cfg service.Config, err error) {
	settings, err := a.settings()
	if err != nil {
		return cfg, err
	}
	where := store.Options{Quota: opts.stored}
	if where.Postgres, err = database(opts.db); err != nil {
		return cfg, err
	}
	if cfg.Root, err = filepath.Abs(cmp.Or(opts.root, filepath.Join(settings.Home.Data, "projects"))); err != nil {
		return cfg, err
	}
	own := filepath.Join(cfg.Root, service.OwnFolder)
	if where.Postgres != "" { // a turn may land on any node, and only the root is shared
		cfg.Data, where.Blobs = own, store.Folder(filepath.Join(own, "blobs"))
	}
	if opts.blobs != "" {
		if where.Blobs, err = store.OpenBlobs(ctx, opts.blobs, settings.Home.Store()); err != nil {
			return cfg, err
		}
	}
	cfg.Hidden = []string{own, opts.key, os.Getenv("PGPASSFILE"), os.Getenv("PGSSLKEY")}
	if db, err := url.Parse(where.Postgres); err == nil {
		cfg.Hidden = append(cfg.Hidden, db.Query().Get("passfile"), db.Query().Get("sslkey"))
	}
	if folder, ok := where.Blobs.(store.Folder); ok {
		cfg.Hidden = append(cfg.Hidden, string(folder))
	}
	cfg.Hidden = slices.DeleteFunc(cfg.Hidden, func(path string) bool { return path == "" })
	cfg.Secrets = []string{"STAPLE_DB", "PGPASSWORD", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}
	cfg.Limits, cfg.Log = opts.limits, slog.New(slog.NewTextHandler(os.Stderr, nil))
	cfg.Store, err = a.openStore(ctx, where)
	return cfg, err
}
