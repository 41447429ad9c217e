package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"github.com/staple/staple/wire"
)

// readers bounds the connections, each of which has its own page cache.
const readers = 4

type sqlite struct {
	dir     string
	reader  *sql.DB
	writers [2]*sql.DB // by Durability, since "synchronous" belongs to a connection
	writing sync.Mutex // SQLite's own wait for the write lock is a series of sleeps
}

func openSQLite(ctx context.Context, dir string) (*sqlite, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(filepath.Join(dir, "staple.db"))
	if err != nil {
		return nil, err
	}
	pool := func(connections int, options string) *sql.DB {
		name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: "_pragma=busy_timeout(30000)&" + options}
		db, _ := sql.Open("sqlite", name.String()) // it fails only for an unknown driver
		db.SetMaxOpenConns(connections)
		db.SetMaxIdleConns(connections)
		return db
	}
	const writer = "_txlock=immediate&_pragma=foreign_keys(1)&_pragma=checkpoint_fullfsync(1)&"
	db := &sqlite{dir: dir, reader: pool(readers, "_pragma=query_only(1)")}
	db.writers[Synced] = pool(1, writer+"_pragma=synchronous(full)&_pragma=fullfsync(1)")
	db.writers[Quick] = pool(1, writer+"_pragma=synchronous(normal)")
	if err := db.migrate(ctx, path); err != nil {
		return nil, errors.Join(diagnose(dir, err), db.close())
	}
	return db, nil
}

// migrate runs, each in one transaction, the scripts that the file has not had.
func (db *sqlite) migrate(ctx context.Context, path string) error {
	scripts, err := fs.Glob(migrations, "migrations/sqlite/*.sql")
	if err != nil {
		return err
	}
	if _, err := os.Stat(path); err == nil {
		if version, err := db.version(ctx, len(scripts)); err != nil || version == len(scripts) {
			return err
		}
	}
	// Switching to WAL does not wait for other processes, so they take turns here.
	lock := flock.New(path+".migrating", flock.SetPermissions(0o600))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	if err := createPrivate(path); err != nil {
		return err
	}
	version, err := db.version(ctx, len(scripts))
	if err != nil {
		return err
	}
	if _, err := db.writers[Synced].ExecContext(ctx, `PRAGMA journal_mode = wal`); err != nil {
		return err
	}
	for ; version < len(scripts) && err == nil; version++ {
		script, _ := migrations.ReadFile(scripts[version]) // Glob has just listed it
		err = db.write(ctx, Synced, func(q querier) error {
			_, err := q.Exec(fmt.Sprintf("%s\nPRAGMA user_version = %d", script, version+1))
			return err
		})
	}
	return errors.Join(err, syncDir(filepath.Dir(path)), syncDir(filepath.Dir(filepath.Dir(path))))
}

// createPrivate makes the file 0600; SQLite gives its log the same mode. It
// leaves an existing file unopened, since closing it would drop SQLite's locks.
func createPrivate(path string) error {
	f, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return f.Close()
}

func (db *sqlite) version(ctx context.Context, newest int) (version int, err error) {
	err = db.reader.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&version)
	if version > newest {
		err = ErrNewer
	}
	return version, err
}

func (db *sqlite) read(ctx context.Context, f func(querier) error) error {
	return diagnose(db.dir, transact(ctx, db.reader, nil, func(tx *sql.Tx) error { return f(sqliteTx{tx}) }))
}

func (db *sqlite) write(ctx context.Context, d Durability, f func(querier) error) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	return diagnose(db.dir, transact(ctx, db.writers[d], nil, func(tx *sql.Tx) error { return f(sqliteTx{tx}) }))
}

// A sqliteTx needs no locks, since only one writes at a time.
type sqliteTx struct{ *sql.Tx }

func (sqliteTx) forUpdate() string           { return "" }
func (sqliteTx) lock(lockMode, string) error { return nil }
func (sqliteTx) pack(m wire.Message) string  { return asJSON(m) }

func (sqliteTx) unpack(body []byte) (m wire.Message, err error) {
	err = wire.Unmarshal(body, &m)
	return m, err
}

func (*sqlite) announce(string) {}

func (*sqlite) index(q querier, textID int64, terms []string) error {
	_, err := q.Exec(`INSERT INTO terms (rowid, words) VALUES ($1, $2)`, textID, strings.Join(terms, " "))
	return err
}

func (*sqlite) match(q querier, exact, prefixes []string) (*sql.Rows, error) {
	// Terms hold no ASCII but letters and digits, so quoting them is enough.
	expression := `"` + strings.Join(exact, `" "`) + `" "` + strings.Join(prefixes, `"* "`) + `"*`
	return q.Query(`SELECT texts.id, texts.conversation_id FROM terms JOIN texts INDEXED BY texts_owner ON texts.id = terms.rowid
		WHERE terms MATCH $1 ORDER BY terms.rowid DESC`, expression)
}

// scrub rewrites the search index and then the file, and empties the log.
func (db *sqlite) scrub(ctx context.Context) error {
	db.writing.Lock()
	defer db.writing.Unlock()
	ctx = context.WithoutCancel(ctx)
	if _, err := db.writers[Synced].ExecContext(ctx, `INSERT INTO terms (terms) VALUES ('optimize'); VACUUM`); err != nil {
		return err
	}
	var busy, pages, moved int
	err := db.writers[Synced].QueryRowContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, &pages, &moved)
	if err == nil && busy != 0 {
		return errors.New("another process is reading the store")
	}
	return err
}

func (db *sqlite) close() error {
	return errors.Join(db.reader.Close(), db.writers[Quick].Close(), db.writers[Synced].Close())
}
