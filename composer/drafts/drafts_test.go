package drafts

import (
	"os"
	"strings"
	"testing"
	"time"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func withFile(t *testing.T, f Folder, size int64) Draft {
	id := NewID()
	must(t, f.Keep(id, strings.NewReader("x")))
	must(t, os.Truncate(f.Path(id), size))
	return Draft{ID: NewID(), Files: []File{{ID: id, Name: "a"}}}
}

func TestRecallIsBoundedAndTakesOnlyItsOwnFilesWithIt(t *testing.T) {
	f := Folder(t.TempDir())
	oldest, inUse := withFile(t, f, 1), withFile(t, f, 1)
	slot := f.NewSlot()
	defer slot.Close()
	must(t, slot.Save(Sheet{Key: "k", Box: inUse}))
	must(t, f.Remember(Past{Draft: oldest, Sums: []string{"sum"}}))
	must(t, f.Remember(Past{Draft: inUse}))
	for range MaxRecall {
		must(t, f.Remember(Past{ID: NewID()}))
	}
	if n := len(f.Recall("")); n != MaxRecall || exists(f.Path(oldest.Files[0].ID)) || !exists(f.Path(inUse.Files[0].ID)) || !f.WasSent("sum") {
		t.Errorf("%d entries, files %v", n, f.list(files))
	}

	huge := withFile(t, f, maxRecallBytes+1)
	must(t, f.Remember(Past{Draft: huge, Project: "p"}))
	if len(f.Recall("")) != 0 || len(f.Recall("p")) != 1 {
		t.Errorf("past the size, %d are left", len(f.records(recall)))
	}
}

func TestForgetLeavesAFileThatAnotherConversationRecalled(t *testing.T) {
	f := Folder(t.TempDir())
	draft := withFile(t, f, 1)
	must(t, f.Remember(Past{Draft: draft, Key: "a"}))
	draft.ID = NewID()
	must(t, f.Remember(Past{Draft: draft, Key: "b"}))
	for _, key := range []string{"a", "b"} {
		if must(t, f.Forget(key)); exists(f.Path(draft.Files[0].ID)) != (key == "a") {
			t.Errorf("after forgetting %s: %v", key, f.list(files))
		}
	}
}

func TestDamagedRecordHidesNoOtherAndSweepTakesOnlyOldStrays(t *testing.T) {
	f := Folder(t.TempDir())
	named, stray, fresh := withFile(t, f, 1), withFile(t, f, 1), withFile(t, f, 1)
	slot := f.NewSlot()
	must(t, slot.Save(Sheet{Key: "k", Box: named}))
	must(t, slot.Close())
	damaged, unfinished := f.join(open, "z.json"), f.join(open, "z.json123")
	must(t, os.WriteFile(damaged, []byte(`{"key":"k","bo`), 0o600))
	must(t, os.WriteFile(unfinished, nil, 0o600))
	stays := map[string]bool{f.Path(named.Files[0].ID): true, f.Path(stray.Files[0].ID): false, damaged: true, unfinished: false, slot.path: true}
	for path := range stays {
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-2*strayAge)))
	}
	stays[f.Path(fresh.Files[0].ID)] = true
	must(t, f.Sweep())
	for path, want := range stays {
		if exists(path) != want {
			t.Errorf("%s: stays is not %v", path, want)
		}
	}
	adopted, sheet := f.Adopt("k")
	if sheet.Box.ID != named.ID {
		t.Fatalf("adopted %+v", sheet)
	}
	must(t, adopted.Close())
}
