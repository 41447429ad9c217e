package save_test

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/staple/staple/internal/save"
	"github.com/staple/staple/wire"
)

func TestNamesLandInTheFolderAndOverwriteNothing(t *testing.T) {
	dir := t.TempDir()
	for _, c := range []struct{ name, mediaType, want string }{
		{"notes.txt", wire.Text, "notes.txt"},
		{"notes.txt", wire.Text, "notes-2.txt"},
		{"../../notes.txt", wire.Text, "notes-3.txt"},
		{`C:\Users\a\notes.txt`, wire.Text, "notes-4.txt"},
		{"..", wire.Text, "file"},
		{".env", wire.Text, ".env"},
		{"shot.png", wire.WebP, "shot.webp"},
		{"IMG.JPEG", wire.JPEG, "IMG.JPEG"},
		{"報告\x1b[2J.pdf", wire.PDF, "報告.pdf"},
		{strings.Repeat("é", 200) + ".md", wire.Text, strings.Repeat("é", 100) + ".md"},
	} {
		path, err := save.File(dir, c.name, c.mediaType, func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(c.want)), nil })
		if data, _ := os.ReadFile(filepath.Join(dir, c.want)); err != nil || string(data) != c.want {
			t.Errorf("%q went to %q (%v), want %q", c.name, path, err, c.want)
		}
	}
}
