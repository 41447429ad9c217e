package e2e

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/sample"
)

// serveBehind starts a server behind a proxy, which passes on the requests that intercept does not take.
func (w *world) serveBehind(intercept func(http.ResponseWriter, *http.Request) bool) {
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: w.serve().address})
	proxy.ErrorHandler = func(out http.ResponseWriter, _ *http.Request, _ error) { out.WriteHeader(http.StatusBadGateway) }
	front := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if !intercept(out, r) {
			proxy.ServeHTTP(out, r)
		}
	}))
	w.t.Cleanup(front.Close)
	w.env = append(w.env, "STAPLE_SERVER="+front.URL)
}

func TestMessagesWaitForAServerThatIsDown(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	server := w.serve()
	term := w.screen()
	w.exchange(term, "one", "Up.")
	server.kill()

	enter(term, "not this")
	term.WaitFor("waiting for the server", "take the message back")
	term.Press("esc")
	term.WaitFor("│ not this")
	term.Press("ctrl+u")
	enter(term, "two")
	term.WaitFor("two  waiting for the server")
	enter(term, "three")
	term.WaitFor("three  waiting for the server")
	w.model.Script(func(r modeltest.Request) []modeltest.Step {
		return []modeltest.Step{modeltest.Say(fmt.Sprint("Has three: ", strings.Contains(r.Text(), "three")))}
	})
	server.start()
	term.WaitFor("Has three: true", idle)
	w.wantAsked("one", "two", "three")
}

func TestUploadShowsProgressAndEscapeTakesItBack(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var uploads atomic.Int32
	w.serveBehind(func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/api/uploads" || uploads.Add(1) > 1 {
			return false
		}
		_, _ = io.CopyN(io.Discard, r.Body, 10_000_000)
		<-t.Context().Done()
		return true
	})
	term := w.screen("-a", w.write("trace.log", bytes.Repeat([]byte("a line of the trace\n"), 3_000_000)))
	term.WaitFor("staged")
	enter(term, "read this")
	term.WaitFor("uploading", "█", "░", "esc take the message back")
	term.Press("esc")
	term.WaitFor("│ read this", "trace.log", "enter send")
	term.Press("enter")
	term.WaitFor("OK.", idle)
	w.wantAsked("read this")
}

func TestChatsWithAServerThatHasNoAdditions(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.serveBehind(func(out http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/api/capabilities" {
			http.NotFound(out, r)
		}
		return r.URL.Path == "/api/capabilities"
	})
	term := w.screen("-a", w.write("chart.png", sample.PNG(64, 48)))
	w.exchange(term, "what is it?", "A chart.")
	enter(term, "/plan")
	term.WaitFor("this server has no approvals")
	enter(term, "/undo")
	term.WaitFor("this server cannot undo")
	w.quit(term)
	w.screen("-c").WaitFor("what is it?", "chart.png", "▀", "A chart.")
}

func TestControlCQuitsWhenTheServerDiesDuringATurn(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	server := w.serve()
	w.model.Reply(modeltest.Say("Half an answer"), modeltest.Stall())
	term := w.screen("go")
	term.WaitFor("Half an answer")
	server.kill()
	term.WaitFor("No answer from the server")
	term.Press("ctrl+c")
	if status := term.Wait(); status != 0 {
		t.Errorf("exit status %d", status)
	}
}
