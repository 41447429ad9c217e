package stage_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"

	"github.com/staple/staple/harness/stage"
	"github.com/staple/staple/wire"
)

func TestSafeNamesStayRecognisable(t *testing.T) {
	cases := [][2]string{
		{"report.pdf", "report.pdf"}, {"REPORT.pdf", "REPORT-2.pdf"}, {"report.pdf", "report-3.pdf"},
		{"a b.png", "a_b.png"}, {"a_b.png", "a_b-2.png"},
		{"報告書.xlsx", "報告書.xlsx"}, {"हिन्दी.txt", "हिन्दी.txt"}, {"re\u0301sume\u0301.txt", "résumé.txt"},
		{"../../etc/passwd", "_etc_passwd"}, {"..", "file"}, {"", "file-2"}, {".env", "_env"}, {"-rf", "_rf"},
		{"__init__.py", "__init__.py"}, {"🎉.png", "file.png"}, {"$(rm x)\n.sh", "__rm_x__.sh"}, {"NUL.txt", "_NUL.txt"},
		{strings.Repeat("語", 200) + ".log", strings.Repeat("語", 66) + ".log"},
	}
	var names []string
	for _, c := range cases {
		names = append(names, c[0])
	}
	for i, got := range stage.SafeNames(names) {
		if got != cases[i][1] {
			t.Errorf("%q became %q, want %q", names[i], got, cases[i][1])
		}
	}
}

func TestAnyNamesAndIDsLandApartInsideTheSession(t *testing.T) {
	odd := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.SampledFrom([]rune("aA./\\_- 2é\x00"))))
	rapid.Check(t, func(r *rapid.T) {
		dir := t.TempDir()
		ids := rapid.SliceOfNDistinct(odd, 2, 2, strings.ToLower).Draw(r, "ids")
		names := stage.SafeNames(rapid.SliceOfN(odd, 1, 4).Draw(r, "names"))
		for _, id := range ids {
			in := stage.Input{Message: wire.Message{ID: id}, Writer: stage.NewWriter(dir)}
			for _, name := range names {
				open := func(context.Context) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("x")), nil }
				in.Files = append(in.Files, stage.File{SafeName: name, Open: open})
			}
			if _, err := stage.Default(t.Context(), in); err != nil {
				r.Fatal(err)
			}
		}
		if found, _ := filepath.Glob(filepath.Join(dir, "user-input", "*", "*")); len(found) != 2*len(names) {
			r.Fatalf("found %q", found)
		}
	})
}

func TestTheWriterStaysInTheSession(t *testing.T) {
	dir, outside := t.TempDir(), t.TempDir()
	if err := errors.Join(os.Symlink(outside, filepath.Join(dir, "out")), os.Symlink(filepath.Join(outside, "x"), filepath.Join(dir, "link"))); err != nil {
		t.Skip("no symbolic links here:", err)
	}
	w := stage.NewWriter(dir)
	for _, path := range []string{filepath.Join(outside, "x"), "x", "/session/", "/session/../x", "/session//x", "/sessions/x", "/session/out/x", "/session/out/a/x"} {
		if _, err := w.Write(t.Context(), path, wire.Text, strings.NewReader("x")); err == nil {
			t.Errorf("wrote %s", path)
		}
	}
	staged, err := w.Write(t.Context(), "/session/link", wire.Text, strings.NewReader("words"))
	if want := (stage.Staged{Path: filepath.Join(dir, "link"), MediaType: wire.Text, Size: 5}); err != nil || staged != want {
		t.Errorf("got %+v, %v", staged, err)
	}
	if escaped, _ := os.ReadDir(outside); len(escaped) > 0 {
		t.Errorf("wrote %v outside", escaped)
	}
}

func TestAFailedWriteLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	src := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF))
	_, err := stage.NewWriter(dir).Write(t.Context(), "/session/a.txt", wire.Text, src)
	if left, _ := os.ReadDir(dir); !errors.Is(err, io.ErrUnexpectedEOF) || len(left) > 0 {
		t.Fatalf("got %v, and %v is left", err, left)
	}
}

func TestSignedURLs(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a host that is not allowed was asked") }))
	defer other.Close()
	allowed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Referer() != "" {
			t.Error("a redirect passed the signature on")
		}
		switch r.URL.Path {
		case "/file":
			_, _ = io.WriteString(w, "words")
		case "/moved":
			http.Redirect(w, r, "/file", http.StatusFound)
		case "/away":
			http.Redirect(w, r, other.URL, http.StatusFound)
		case "/loop":
			http.Redirect(w, r, "/loop", http.StatusFound)
		case "/slow":
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		case "/unsized":
			_ = http.NewResponseController(w).Flush()
			fallthrough
		case "/large":
			_, _ = io.WriteString(w, "words!")
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer allowed.Close()

	host := allowed.Listener.Addr().String()
	rules := stage.SignedURLs{Hosts: []string{host}, MaxBytes: 5}
	hurried := rules
	hurried.Timeout = 50 * time.Millisecond
	for _, c := range []struct {
		rules     stage.SignedURLs
		url, want string
	}{
		{rules, allowed.URL + "/file", "words"},
		{rules, allowed.URL + "/moved", "words"},
		{stage.SignedURLs{}, other.URL, "not fetched"},
		{rules, other.URL, "not fetched"},
		{rules, "http://" + host + "@" + other.Listener.Addr().String(), "not fetched"},
		{rules, allowed.URL + "/away", "not fetched"},
		{rules, allowed.URL + "/loop", "redirects"},
		{rules, allowed.URL + "/large", "too large"},
		{rules, allowed.URL + "/unsized", "too large"},
		{rules, allowed.URL + "/expired", "403"},
		{hurried, allowed.URL + "/slow", "Timeout"},
	} {
		var got []byte
		body, err := c.rules.Open(t.Context(), c.url+"?signature=secret")
		if err == nil {
			got, err = io.ReadAll(body)
			body.Close()
		}
		if err != nil {
			got = []byte(err.Error())
		}
		if !strings.Contains(string(got), c.want) || strings.Contains(string(got), "secret") {
			t.Errorf("%s gave %q, want %q", c.url, got, c.want)
		}
	}
}
