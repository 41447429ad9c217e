package store_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"uuid"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/staple/staple/client"
	"github.com/staple/staple/service/store"
	"github.com/staple/staple/service/store/storetest"
	"github.com/staple/staple/wire"
)

const account = "owner"

func ok(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestMain(m *testing.M) { os.Exit(storetest.Main(m)) }

func open(t testing.TB) *store.Store { return storetest.New(t).Open(t, 0) }

func create(t testing.TB, s *store.Store, fill func(*store.Tx) error) string {
	plan, err := s.AddPlan(t.Context(), account, wire.Plan{ID: uuid.NewV4().String(), Directory: "/project"})
	ok(t, err)
	id := uuid.NewV4().String()
	_, err = s.Create(t.Context(), store.Conversation{ID: id, PlanID: plan.ID, Account: account, Family: id}, id, fill)
	ok(t, err)
	return id
}

func said(words string) wire.Message {
	return wire.Message{ID: uuid.NewV4().String(), Role: wire.User, Parts: []wire.Part{{Type: wire.TextPart, Text: words}}}
}

// Whatever is written between its reads, and wherever its pages are cut, a
// reader ends up with what is stored.
func TestACursorLosesAndDoublesNothing(t *testing.T) {
	s, ctx := open(t), t.Context()
	const many = wire.MaxPageRows + 10
	for seed := range 12 {
		moves := rapid.SliceOfN(rapid.IntRange(0, 9), 30, 30).Example(seed)
		id := create(t, s, func(*store.Tx) error { return nil })
		var log client.Log
		var read store.Read
		next := func() bool {
			page, err := s.Read(ctx, account, id, read)
			ok(t, err)
			if len(page.Messages) > wire.MaxPageRows {
				t.Fatalf("a page of %d rows", len(page.Messages))
			}
			log.Apply(wire.Page{Messages: page.Messages, Growth: page.Growth})
			read = store.Read{After: page.Cursor, Growth: !page.Cut}
			return len(page.Messages)+len(page.Growth) > 0
		}
		for n, move := range moves {
			rows, err := s.Messages(ctx, account, id)
			ok(t, err)
			_, err = s.Update(ctx, account, id, store.Quick, func(tx *store.Tx) (err error) {
				switch running := tx.Turn.Phase == store.Running; {
				case move == 0 && len(rows) < many:
					for range many {
						err = errors.Join(err, tx.Add(said("new"), ""))
					}
				case move == 1:
					for _, m := range rows {
						if m.Seq != tx.Turn.Seq {
							m.Parts[0].Text = fmt.Sprint("changed ", n)
							err = errors.Join(err, tx.Replace(m))
						}
					}
				case move == 2 && running:
					reply, _ := tx.Reply()
					tx.Turn.Phase, err = store.Resting, tx.Replace(reply)
				case move <= 5 && running:
					err = tx.Grow([]wire.Delta{{Text: fmt.Sprint(" ", n)}})
				case move <= 5:
					reply := said("reply")
					err = tx.Add(reply, "")
					tx.Turn, tx.TurnID = store.Turn{Phase: store.Running, Seq: tx.Seq}, &reply.ID
				}
				return err
			})
			if ok(t, err); move > 5 {
				next()
			}
		}
		for more := true; more; {
			more = next()
		}
		want, err := s.Messages(ctx, account, id)
		if ok(t, err); !bytes.Equal(wire.Marshal(want), wire.Marshal(log.Messages())) {
			t.Fatalf("moves %v: %s", moves, cmp.Diff(want, log.Messages()))
		}
	}
}

func TestNewestPagesBackToTheStart(t *testing.T) {
	s := open(t)
	id := create(t, s, func(tx *store.Tx) (err error) {
		for i := range 7 {
			err = errors.Join(err, tx.Add(said(fmt.Sprint(i)), ""))
		}
		return err
	})
	var got []string
	for before, more := int64(0), true; more; {
		page, err := s.Newest(t.Context(), account, id, before, 3, false)
		ok(t, err)
		got = append(got, page.Messages[0].Words()+"-"+page.Messages[len(page.Messages)-1].Words())
		before, more = page.Messages[0].Seq, page.Cut
	}
	if strings.Join(got, " ") != "4-6 1-3 0-0" {
		t.Errorf("the pages are %q", got)
	}
}

func TestADamagedRowCostsOnlyItself(t *testing.T) {
	place := storetest.New(t)
	s := place.Open(t, 0)
	id := create(t, s, func(tx *store.Tx) error {
		return errors.Join(tx.Add(said("one"), ""), tx.Add(said("two"), ""), tx.Add(said("three"), ""))
	})
	place.Exec(t, `UPDATE messages SET body = '[0]' WHERE seq = 2`)
	rows, err := s.Messages(t.Context(), account, id)
	if ok(t, err); rows[0].Words() != "one" || !strings.Contains(rows[1].Parts[0].Note().Text, "damaged") || rows[2].Words() != "three" {
		t.Errorf("got %s", wire.Marshal(rows))
	}
}

func TestANewerStoreIsRefusedUntouched(t *testing.T) {
	place := storetest.New(t)
	ok(t, place.Open(t, 0).Close())
	if place.Postgres != "" {
		place.Exec(t, `INSERT INTO versions SELECT generate_series(100, 200)`)
	} else {
		place.Exec(t, `PRAGMA user_version = 9999`)
	}
	before, _ := os.ReadFile(filepath.Join(place.Dir, "staple.db"))
	_, err := store.OpenWith(t.Context(), store.Options{Dir: place.Dir, Postgres: place.Postgres})
	if after, _ := os.ReadFile(filepath.Join(place.Dir, "staple.db")); !errors.Is(err, store.ErrNewer) || !bytes.Equal(before, after) {
		t.Errorf("got %v, and the file changed: %v", err, !bytes.Equal(before, after))
	}
}

func TestManyCanCreateOneStoreAndItIsPrivate(t *testing.T) {
	place := storetest.New(t)
	place.Dir = filepath.Join(place.Dir, "odd ?#% name", "store")
	var opening sync.WaitGroup
	for range 8 {
		opening.Go(func() {
			s := place.Open(t, 0)
			_, err := s.Put(t.Context(), account, strings.NewReader("a file"))
			ok(t, err)
		})
	}
	opening.Wait()
	ok(t, filepath.WalkDir(filepath.Dir(place.Dir), func(path string, entry fs.DirEntry, err error) error {
		if info, _ := entry.Info(); info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestSweepSparesAnUploadUntilItExpires(t *testing.T) {
	place := storetest.New(t)
	s := place.Open(t, 0)
	put := func() string {
		upload, err := s.Put(t.Context(), account, strings.NewReader("a file"))
		ok(t, err)
		return wire.FileURL(upload.ID)
	}
	sweep := func() int {
		removed, err := s.Sweep(t.Context())
		ok(t, err)
		return len(removed)
	}
	url := put()
	id := create(t, s, func(tx *store.Tx) error { return tx.Hold(url) })
	put() // the same bytes, on their way into another message
	_, err := s.Delete(t.Context(), account, id)
	if ok(t, err); sweep() != 0 {
		t.Fatal("the deletion took an upload's blob")
	}
	if _, err := s.Open(t.Context(), "stranger", url); !wire.Is(err, wire.NotFound) {
		t.Errorf("another account got %v", err)
	}
	if place.Exec(t, `UPDATE pins SET created_at = 1`); sweep() != 1 {
		t.Error("an expired upload was kept")
	}
}

func FuzzAnyTextFindsItself(f *testing.F) {
	f.Add(`parseConfig "東京" AND ¼ ｶﾞｲﾄﾞ İstanbul ẞ 👩‍💻`)
	s := open(f)
	id := create(f, s, func(*store.Tx) error { return nil })
	f.Fuzz(func(t *testing.T, text string) {
		text = "word " + text
		_, err := s.Update(t.Context(), account, id, store.Quick, func(tx *store.Tx) error { return tx.Rename(text) })
		ok(t, err)
		hits, err := s.Search(t.Context(), store.Query{Account: account, Words: text})
		if ok(t, err); len(hits) != 1 {
			t.Errorf("%q found %d conversations", text, len(hits))
		}
	})
}
