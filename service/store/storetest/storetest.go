// Package storetest runs one suite of tests on every kind of store.
package storetest

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/staple/staple/service/store"
)

// The variables that .ci/services exports.
const (
	PostgresVar = "STAPLE_TEST_POSTGRES"
	S3Var       = "STAPLE_TEST_S3"
)

const missing = `Postgres and S3 are not set up; run eval "$(.ci/services start)" to test on them too`

// hosted is true during Main's second round.
var hosted bool

// Main runs a package's tests on SQLite with a folder, and then on Postgres with S3.
func Main(m *testing.M) int {
	if status := m.Run(); status != 0 {
		return status
	}
	if !available() {
		fmt.Println("--- SKIP: the second round:", missing)
		return 0
	}
	fmt.Println("=== The same tests, on Postgres and S3")
	hosted = true
	return m.Run()
}

func available() bool { return os.Getenv(PostgresVar) != "" && os.Getenv(S3Var) != "" }

// A Place is where one test's store is. Postgres and Blobs are empty for a local one.
type Place struct{ Dir, Postgres, Blobs string }

// New returns an empty place of the kind that Main is testing.
func New(t testing.TB) Place {
	if hosted {
		return Hosted(t)
	}
	return Place{Dir: t.TempDir()}
}

// Hosted returns a schema and a prefix of the test's own, or skips it.
func Hosted(t testing.TB) Place {
	t.Helper()
	if !available() {
		t.Skip(missing)
	}
	name := "test_" + strings.ToLower(rand.Text())
	database, err := url.Parse(os.Getenv(PostgresVar))
	check(t, err)
	bucket, err := url.Parse(os.Getenv(S3Var))
	check(t, err)
	query := database.Query()
	query.Set("search_path", name)
	database.RawQuery = query.Encode()
	p := Place{Dir: t.TempDir(), Postgres: database.String(), Blobs: bucket.JoinPath(name).String()}
	p.Exec(t, `CREATE SCHEMA `+name)
	t.Cleanup(func() { p.Exec(t, `DROP SCHEMA `+name+` CASCADE`) })
	return p
}

// Open opens the store, as one more process would, until the test ends.
func (p Place) Open(t testing.TB, quota int64) *store.Store {
	t.Helper()
	s, err := store.OpenWith(t.Context(), store.Options{Dir: p.Dir, Postgres: p.Postgres, Blobs: p.OpenBlobs(t), Quota: quota})
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return s
}

// OpenBlobs goes behind the store's back, to its blobs.
func (p Place) OpenBlobs(t testing.TB) store.Blobs {
	t.Helper()
	if p.Blobs == "" {
		return store.Folder(filepath.Join(p.Dir, "blobs"))
	}
	blobs, err := store.OpenBlobs(t.Context(), p.Blobs, p.Dir)
	check(t, err)
	return blobs
}

// Exec goes behind the store's back, to its database.
func (p Place) Exec(t testing.TB, statement string) {
	t.Helper()
	p.affect(t, statement)
}

// Locked reports whether a transaction on Postgres holds a conversation's row.
func (p Place) Locked(t testing.TB, id string) bool {
	t.Helper()
	return p.affect(t, `SELECT FROM conversations WHERE id = $1 FOR NO KEY UPDATE SKIP LOCKED`, id) == 0
}

func (p Place) affect(t testing.TB, statement string, args ...any) (rows int64) {
	t.Helper()
	driver, name := "pgx", p.Postgres
	if name == "" {
		driver, name = "sqlite", filepath.Join(p.Dir, "staple.db")+"?_pragma=busy_timeout(30000)"
	}
	db, err := sql.Open(driver, name)
	check(t, err)
	defer db.Close()
	result, err := db.Exec(statement, args...)
	check(t, err)
	rows, err = result.RowsAffected()
	check(t, err)
	return rows
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
