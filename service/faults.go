package service

import (
	"errors"
	"fmt"
	"syscall"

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
