package e2e

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/sample"
)

// withoutAdditions puts before the world's server one that has only the base
// protocol: it knows no other route or key, and answers with none.
func (w *world) withoutAdditions() {
	behind, _ := url.Parse(w.serve().url())
	base := regexp.MustCompile(`^/api/(models|account/preferences|plans(/[^/]+(/agents)?)?|agents/[^/]+(/messages|/stop)?)(\?(after|archived)=[^&]*)?$`)
	unknown := regexp.MustCompile(`"(approve|directory|upload)":|"effort":"default"`)
	added := regexp.MustCompile(`,"(seq|queued|approve|directory|route|bytes|width|height)":("[^"]*"|\w+)`)
	proxy := httputil.NewSingleHostReverseProxy(behind)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {} // a long poll ends with its client
	proxy.ModifyResponse = func(resp *http.Response) error {
		body, err := io.ReadAll(resp.Body)
		body = added.ReplaceAll(bytes.ReplaceAll(body, []byte(`"default",`), nil), nil) // nor has it that effort
		resp.Body, resp.ContentLength = io.NopCloser(bytes.NewReader(body)), -1
		resp.Header.Del("Content-Length")
		return err
	}
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch r.Body = io.NopCloser(bytes.NewReader(body)); {
		case !base.MatchString(r.URL.RequestURI()):
			http.Error(out, `{"error":"not-found"}`, http.StatusNotFound)
		case unknown.Match(body):
			http.Error(out, `{"error":"invalid-request"}`, http.StatusBadRequest)
		default:
			proxy.ServeHTTP(out, r)
		}
	}))
	w.t.Cleanup(server.Close)
	w.env = append(w.env, "STAPLE_SERVER="+server.URL)
}

func TestAServiceWithNoAdditionsWillDo(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.withoutAdditions()
	w.output("run", "first", "-a", w.write("shot.png", sample.PNG(64, 48)), "--model", "anthropic/claude-sonnet-5-5")
	w.fails(1, "cannot take staged files", "run", "second", "-a", w.write("book.xlsx", sample.Workbook("Q1")))

	release := make(chan struct{})
	w.model.Reply(modeltest.Say("Half, "), modeltest.Wait(release), modeltest.Say("whole."))
	term := w.screen("-c")
	term.WaitFor("first", "shot.png", "▀")
	enter(term, "third")
	term.WaitFor("Half,")
	close(release)
	term.WaitFor("Half, whole.", idle)
	if shown := w.output("show"); strings.Count(shown, "third") != 1 || !strings.Contains(w.output("history", "fir"), "first") {
		t.Errorf("the conversation is:\n%s", shown)
	}
}
