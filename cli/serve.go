package cli

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/staple/staple/client"
	"github.com/staple/staple/service"
)

// headerWait frees the connections of callers that never finish asking.
const headerWait = 10 * time.Second

type serveOptions struct{ listen, root string }

func (a *app) serveCommand() *cobra.Command {
	var opts serveOptions
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Serve the agent over HTTP",
		Long: `Serves the same agent and history over HTTP, for "staple --server" and for programs.
Every request needs a bearer token: the one in $STAPLE_TOKEN.`,
		Example: `  export STAPLE_TOKEN=$(openssl rand -hex 32)
  staple serve --root ~/src &
  staple --server http://127.0.0.1:7878`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context(), opts) },
	}
	cmd.Flags().StringVar(&opts.listen, "listen", "127.0.0.1:7878", "the `ADDR` to listen on")
	cmd.Flags().StringVar(&opts.root, "root", "", "the `DIR` that holds every project a client may name (default: a folder in Staple's home)")
	return cmd
}

func (a *app) serve(ctx context.Context, opts serveOptions) error {
	token := os.Getenv("STAPLE_TOKEN")
	if token == "" {
		return errors.New("the service needs a bearer token; set STAPLE_TOKEN to a long random string")
	}
	if host, _, err := net.SplitHostPort(opts.listen); err != nil || !client.Loopback(host) {
		return usagef("--listen must be a loopback address and a port, such as 127.0.0.1:7878")
	}
	settings, err := a.settings()
	if err != nil {
		return err
	}
	root, err := filepath.Abs(cmp.Or(opts.root, filepath.Join(settings.Home.Data, "projects")))
	if err != nil {
		return err
	}
	a.chatting = true
	log := slog.New(slog.NewTextHandler(os.Stderr, nil))
	s, err := a.openService(ctx, service.Config{Root: root, Log: log})
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", opts.listen)
	if err != nil {
		return err
	}
	server := &http.Server{Handler: s.Handler(service.OwnerToken(token)), ReadHeaderTimeout: headerWait}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	log.Info("listening", "url", "http://"+listener.Addr().String(), "root", root)
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
