// Package store keeps conversations: rows in a database, and the bytes of
// their files as blobs, addressed by SHA-256 and stored once.
//
// It knows how rows change and how a cursor reads them. When a turn starts or
// ends is for package service to decide.
package store

import (
	"context"
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"github.com/staple/staple/wire"
)

// A Store is safe for concurrent use, by several processes too.
type Store struct {
	db    database
	blobs Blobs
	bell  *bell
	quota int64
}

// Options say where a store is, and how much it takes.
type Options struct {
	// Dir holds the SQLite database and the blobs, unless they are elsewhere.
	Dir string
	// Postgres is the URL of a database to use in place of SQLite.
	Postgres string
	// Blobs replaces the folder in Dir.
	Blobs Blobs
	// Quota is the most bytes that one account may store. Zero is no limit.
	Quota int64
}

// ErrNewer means that a later version of Staple has written the store.
var ErrNewer = errors.New("it was written by a newer Staple; upgrade to open it")

//go:embed migrations
var migrations embed.FS

// Open opens or creates the store in dir, which only the user can enter, and
// brings its schema up to date.
func Open(ctx context.Context, dir string) (*Store, error) { return OpenWith(ctx, Options{Dir: dir}) }

// OpenWith is Open for a server.
func OpenWith(ctx context.Context, opts Options) (s *Store, err error) {
	s = &Store{blobs: opts.Blobs, bell: newBell(), quota: opts.Quota}
	if s.blobs == nil {
		s.blobs = Folder(filepath.Join(opts.Dir, "blobs"))
	}
	if opts.Postgres != "" {
		if s.db, err = openPostgres(ctx, opts.Postgres, s.bell); err != nil {
			return nil, fmt.Errorf("open the Postgres database: %w", err)
		}
	} else if s.db, err = openSQLite(ctx, opts.Dir); err != nil {
		return nil, fmt.Errorf("open the store in %s: %w", opts.Dir, err)
	}
	return s, nil
}

// A database is what differs between engines. All other SQL is written once.
type database interface {
	// read runs f on one snapshot.
	read(ctx context.Context, f func(querier) error) error
	// write runs f in a transaction, which is not cut short when ctx ends.
	write(ctx context.Context, d Durability, f func(querier) error) error
	// index makes a text findable by its terms.
	index(q querier, textID int64, terms []string) error
	// match yields the texts that have all the exact terms and a term for each
	// prefix, as text id and conversation id, newest first.
	match(q querier, exact, prefixes []string) (*sql.Rows, error)
	// announce tells other processes, if it can, that a conversation has changed.
	announce(id string)
	// scrub removes from disk what deleted rows have left there.
	scrub(ctx context.Context) error
	close() error
}

// A querier is an open transaction.
type querier interface {
	Exec(query string, args ...any) (sql.Result, error)
	Query(query string, args ...any) (*sql.Rows, error)
	QueryRow(query string, args ...any) *sql.Row

	// forUpdate is the clause that makes a SELECT lock its rows.
	forUpdate() string
	// lock holds a name until the transaction ends.
	lock(mode lockMode, name string) error
	// pack and unpack convert a message to and from its column.
	pack(wire.Message) string
	unpack(body []byte) (wire.Message, error)
}

type lockMode int

const (
	shared lockMode = iota
	exclusive
)

// Durability says what a write survives once it has returned.
type Durability int

const (
	// Synced survives a power cut. Whatever a user is told is saved, is Synced.
	Synced Durability = iota
	// Quick survives the death of the process, and costs no disk flush.
	Quick
)

// Close closes the database.
func (s *Store) Close() error { return s.db.close() }

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error {
	return s.db.read(ctx, func(q querier) error {
		_, err := q.Exec(`SELECT 1`)
		return err
	})
}

func transact(ctx context.Context, db *sql.DB, opts *sql.TxOptions, f func(*sql.Tx) error) error {
	tx, err := db.BeginTx(context.WithoutCancel(ctx), opts) // cancelling would cost the connection
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // it does nothing after a commit
	if err := f(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// fetch is database.read for a function with a result.
func (s *Store) fetch[T any](ctx context.Context, f func(querier) (T, error)) (result T, err error) {
	err = s.db.read(ctx, func(q querier) (err error) {
		result, err = f(q)
		return err
	})
	return result, err
}

// column returns the one column that a query selects.
func column[T any](q querier, query string, args ...any) ([]T, error) {
	rows, err := q.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var values []T
	for rows.Next() {
		var value T
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}

// documents decodes the one JSON column that a query selects.
func documents[T any](q querier, query string, args ...any) ([]T, error) {
	bodies, err := column[[]byte](q, query, args...)
	values := make([]T, len(bodies))
	for i, body := range bodies {
		err = errors.Join(err, wire.Unmarshal(body, &values[i]))
	}
	return values, err
}

// document is documents for at most one row. No row is a refusal that names what.
func document[T any](q querier, what, query string, args ...any) (value T, err error) {
	values, err := documents[T](q, query, args...)
	if err != nil {
		return value, err
	}
	if len(values) == 0 {
		return value, wire.Refuse(wire.NotFound, "no such %s", what)
	}
	return values[0], nil
}

func asJSON[T any](v T) string { return string(wire.Marshal(v)) }

// Now is the time as the wire counts it.
func Now() int64 { return time.Now().UnixMilli() }
