package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/termtest"
)

// A relay stands before a real server, and passes on what its fault leaves alone.
type relay struct {
	url   string
	fault atomic.Pointer[fault]
}

// A fault answers a request in place of the server, which it can reach as next.
type fault func(w http.ResponseWriter, r *http.Request, next http.Handler)

func newRelay(t *testing.T, target string) *relay {
	to, err := url.Parse(target)
	if err != nil {
		t.Fatal(err)
	}
	r, next := &relay{}, httputil.NewSingleHostReverseProxy(to)
	next.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if f := r.fault.Load(); f != nil {
			(*f)(w, req, next)
		} else {
			next.ServeHTTP(w, req)
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *relay) set(f fault) { r.fault.Store(&f) }
func (r *relay) mend()       { r.fault.Store(nil) }

func answering(status int, contentType, body string) fault {
	return func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", contentType)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body) // the client may have seen enough
	}
}

func resetting(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_, _ = conn.(*net.TCPConn).SetLinger(0), conn.Close()
	}
}

func stalling(_ http.ResponseWriter, r *http.Request, _ http.Handler) {
	_, _ = io.Copy(io.Discard, r.Body) // only then is a hang-up noticed
	<-r.Context().Done()
}

func endless(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
	for block := []byte(strings.Repeat("a", 1<<16)); ; {
		if _, err := w.Write(block); err != nil {
			return
		}
	}
}

// on confines a fault to the requests whose method and path hold these words.
func on(method, path string, f fault) fault {
	return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == method && strings.Contains(r.URL.Path, path) {
			f(w, r, next)
		} else {
			next.ServeHTTP(w, r)
		}
	}
}

const portal = "<html><title>\x1b]0;Sign in\x07</title>"

func TestAProviderThatMisbehavesFailsOneTurnAndSaysHow(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault fault
		says  string
	}{
		"stalls":           {stalling, "silent"},
		"resets":           {resetting, "reset"},
		"a web page":       {answering(200, "text/html", portal), "check the provider's URL"},
		"an error page":    {answering(403, "text/html", portal), "403"},
		"broken events":    {answering(200, "text/event-stream", "data: {\"choices\x00\xff\n\n"), "makes no sense"},
		"events of nested": {answering(200, "text/event-stream", "data: "+strings.Repeat("[", 5e6)+"\n\n"), "makes no sense"},
	} {
		for _, api := range modeltest.APIs() {
			t.Run(name+" "+string(api), func(t *testing.T) {
				t.Parallel()
				w := newBareWorld(t)
				r := newRelay(t, w.model.URL)
				w.useProvider(api, r.url)
				r.set(on(http.MethodPost, "", c.fault))
				term := termtest.Start(t, w.command("run", "first"), termtest.Options{Width: 400, Height: 20})
				term.WaitFor("staple: mine", c.says)
				term.Type("\x03") // there may be a minute of attempts to come
				if term.Wait() == 0 || strings.Contains(term.Raw(), "\x1b]0;") {
					t.Errorf("wrote %q", term.Raw())
				}
				w.useProvider(api, w.model.URL)
				if w.output("run", "-c", "hello") != "OK.\n" || !strings.Contains(w.model.Last().Text(), "first") {
					t.Errorf("the model then read %q", w.model.Last().Text())
				}
			})
		}
	}
}

// useProvider sets up the provider "mine", which is given up on after a short silence.
func (w *world) useProvider(api model.API, url string) {
	silence := "1s"
	if url == w.model.URL {
		silence = "1m"
	}
	w.env = append(w.env, "MY_KEY="+modeltest.Key)
	w.write("../staple/config.toml", fmt.Appendf(nil, "model = 'mine/any'\n[providers.mine]\napi = %q\nurl = %q\nkey_env = 'MY_KEY'\nsilence = %q", api, url, silence))
}

func (w *world) serveThroughRelay() *relay {
	r := newRelay(w.t, w.serve().url())
	w.env = append(w.env, "STAPLE_SERVER="+r.url)
	return r
}

func TestAServerThatAnswersNonsenseIsNamed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	r := w.serveThroughRelay()
	w.output("run", "first")
	const nonsense = "not Staple's protocol"
	for name, c := range map[string]struct {
		fault fault
		says  string
	}{
		"resets":           {resetting, "cannot reach the server"},
		"a web page":       {answering(200, "text/html", portal), nonsense},
		"an error page":    {answering(500, "text/html", portal), "500"},
		"nested JSON":      {answering(200, "application/json", `{"a":`+strings.Repeat("[", 5e6)), nonsense},
		"an empty receipt": {on(http.MethodPost, "/messages", answering(200, "application/json", "{}")), nonsense},
		"an empty page":    {on(http.MethodGet, "/messages", answering(200, "application/json", "{}")), nonsense},
		"no end":           {endless, nonsense},
	} {
		r.set(c.fault)
		got := w.capped("run", "-c", "second")
		if got.status != 1 || !strings.Contains(got.stderr, c.says) || strings.Contains(got.stderr, "\x1b") {
			t.Errorf("%s: got %s", name, got)
		}
	}
	for name, f := range map[string]fault{"empty pages": answering(200, "application/x-ndjson", "{}\n"), "an endless line": endless} {
		r.set(on(http.MethodGet, "/stream", f))
		if got := w.capped("run", "new"); got.status != 1 || !strings.Contains(got.stderr, nonsense) {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestAMessageWhoseReceiptIsLostIsStoredOnce(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	r := w.serveThroughRelay()
	var posts atomic.Int32
	r.set(on(http.MethodPost, "/agents", func(w http.ResponseWriter, req *http.Request, next http.Handler) {
		if posts.Add(1)%2 == 0 {
			next.ServeHTTP(w, req)
			return
		}
		next.ServeHTTP(httptest.NewRecorder(), req)
		resetting(w, req, nil)
	}))
	w.output("run", "first")
	w.output("run", "-c", "second")
	if got := said(w.stored()); !slices.Equal(got, []string{"first", "second"}) || posts.Load() != 4 || len(w.model.Requests()) != 2 {
		t.Errorf("%d posts stored %q and called the model %d times", posts.Load(), got, len(w.model.Requests()))
	}
}

func TestAServerThatStallsIsGivenUpOn(t *testing.T) {
	t.Parallel()
	if os.Getenv("STAPLE_TEST_SLOW") == "" {
		t.Skip("it waits for three minutes; set STAPLE_TEST_SLOW=1")
	}
	w := newWorld(t)
	w.serveThroughRelay().set(stalling)
	w.fails(1, "stopped answering", "history")
}

func TestAMessageToAStalledServerOutlivesTheScreen(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	r := w.serveThroughRelay()
	w.output("run", "first")
	term := w.screen("-c")
	term.WaitFor("OK.")
	r.set(stalling)
	term.Type("second")
	term.WaitFor("│ second")
	term.Press("enter")
	term.Type("still typing")
	term.WaitFor("│ still typing")
	term.Signal(syscall.SIGHUP)
	term.Wait()
	r.mend()
	w.screen("-c").WaitFor("second", "still typing")
}
