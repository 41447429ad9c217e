package service

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/staple/staple/wire"
)

// How often a server does each of its chores.
const (
	tokensEvery = 500 * time.Millisecond
	rescueEvery = time.Second
	sweepEvery  = time.Hour
)

// readyWait answers a probe before it gives up by itself.
const readyWait = time.Second

// Start makes the service a server's: it minds tokens, collects unused blobs
// and, on Postgres, takes turns from the queue. It must come before the first request.
func (s *Service) Start(ctx context.Context) error {
	if _, err := s.confined(ctx); err != nil {
		return err
	}
	chores, cancel := context.WithCancel(context.WithoutCancel(ctx))
	s.stopChores = cancel
	if s.store.Shared() {
		l := &leases{s: s}
		var err error
		if l.queue, err = s.store.NewQueue(l.work); err != nil {
			return err
		}
		s.owners, s.queue = l, l.queue
		if err := l.queue.Start(ctx); err != nil {
			return err
		}
		s.every(chores, rescueEvery, "leases could not be checked", l.rescue)
	} else {
		s.every(chores, rescueEvery, "turns could not be checked", s.reapAll)
	}
	s.every(chores, tokensEvery, "tokens could not be checked", s.checkTokens)
	s.every(chores, sweepEvery, "unused blobs could not be removed", s.sweep)
	return nil
}

// every does a chore until ctx ends, and logs when it begins to fail.
func (s *Service) every(ctx context.Context, pause time.Duration, failure string, chore func(context.Context) error) {
	s.chores.Go(func() {
		for failing, more := false, true; more; more = sleep(ctx, pause) {
			err := chore(ctx)
			if err != nil && !failing && ctx.Err() == nil {
				s.logFault(failure, err)
			}
			failing = err != nil
		}
	})
}

// reapAll keeps a crashed process's turns from counting against Limits.Turns.
func (s *Service) reapAll(ctx context.Context) error {
	running, err := s.store.Running(ctx)
	for _, c := range running {
		_, failed := s.revisit(ctx, c)
		err = errors.Join(err, failed)
	}
	return err
}

// Drain turns readiness off, leaves new turns to other nodes, and returns once
// this one's have ended or ctx has. Requests are still answered. Close then
// hands over what is left.
func (s *Service) Drain(ctx context.Context) {
	s.draining.Store(true)
	if s.queue != nil {
		_ = s.queue.Stop(ctx) // it fails only when ctx ends
	}
	for s.runningTurns() > 0 && sleep(ctx, pollEvery) {
		continue
	}
}

func (s *Service) runningTurns() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.runs)
}

func (*Service) health(c *call) error {
	c.w.WriteHeader(http.StatusOK)
	return nil
}

func (s *Service) ready(c *call) error {
	if s.draining.Load() {
		return errClosing
	}
	answered := make(chan error, 1)
	go func() { answered <- s.store.Ping(c.ctx) }()
	select {
	case err := <-answered:
		if err == nil {
			return s.health(c)
		}
	case <-time.After(readyWait):
	}
	return wire.Refuse(wire.Unavailable, "the database does not answer")
}
