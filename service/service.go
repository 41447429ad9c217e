// Package service is the agent behind the wire: the HTTP routes, the journal
// of each conversation, and the scheduling of its turns.
//
// A message is on disk before it is acknowledged. A turn has one owner, which
// writes the reply to the store as it grows; every reader, in this process or
// another, reads it from there.
package service

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"sync"

	"github.com/staple/staple/harness"
	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/prompt"
	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

// Owner is the account of the user who runs Staple, with or without a server.
const Owner = "owner"

// Config is what a Service is made from.
type Config struct {
	Store *store.Store
	// Data is the folder for what is not in the store: session folders, the
	// models' copies of files, and locks.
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
	// Tools returns tools beyond Staple's own, and why any are missing. It may be nil.
	Tools func(context.Context) []tools.Tool

	Hidden  []string // paths that tools never read, beside the service's own in Data
	Secrets []string // variables that commands never inherit

	Log *slog.Logger // nil logs nothing
}

// A Service runs conversations. Its Handler is the only way in.
type Service struct {
	cfg    Config
	store  *store.Store
	copies *prompt.Copies
	log    *slog.Logger

	mu      sync.Mutex
	closed  bool
	runs    map[string]*run           // by conversation: the turns that this process owns
	hosts   map[string]*harness.Local // by project
	models  map[string]knownModel     // by "provider/name"
	running sync.WaitGroup
}

// New returns a Service. It does no I/O.
func New(cfg Config) *Service {
	s := &Service{
		cfg: cfg, store: cfg.Store, log: cfg.Log,
		runs: map[string]*run{}, hosts: map[string]*harness.Local{}, models: map[string]knownModel{},
	}
	s.copies = prompt.NewCopies(s.path(copiesFolder))
	if s.log == nil {
		s.log = slog.New(slog.DiscardHandler)
	}
	return s
}

// Close interrupts the turns that this process owns, records that, and ends
// their background commands. It leaves the store open.
func (s *Service) Close() (err error) {
	s.mu.Lock()
	s.closed = true
	for _, r := range s.runs {
		r.cancel(errClosing)
	}
	s.mu.Unlock()
	s.running.Wait()

	s.mu.Lock()
	defer s.mu.Unlock()
	for _, host := range s.hosts {
		err = errors.Join(err, host.Close())
	}
	return err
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
