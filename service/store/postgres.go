package store

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"io/fs"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/rivermigrate"
)

const (
	// connections lets five nodes share Postgres's default of 100. Each has two more that listen.
	connections = 16
	connectWait = 5 * time.Second
	// frozenAfter is when Postgres ends a transaction whose node has gone quiet,
	// so that its locks are free before its leases run out.
	frozenAfter = 8 * time.Second
	// maxVectorBytes keeps a text's terms within a tsvector's megabyte. Those past it are not found.
	maxVectorBytes = 600_000
)

type postgres struct {
	db        *sql.DB
	listeners *pgxpool.Pool // of connections that are taken out for good
	herald    *herald
}

func openPostgres(ctx context.Context, url string, b *bell) (*postgres, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil { // its text may hold the password
		return nil, errors.New("its URL is not valid; write it as postgres://USER:PASSWORD@HOST/DATABASE")
	}
	conn := config.ConnConfig
	conn.ConnectTimeout = cmp.Or(conn.ConnectTimeout, connectWait)
	frozen := strconv.FormatInt(frozenAfter.Milliseconds(), 10)
	conn.RuntimeParams["idle_in_transaction_session_timeout"] = frozen
	conn.RuntimeParams["tcp_user_timeout"] = frozen // for a node that freezes while it is sent rows
	conn.RuntimeParams["default_transaction_isolation"] = "read committed"

	p := &postgres{db: stdlib.OpenDB(*conn)}
	p.db.SetMaxOpenConns(connections)
	p.db.SetMaxIdleConns(connections)
	if err = p.migrate(ctx); err == nil {
		p.listeners, err = pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	}
	if err != nil {
		return nil, errors.Join(err, p.db.Close())
	}
	p.herald = startHerald(p, b)
	return p, nil
}

// migrate brings River's tables and ours up to date. Nodes that start together take turns.
func (p *postgres) migrate(ctx context.Context) error {
	scripts, err := fs.Glob(migrations, "migrations/postgres/*.sql")
	if err != nil {
		return err
	}
	river, err := rivermigrate.New(riverdatabasesql.New(p.db), &rivermigrate.Config{Logger: silent()})
	if err != nil {
		return err
	}
	return p.write(ctx, Synced, func(q querier) error {
		// River works on other connections, so this one may be idle for long.
		_, err := q.Exec(`SET LOCAL idle_in_transaction_session_timeout = '10min';
			SELECT pg_advisory_xact_lock(hashtextextended('migrations of ' || current_schema(), 0));
			CREATE TABLE IF NOT EXISTS versions (version INTEGER PRIMARY KEY)`)
		if err != nil {
			return err
		}
		var version int
		if err := q.QueryRow(`SELECT count(*) FROM versions`).Scan(&version); err != nil {
			return err
		} else if version > len(scripts) {
			return ErrNewer
		}
		_, err = river.Migrate(ctx, rivermigrate.DirectionUp, nil)
		for ; version < len(scripts) && err == nil; version++ {
			script, _ := migrations.ReadFile(scripts[version]) // Glob has just listed it
			_, err = q.Exec(string(script) + "\nINSERT INTO versions SELECT count(*) + 1 FROM versions")
		}
		return err
	})
}

func (p *postgres) read(ctx context.Context, f func(querier) error) error {
	snapshot := &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true}
	return transact(ctx, p.db, snapshot, func(tx *sql.Tx) error { return f(postgresTx{tx}) })
}

// write makes every commit Synced. Nodes outlive a crash of Postgres, and would
// carry on from writes that it had lost.
func (p *postgres) write(ctx context.Context, _ Durability, f func(querier) error) error {
	return transact(ctx, p.db, nil, func(tx *sql.Tx) error { return f(postgresTx{tx}) })
}

func (*postgres) index(q querier, textID int64, terms []string) error {
	words := strings.Join(terms, " ")
	if len(words) > maxVectorBytes {
		words = words[:strings.LastIndexByte(words[:maxVectorBytes], ' ')]
	}
	_, err := q.Exec(`INSERT INTO terms (text_id, words) VALUES ($1, array_to_tsvector(string_to_array($2, ' ')))`, textID, words)
	return err
}

func (*postgres) match(q querier, exact, prefixes []string) (*sql.Rows, error) {
	// Terms hold no ASCII but letters and digits, so quoting them is enough.
	expression := `'` + strings.Join(exact, `' & '`) + `' & '` + strings.Join(prefixes, `':* & '`) + `':*`
	return q.Query(`SELECT max(id), conversation_id FROM terms JOIN texts ON id = text_id
		WHERE words @@ $1::text::tsquery GROUP BY conversation_id ORDER BY 1 DESC`, expression)
}

func (p *postgres) announce(id string)        { p.herald.announce(id) }
func (*postgres) scrub(context.Context) error { return nil }

func (p *postgres) close() error {
	p.herald.stop()
	p.listeners.Close()
	return p.db.Close()
}

// Passing reports whether err means that the database or the object store could
// not be reached, so that the same call may work later. A write may have been stored.
func Passing(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// A lost connection, a shutdown or start-up, a deadlock, too many clients, or frozenAfter.
		code := refusal.Code
		return strings.HasPrefix(code, "08") || strings.HasPrefix(code, "57P") || code == "40P01" || code == "53300" || code == "25P03"
	}
	return errors.As(err, new(*pgconn.ConnectError)) || errors.As(err, new(*net.OpError)) || errors.Is(err, driver.ErrBadConn) ||
		errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.Is(err, pgconn.ErrConnClosed) || pgconn.SafeToRetry(err)
}
