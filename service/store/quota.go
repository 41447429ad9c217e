package store

import (
	"cmp"
	"context"
	"math"

	"github.com/dustin/go-humanize"

	"github.com/staple/staple/wire"
)

// Fits refuses unless the account has room for more bytes.
func (s *Store) Fits(ctx context.Context, account string, more int64) error {
	room, err := s.room(ctx, account)
	return cmp.Or(err, s.within(room, more))
}

// room is negative for an account that a reply has taken past its quota.
func (s *Store) room(ctx context.Context, account string) (int64, error) {
	if s.quota == 0 {
		return math.MaxInt64 / 2, nil
	}
	used, err := s.fetch(ctx, func(q querier) (int64, error) { return storedBytes(q, account) })
	return s.quota - used, err
}

func (s *Store) within(room, size int64) error {
	if size <= room {
		return nil
	}
	return wire.Refuse(wire.QuotaExhausted, "this would take the account past its %s of storage; delete conversations to make room", humanize.Bytes(uint64(s.quota)))
}

// storedBytes counts a file once for each account that has it, so it says nothing about the others.
func storedBytes(q querier, account string) (used int64, err error) {
	err = q.QueryRow(`SELECT CAST(coalesce(sum(bytes), 0) AS BIGINT) FROM (
		SELECT hash, bytes FROM pins WHERE account = $1
		UNION SELECT hash, bytes FROM holds JOIN conversations ON id = conversation_id WHERE account = $1
		UNION ALL SELECT '', sum(row_bytes) FROM conversations WHERE account = $1) AS stored`, account).Scan(&used)
	return used, err
}
