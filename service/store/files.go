package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/staple/staple/wire"
)

// A blob is pinned before it is written, and the pin gives way to a hold in
// the transaction that adds its message:
//
//	Put: pin ─ write blob     Add: hold, unpin     Delete: drop hold, Sweep
//
// Sweep removes only blobs with neither, so it cannot race an upload. It holds
// a blob's lock alone, while whatever changes the blob's pins or holds shares it.

func lockBlob(q querier, mode lockMode, hash string) error { return q.lock(mode, "blob "+hash) }

// pinLife is how long an upload waits for its message.
const pinLife = 24 * time.Hour

// Put stores r's bytes for an account and returns once they are on disk. It
// does not check them; call encode.Check first.
func (s *Store) Put(ctx context.Context, account string, r io.Reader) (wire.Upload, error) {
	room, err := s.room(ctx, account)
	if err != nil {
		return wire.Upload{}, err
	}
	spooled, err := s.blobs.Spool()
	if err != nil {
		return wire.Upload{}, err
	}
	defer os.Remove(spooled.Name())
	defer spooled.Close()
	hash, size, err := digest(io.TeeReader(io.LimitReader(r, max(room, 0)+1), spooled))
	if err = cmp.Or(err, s.within(room, size)); err != nil {
		return wire.Upload{}, err
	}
	err = s.db.write(ctx, Quick, func(q querier) error {
		if err := errors.Join(q.lock(exclusive, "bytes of "+account), lockBlob(q, shared, hash)); err != nil {
			return err
		}
		_, err := q.Exec(`INSERT INTO pins (hash, account, bytes, created_at) VALUES ($1, $2, $3, $4)
			ON CONFLICT (hash, account) DO UPDATE SET created_at = $4`, hash, account, size, Now())
		if err != nil || s.quota == 0 {
			return err
		}
		used, err := storedBytes(q, account) // again, since other uploads may have come meanwhile
		return cmp.Or(err, s.within(s.quota, used))
	})
	if err != nil {
		return wire.Upload{}, err
	}
	return wire.Upload{ID: hash, Bytes: size}, s.blobs.Keep(ctx, hash, spooled)
}

func digest(r io.Reader) (hash string, size int64, err error) {
	sum := sha256.New()
	size, err = io.Copy(sum, r)
	return hex.EncodeToString(sum.Sum(nil)), size, err
}

// Size returns the size of a blob that the account has stored. To any other
// account it does not exist, whoever knows its hash.
func (s *Store) Size(ctx context.Context, account, hash string) (int64, error) {
	return s.fetch(ctx, func(q querier) (int64, error) { return ownedSize(q, account, hash) })
}

func ownedSize(q querier, account, hash string) (int64, error) {
	sizes, err := column[int64](q, `SELECT bytes FROM pins WHERE hash = $1 AND account = $2
		UNION ALL SELECT bytes FROM holds JOIN conversations ON id = conversation_id WHERE hash = $1 AND account = $2 LIMIT 1`, hash, account)
	if err != nil {
		return 0, err
	}
	if len(sizes) == 0 {
		return 0, wire.Refuse(wire.NotFound, "no such file")
	}
	return sizes[0], nil
}

// Hold keeps the file with this reference for as long as the conversation. Any
// other URL is ignored.
func (tx *Tx) Hold(url string) error {
	hash, ok := wire.FileHash(url)
	if !ok {
		return nil
	}
	if err := lockBlob(tx.q, shared, hash); err != nil {
		return err
	}
	size, err := ownedSize(tx.q, tx.Account, hash)
	if err != nil {
		return err
	}
	if err := tx.exec(`INSERT INTO holds (conversation_id, hash, bytes) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, hash, size); err != nil {
		return err
	}
	_, err = tx.q.Exec(`DELETE FROM pins WHERE hash = $1 AND account = $2`, hash, tx.Account)
	return err
}

// Open returns the file with this reference, if the account has stored it and
// its bytes are still what they were.
func (s *Store) Open(ctx context.Context, account, url string) (io.ReadCloser, error) {
	hash, _ := wire.FileHash(url)
	if _, err := s.Size(ctx, account, hash); err != nil {
		return nil, err
	}
	return s.openBlob(ctx, hash)
}

func (s *Store) openBlob(ctx context.Context, hash string) (io.ReadCloser, error) {
	blob, err := s.blobs.Open(ctx, hash)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, wire.Refuse(wire.NotFound, "the file is missing from the store; attaching it again mends that")
	} else if err != nil {
		return nil, err
	}
	found, _, err := digest(blob)
	if err == nil && found != hash {
		err = wire.Refuse(wire.NotFound, "the file is damaged in the store; attaching it again mends that")
	}
	if err == nil {
		_, err = blob.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, blob.Close())
	}
	return blob, nil
}

// Sweep removes uploads whose message never came, and the blobs that deletions
// have let go. It returns their hashes.
func (s *Store) Sweep(ctx context.Context) (removed []string, err error) {
	before := Now() - pinLife.Milliseconds()
	expired, err := s.fetch(ctx, func(q querier) ([]string, error) {
		return column[string](q, `SELECT DISTINCT hash FROM pins WHERE created_at < $1`, before)
	})
	for i := 0; i < len(expired) && err == nil; i++ {
		hash := expired[i]
		err = s.db.write(ctx, Quick, func(q querier) error {
			if err := lockBlob(q, exclusive, hash); err != nil {
				return err
			}
			// A node that freezes here loses the lock, and must not carry on when it thaws.
			ctx, cancel := context.WithTimeout(ctx, frozenAfter/2)
			defer cancel()
			if _, err := q.Exec(`DELETE FROM pins WHERE hash = $1 AND created_at < $2`, hash, before); err != nil {
				return err
			}
			users, err := column[string](q, `SELECT hash FROM holds WHERE hash = $1 UNION ALL SELECT hash FROM pins WHERE hash = $1 LIMIT 1`, hash)
			if err = errors.Join(err, ctx.Err()); err != nil || len(users) > 0 {
				return err
			}
			removed = append(removed, hash)
			return s.blobs.Remove(ctx, hash)
		})
	}
	return removed, err
}
