// Package service is the agent behind the wire: the HTTP routes, the journal
// of each conversation, and the scheduling of its turns.
//
// A message is on disk before it is acknowledged. A turn has one owner, which
// writes the reply to the store as it grows; every reader, in this process or
// another, reads it from there.
package service

import (
	"context"
	"log/slog"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/staple/staple/harness"
	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/prompt"
	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

// Owner is the account of the user who runs Staple, with or without a server.
const Owner = "owner"

// Config is what a Service is made from.
type Config struct {
	Store *store.Store
	// Data is the folder for what is not in the store: session folders, the
	// models' copies of files, and locks. Nodes must share it.
	Data string
	// Root is the folder that holds every directory a client may name. Empty
	// means any directory, for a client that is the user's own process.
	Root string

	// Providers is called each time one is needed, so that a login takes effect at once.
	Providers func() ([]model.Provider, error)
	// Model, as "provider/name", overrides the stored default.
	Model string
	// Approve is the mode of a conversation that names none. Empty means auto.
	Approve wire.Mode
	// Tools returns tools beyond Staple's own, for the Owner alone. It may be nil.
	Tools harness.MoreTools

	Hidden  []string // paths that tools never read, beside the service's own in Data
	Secrets []string // variables that commands never inherit

	Limits Limits
	Log    *slog.Logger // nil logs nothing
}

// A Service runs conversations. Its Handler is the only way in.
type Service struct {
	cfg     Config
	store   *store.Store
	log     *slog.Logger
	owners  ownership
	rates   *rates
	metrics *metrics

	queue      *store.Queue // nil on SQLite
	chores     sync.WaitGroup
	stopChores context.CancelFunc
	draining   atomic.Bool
	several    atomic.Bool // accounts; see confined

	mu      sync.Mutex
	closed  bool
	runs    map[string]*run              // by conversation: the turns that this process owns
	hosts   map[string]*harness.Local    // by project
	models  map[string]knownModel        // by "provider/name"
	copies  map[string]*prompt.Copies    // by account
	calls   map[*call]context.CancelFunc // those whose token can be revoked
	running sync.WaitGroup
}

// New returns a Service. It does no I/O. A server must then Start it.
func New(cfg Config) *Service {
	s := &Service{
		cfg: cfg, store: cfg.Store, log: cfg.Log, rates: newRates(cfg.Limits.Rate), metrics: newMetrics(), stopChores: func() {},
		runs: map[string]*run{}, hosts: map[string]*harness.Local{}, models: map[string]knownModel{},
		copies: map[string]*prompt.Copies{}, calls: map[*call]context.CancelFunc{},
	}
	s.owners = locks{s}
	if s.log == nil {
		s.log = slog.New(slog.DiscardHandler)
	}
	return s
}

// Close interrupts the turns that this process owns, and ends their background
// commands. On Postgres the turns go back in the queue; otherwise they are
// recorded as abandoned. It leaves the store open.
func (s *Service) Close() error {
	s.stopChores()
	s.chores.Wait()
	if s.queue != nil { // first, or this node would take back what it hands over
		ctx, cancel := context.WithTimeout(context.Background(), pollEvery)
		_ = s.queue.Stop(ctx) // it cannot finish while turns run
		cancel()
	}
	s.mu.Lock()
	s.closed = true
	for _, r := range s.runs {
		r.cancel(errClosing)
	}
	s.mu.Unlock()
	s.running.Wait()
	if s.queue != nil {
		ctx, cancel := context.WithTimeout(context.Background(), windDown)
		_ = s.queue.Stop(ctx) // a job that River cannot mark as done is harmless
		cancel()
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closeHosts()
}

// The service's folders in Config.Data.
const (
	sessionsFolder = "sessions"
	copiesFolder   = "copies"
	locksFolder    = "locks"
	rulesFolder    = "rules"
	projectsFolder = "projects" // of projects that name no directory, when there is no Root
)

func (s *Service) path(elem ...string) string {
	return filepath.Join(append([]string{s.cfg.Data}, elem...)...)
}
