package undo

import (
	"strings"
	"testing"
)

func FuzzParseIndex(f *testing.F) {
	f.Add("a b\n.go")
	f.Fuzz(func(t *testing.T, path string) {
		parseIndex(path)
		entry := "100644 ab12 0\t" + path + "\x00  ctime: 1:2\n  mtime: 3:4\n  dev: 5\tino: 6\n  uid: 0\tgid: 0\n  size: 7\tflags: 0\n"
		if got := parseIndex(entry + entry); !strings.Contains(path, "\x00") &&
			(len(got) != 2 || got[1].path != path || got[1].name != "ab12" || got[1].info.Size != 7 || got[1].info.Modified != 3e9+4) {
			t.Errorf("%+v", got)
		}
	})
}

// FuzzMerge checks that a merge keeps every line that either side added.
func FuzzMerge(f *testing.F) {
	f.Add("a\nb\nc\n", "A\nb\nc\n", "a\nb\nC")
	f.Add("a\n", "b", "a\nc\n")
	f.Fuzz(func(t *testing.T, base, ours, theirs string) {
		merged, ok := merge(base, ours, theirs)
		if ours == base && (!ok || merged != theirs) {
			t.Fatalf("merged %q, %v", merged, ok)
		}
		for line := range strings.SplitSeq(ours+"\n"+theirs, "\n") {
			if ok && !strings.Contains(base, line) && !strings.Contains("\n"+merged+"\n", "\n"+line+"\n") {
				t.Fatalf("%q is missing from %q", line, merged)
			}
		}
	})
}
