package nofollow_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/staple/staple/harness/sandbox/nofollow"
)

func TestNoLinkIsFollowedEvenWithinTheBase(t *testing.T) {
	base := t.TempDir()
	at := func(name string) string { return filepath.Join(base, name) }
	if err := errors.Join(nofollow.Write(base, at("dir/file"), []byte("kept"), 0), os.Symlink("dir", at("folder")), os.Symlink("dir/file", at("link"))); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"folder/file", "link", "../" + filepath.Base(base) + "x"} {
		if file, err := nofollow.Open(base, at(name)); err == nil {
			file.Close()
			t.Errorf("%s was opened", name)
		}
	}
	if nofollow.Write(base, at("folder/file"), nil, 0) == nil {
		t.Error("a write went through a link")
	}
	if err := nofollow.Write(base, at("link"), nil, 0); err != nil {
		t.Error(err)
	}
	if data, _ := os.ReadFile(at("dir/file")); string(data) != "kept" {
		t.Errorf("the file holds %q", data)
	}
}
