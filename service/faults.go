package service

import (
	"context"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

// An error's text can hold a path, an address, a key or a row. It is for the
// Owner's eyes only, and never for a log.

// explain is err as an account may see it.
func explain(account string, err error) error {
	if _, refusal := errors.AsType[*wire.Error](err); err == nil || refusal || account == Owner {
		return err
	}
	return wire.Refuse(wire.Unavailable, "the server had a fault (%s); try again, or tell whoever runs it", kind(err))
}

func (s *Service) logFault(message string, err error, args ...any) {
	s.log.Error(message, append(args, "cause", kind(err))...)
}

// kind names the cause of err without quoting anything.
func kind(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	var postgres interface{ SQLState() string }
	if errors.As(err, &postgres) {
		return "SQLSTATE " + postgres.SQLState()
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Sprintf("%T", err)
}

// outagePause is between tries to reach a store that is away.
const outagePause = 200 * time.Millisecond

// outlast repeats a call that is safe to repeat while the store is away, so that
// a turn survives a restart of Postgres. It gives up only after a lease would
// have run out, so that a longer outage hands the turn over and does not fail it.
func outlast[T any](ctx context.Context, call func() (T, error)) (T, error) {
	for began := time.Now(); ; {
		result, err := call()
		if !store.Passing(err) || time.Since(began) > 2*store.LeaseLife || !sleep(ctx, outagePause) {
			return result, err
		}
	}
}
