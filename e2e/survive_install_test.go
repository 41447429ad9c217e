package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

// .ci/release runs this with each installed binary. It has no STAPLE_HOME, and
// needs the parts that are linked in: libwebp, PDFium and SQLite.
func TestAnEmptyHomeNeedsNoSetUp(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.env = append(w.env, "STAPLE_HOME=")
	w.write("spec.pdf", sample.PDF("Totals wrap"))
	w.model.Reply(modeltest.Call("read", `{"path":"spec.pdf","offset":1}`), modeltest.Call("write", `{"path":"a.css","content":"wrap"}`))
	w.output("run", "fix it", "-a", w.write("shot.png", sample.Noise(1, 900, 900)))
	if last := w.model.Last(); last.Files()[0].MediaType != wire.WebP || !strings.Contains(last.Text(), "Totals wrap") || w.read("a.css") != "wrap" {
		t.Errorf("the model got a %s and read %q", last.Files()[0].MediaType, last.Text())
	}
	stores := 0
	for path := range contents(t, w.home) {
		if info, _ := os.Stat(path); filepath.Base(path) == "staple.db" && info.Mode().Perm() == 0o600 {
			stores++
		}
	}
	if stores != 1 || !strings.Contains(w.output("history"), "fix it") {
		t.Errorf("the home holds %d private stores", stores)
	}
}
