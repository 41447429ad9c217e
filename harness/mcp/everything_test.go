//go:build unix

package mcp_test

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/harness/mcp"
	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/harness/sandbox"
	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/wire"
)

// everything finds the protocol's reference server, which is written on its
// TypeScript SDK.
func everything(t *testing.T) string {
	path, err := exec.LookPath("mcp-server-everything")
	if err != nil {
		t.Skip("needs: npm install -g @modelcontextprotocol/server-everything@2026.8.31")
	}
	return path
}

func onlyPath() []string { return []string{"PATH=" + os.Getenv("PATH")} }

// overHTTP starts the server on a Unix socket, since a port of its own would be
// open to the network, behind a proxy that asks for a token.
func overHTTP(t *testing.T) mcp.Server {
	dir, err := os.MkdirTemp("", "mcp") // a socket's path must be short
	if err != nil {
		t.Fatal(err)
	}
	socket := filepath.Join(dir, "s")
	t.Cleanup(func() { os.RemoveAll(dir) })
	cmd := exec.CommandContext(t.Context(), everything(t), "streamableHttp")
	cmd.Env = append(onlyPath(), "PORT="+socket)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	eventually(t, "the server listens", func() bool { _, err := os.Stat(socket); return err == nil })
	proxy := &httputil.ReverseProxy{
		Rewrite:      func(r *httputil.ProxyRequest) { r.Out.URL.Scheme, r.Out.URL.Host = "http", "localhost" },
		Transport:    &http.Transport{DialContext: func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", socket) }},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) },
	}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer open-sesame" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	return mcp.Server{Name: "all", URL: web.URL + "/mcp", Headers: map[string]string{"Authorization": "Bearer open-sesame"}}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// start returns once no server is still starting.
func start(t *testing.T, servers ...mcp.Server) (set *mcp.Set, found []tools.Tool, problems string) {
	set = mcp.Start(servers, onlyPath())
	t.Cleanup(set.Close)
	eventually(t, "the servers have started", func() bool {
		var list []string
		found, list = set.Tools(t.Context())
		problems = strings.Join(list, "\n")
		return !strings.Contains(problems, "still starting")
	})
	return set, found, problems
}

func named(t *testing.T, found []tools.Tool, suffix string) tools.Tool {
	t.Helper()
	i := slices.IndexFunc(found, func(tool tools.Tool) bool { return strings.HasSuffix(tool.Spec().Name, "__"+suffix) })
	if i < 0 {
		t.Fatalf("none of %d tools is %s", len(found), suffix)
	}
	return found[i]
}

func allowed(input string) tools.Call { return tools.Call{Input: []byte(input), Mode: wire.ApproveAll} }

func run(t *testing.T, found []tools.Tool, name, input string) tools.Result {
	t.Helper()
	result, err := named(t, found, name).Run(t.Context(), allowed(input))
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func contains(t *testing.T, text string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in %.1000q", want, text)
		}
	}
}

// sendable proves that every API takes these tools.
func sendable(t *testing.T, found []tools.Tool) {
	t.Helper()
	req := model.Request{Messages: []model.Message{{Role: wire.User, Blocks: []model.Block{{Text: "hello"}}}}}
	for _, tool := range found {
		req.Tools = append(req.Tools, model.Tool(tool.Spec()))
	}
	if !slices.IsSortedFunc(req.Tools, func(a, b model.Tool) int { return strings.Compare(a.Name, b.Name) }) {
		t.Error("the tools are not sorted")
	}
	srv := modeltest.New(t)
	for _, api := range modeltest.APIs() {
		if _, err := srv.Model(api).Stream(t.Context(), req, func(model.Event) {}); err != nil {
			t.Error(err)
		}
	}
}

func TestTheReferenceServer(t *testing.T) {
	transports := map[string]func(*testing.T) mcp.Server{
		"stdio": func(t *testing.T) mcp.Server { return mcp.Server{Name: "all", Command: everything(t)} },
		"http":  overHTTP,
	}
	for name, server := range transports {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, found, problems := start(t, server(t))
			if problems != "" {
				t.Fatal(problems)
			}
			sendable(t, found)
			contains(t, run(t, found, "get-sum", `{"a":19,"b":23}`).Text, "42")
			contains(t, run(t, found, "get-resource-links", `{"count":1}`).Text, "Resource demo://")
			contains(t, run(t, found, "get-resource-reference", `{"resourceType":"Blob","resourceId":2}`).Text, "Resource 2: This is a base64 blob")
			// This PNG has a wrong checksum, so its bytes must never go on as they are.
			logo := run(t, found, "get-tiny-image", `{}`)
			if len(logo.Files) == 0 {
				contains(t, logo.Text, "left out: get-tiny-image-2.png")
			} else if _, err := encode.Check(t.Context(), logo.Files[0].MediaType, logo.Files[0].Data); err != nil {
				t.Error(err)
			}
			long := run(t, found, "echo", `{"message":"first `+strings.Repeat("é", 200_000)+` last"}`).Text
			if contains(t, long, "first", "left out", "last"); len(long) > 51_000 {
				t.Errorf("%d bytes were kept", len(long))
			}
			if _, err := named(t, found, "get-sum").Run(t.Context(), allowed(`{"a":"x"}`)); err == nil {
				t.Error("bad arguments gave no error")
			}

			ctx, stop := context.WithCancel(t.Context())
			var progress atomic.Value
			call := allowed(`{"duration":600,"steps":6000}`)
			call.Progress = func(tail string) { progress.Store(tail); stop() }
			if _, err := named(t, found, "trigger-long-running-operation").Run(ctx, call); !errors.Is(err, context.Canceled) {
				t.Fatalf("a stopped call gave %v", err)
			}
			contains(t, progress.Load().(string), " of 6000")
			contains(t, run(t, found, "echo", `{"message":"still here"}`).Text, "still here")
		})
	}
}

func TestAProgramGetsOnlyTheVariablesItIsGiven(t *testing.T) {
	t.Setenv("ANTHROPIC_API_KEY", "sk-not-for-servers")
	t.Setenv("HOME", t.TempDir())
	_, found, _ := start(t, mcp.Server{Name: "all", Command: everything(t), Env: map[string]string{"OWN": "yes"}})
	var env map[string]string
	if err := json.Unmarshal([]byte(run(t, found, "get-env", `{}`).Text), &env); err != nil {
		t.Fatal(err)
	}
	if env["OWN"] != "yes" || env["ANTHROPIC_API_KEY"] != "" || env["HOME"] != "" || env["PWD"] != sandbox.Home() {
		t.Errorf("got %v", env)
	}
}
