package store_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/staple/staple/client"
	"github.com/staple/staple/service/store"
	"github.com/staple/staple/service/store/storetest"
	"github.com/staple/staple/wire"
)

func FuzzARowComesBackByteForByte(f *testing.F) {
	for _, text := range []string{"a\x00b", "\x010 \x011 \x01", `\u0000 \\u00010 \` + "\x00", "\xff\xed\xa0\x80 \u2028<&>"} {
		f.Add(text)
	}
	s := open(f)
	f.Fuzz(func(t *testing.T, text string) {
		raw := json.RawMessage(`{"z":1.0,"a":1e2,"big":12345678901234567890123,"a":-0,"text":` + string(wire.Marshal(text)) + `}`)
		m := said(text)
		m.Seq, m.Metadata = 1, json.RawMessage(`null`)
		m.Parts = append(m.Parts, wire.Part{Type: "tool-shell", Input: raw, Output: raw, ErrorText: text, Replay: &wire.Replay{Data: text}}, wire.Part{Type: "data-x", Data: raw})
		id := create(t, s, func(tx *store.Tx) error { return errors.Join(tx.Add(m, "key"+text), tx.Rename(text)) })
		c, err := s.Conversation(t.Context(), account, id)
		ok(t, err)
		got, found, err := s.Keyed(t.Context(), c, "key"+text)
		if ok(t, err); !found || !bytes.Equal(wire.Marshal(got), wire.Marshal(m)) || !bytes.Equal(got.Parts[1].Input, wire.Marshal(raw)) {
			t.Errorf("got  %s\nwant %s", wire.Marshal(got), wire.Marshal(m))
		}
		if _, err := s.Search(t.Context(), store.Query{Account: account, PlanID: text, IDPrefix: text, Words: text}); err != nil {
			t.Error(err)
		}
	})
}

func TestAHugeTextIsStoredAndFound(t *testing.T) {
	s := open(t)
	var words strings.Builder
	for i := range 120_000 {
		fmt.Fprintf(&words, "w%09d ", i)
	}
	create(t, s, func(tx *store.Tx) error { return tx.Add(said(words.String()), "") })
	if hits, err := s.Search(t.Context(), store.Query{Account: account, Words: "w000040000"}); len(hits) != 1 {
		t.Errorf("found %d, %v", len(hits), err)
	}
}

// Readers in the writer's process and in another share pages, fall behind and
// catch up.
func TestEveryReaderOfATurnGetsEachDeltaOnce(t *testing.T) {
	place := storetest.New(t)
	nodes := []*store.Store{place.Open(t, 0), place.Open(t, 0)}
	id := create(t, nodes[0], func(tx *store.Tx) error {
		reply := said("")
		tx.Turn, tx.TurnID = store.Turn{Phase: store.Running, Seq: 1}, &reply.ID
		return tx.Add(reply, "")
	})
	got := make([]client.Log, 12)
	var reading sync.WaitGroup
	for i := range got {
		reading.Go(func() {
			watch := nodes[i%2].Watch(id)
			defer watch.Close()
			for read := (store.Read{}); ; {
				page, err := watch.Read(t.Context(), account, read)
				got[i].Apply(page.Wire())
				if err != nil || page.Conversation.Turn.StopAsked || watch.Wait(t.Context(), 5*time.Millisecond) != nil {
					return
				}
				read = store.Read{After: page.Cursor, Growth: true}
				time.Sleep(time.Duration(i/2) * time.Millisecond)
			}
		})
	}
	var writing sync.WaitGroup
	for writer, moves := range [][]int{rapid.SliceOfN(rapid.IntRange(1, 9), 100, 100).Example(1), make([]int, 10)} {
		writing.Go(func() {
			for n, move := range moves {
				_, err := nodes[writer].Update(t.Context(), account, id, store.Quick, func(tx *store.Tx) error {
					if move == 0 {
						return tx.Add(said("steer"), "")
					}
					return tx.Grow([]wire.Delta{{Text: fmt.Sprint(" ", n)}})
				})
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	writing.Wait()
	_, err := nodes[0].Update(t.Context(), account, id, store.Quick, func(tx *store.Tx) error { tx.Turn.StopAsked = true; return nil })
	ok(t, err)
	want, err := nodes[1].Messages(t.Context(), account, id)
	ok(t, err)
	reading.Wait()
	for i := range got {
		if held := got[i].Messages(); !bytes.Equal(wire.Marshal(held), wire.Marshal(want)) {
			t.Errorf("reader %d holds %s", i, wire.Marshal(held))
		}
	}
}

func TestSweepNeverTakesABlobThatIsComingBack(t *testing.T) {
	place := storetest.New(t)
	nodes := []*store.Store{place.Open(t, 0), place.Open(t, 0)}
	for round := range 15 {
		content := fmt.Sprint("round ", round)
		put := func(s *store.Store) string {
			upload, err := s.Put(t.Context(), account, strings.NewReader(content))
			ok(t, err)
			return wire.FileURL(upload.ID)
		}
		url := put(nodes[0])
		_, err := nodes[0].Delete(t.Context(), account, create(t, nodes[0], func(tx *store.Tx) error { return tx.Hold(url) }))
		ok(t, err)
		swept := make(chan error)
		go func() {
			time.Sleep(time.Duration(round) * 100 * time.Microsecond)
			_, err := nodes[0].Sweep(t.Context())
			swept <- err
		}()
		put(nodes[1])
		ok(t, <-swept)
		blob, err := nodes[1].Open(t.Context(), account, url)
		ok(t, err)
		if got, _ := io.ReadAll(blob); string(got) != content || blob.Close() != nil {
			t.Fatalf("round %d left %q", round, got)
		}
	}
}

func TestBlobAddressesAreCheckedBeforeAnyRequest(t *testing.T) {
	t.Setenv("AWS_ACCESS_KEY_ID", "")
	for address, want := range map[string]string{
		"s3://bucket?endpoint=http://127.0.0.1:1": "needs keys", "s3://id:hunter2@bucket": "AWS_ACCESS_KEY_ID", "/a/path": "file:///DIR", "file://relative/dir": "file:///DIR",
	} {
		if _, err := store.OpenBlobs(t.Context(), address, t.TempDir()); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: got %v", address, err)
		}
	}
}
