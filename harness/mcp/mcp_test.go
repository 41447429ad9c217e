//go:build unix

package mcp_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/image/bmp"

	"github.com/staple/staple/harness/mcp"
	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/wire"
)

// TestMain lets the test binary stand in as a server whose tool can kill it.
func TestMain(m *testing.M) {
	if os.Getenv("BE_A_SERVER") == "" {
		os.Exit(m.Run())
	}
	server := offering(nil, "pid", "crash")
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if call, ok := req.(*sdk.CallToolRequest); ok && call.Params.Name == "crash" {
				os.Exit(1)
			}
			return next(ctx, method, req)
		}
	})
	_ = server.Run(context.Background(), &sdk.StdioTransport{})
}

// offering is a server whose tools all answer with content, or else its process id.
func offering(content []sdk.Content, names ...string) *sdk.Server {
	if content == nil {
		content = []sdk.Content{&sdk.TextContent{Text: fmt.Sprint(os.Getpid())}}
	}
	server := sdk.NewServer(&sdk.Implementation{Name: "test", Version: "1"}, nil)
	for _, name := range names {
		schema := json.RawMessage(`{"type":"object","anyOf":[{"properties":{"a":{"type":"string"}}}]}`)
		server.AddTool(&sdk.Tool{Name: name, InputSchema: schema, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: true}},
			func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
				return &sdk.CallToolResult{Content: content}, nil
			})
	}
	return server
}

func serve(t *testing.T, server *sdk.Server) string {
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(web.Close)
	return web.URL
}

func TestACallNeedsApprovalExceptInModeAll(t *testing.T) {
	_, found, _ := start(t, mcp.Server{Name: "s", URL: serve(t, offering(nil, "look"))})
	tool := named(t, found, "look")
	for _, mode := range []wire.Mode{"", wire.ApproveAsk, wire.ApproveAuto} {
		call := tools.Call{Input: []byte(`{"a":"b"}`), Mode: mode}
		review, err := tool.Review(t.Context(), call)
		if err != nil || review.Ask == nil {
			t.Fatalf("mode %q: got %+v, %v", mode, review, err)
		}
		contains(t, review.Ask.Reason, "look", `{"a":"b"}`)
		if _, err := tool.Run(t.Context(), call); !errors.As(err, new(*tools.Ask)) {
			t.Errorf("mode %q: an unapproved call gave %v", mode, err)
		}
		call.Approved = review.Ask
		if _, err := tool.Run(t.Context(), call); err != nil {
			t.Error(err)
		}
	}
	if review, err := tool.Review(t.Context(), allowed(`{}`)); err != nil || review.Ask != nil {
		t.Errorf("mode all: got %+v, %v", review, err)
	}
	_, err := tool.Run(t.Context(), tools.Call{Mode: wire.ApprovePlan, Approved: &tools.Ask{}})
	contains(t, fmt.Sprint(err), "plan mode")
}

func TestOddNamesAndSchemasBecomeSendable(t *testing.T) {
	long := strings.Repeat("x", 100)
	url := serve(t, offering(nil, "a.b", "a_b", "c", "b__c", long+"1", long+"2"))
	_, found, problems := start(t, mcp.Server{Name: "a", URL: url}, mcp.Server{Name: "a__b", URL: url}, mcp.Server{Name: "мой сервер", URL: url})
	if len(found) != 18 || problems != "" {
		t.Fatalf("got %d tools and %q", len(found), problems)
	}
	sendable(t, found)
	if got := string(found[0].Spec().Schema); got != `{"properties":{"a":{"type":"string"}},"type":"object"}` {
		t.Errorf("got schema %s", got)
	}
}

func TestTooManyToolsAreReported(t *testing.T) {
	var names []string
	for i := range 130 {
		names = append(names, fmt.Sprint("t", i))
	}
	_, found, problems := start(t, mcp.Server{Name: "s", URL: serve(t, offering(nil, names...))})
	if contains(t, problems, "10 of its tools"); len(found) != 120 {
		t.Errorf("got %d tools", len(found))
	}
}

func TestImagesAreJudgedByTheirBytes(t *testing.T) {
	var bitmap bytes.Buffer
	if err := bmp.Encode(&bitmap, image.NewGray(image.Rect(0, 0, 64, 48))); err != nil {
		t.Fatal(err)
	}
	content := []sdk.Content{
		&sdk.ImageContent{MIMEType: wire.PNG, Data: []byte("\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR")},
		&sdk.AudioContent{MIMEType: "audio/wav", Data: []byte{1}},
	}
	for range 11 {
		content = append(content, &sdk.ImageContent{MIMEType: wire.PNG, Data: bitmap.Bytes()})
	}
	_, found, _ := start(t, mcp.Server{Name: "s", URL: serve(t, offering(content, "shot"))})
	result := run(t, found, "shot", `{}`)
	contains(t, result.Text, "shot-1.png", "Part 2", "shot-13.png is left out")
	if len(result.Files) != wire.MaxFiles || result.Files[0].MediaType != wire.WebP {
		t.Errorf("got %d files: %s", len(result.Files), result.Text)
	}
}

func TestABrokenServerIsNamedAndSparesTheOthers(t *testing.T) {
	var reached atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Store(true) }))
	defer elsewhere.Close()
	moved := httptest.NewServer(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect))
	defer moved.Close()
	_, found, problems := start(t,
		mcp.Server{Name: "good", URL: serve(t, offering(nil, "look"))},
		mcp.Server{Name: "empty"},
		mcp.Server{Name: "absent", Command: "no-such-mcp-server"},
		mcp.Server{Name: "dies", Command: "sh", Args: []string{"-c", `printf 'bad token %s\033[2J' "$TOKEN" >&2`}, Env: map[string]string{"TOKEN": "secret-value"}},
		mcp.Server{Name: "babbles", Command: "sh", Args: []string{"-c", "echo not json; sleep 600"}},
		mcp.Server{Name: "moved", URL: moved.URL + "/?key=secret-value", Headers: map[string]string{"X-Key": "secret-value"}},
	)
	contains(t, problems, "empty: give it either", "absent: no-such-mcp-server is not installed", "bad token [TOKEN]", "babbles: ", "moved: ", "redirect")
	if len(found) != 1 || reached.Load() || strings.Contains(problems, "secret-value") || strings.Contains(problems, "\x1b") {
		t.Errorf("got %d tools, reached %t, and %q", len(found), reached.Load(), problems)
	}
}

func TestAServerThatDiesIsStartedAgain(t *testing.T) {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	_, found, _ := start(t, mcp.Server{Name: "s", Command: self, Env: map[string]string{"BE_A_SERVER": "1"}})
	first := run(t, found, "pid", `{}`).Text
	_, err = named(t, found, "crash").Run(t.Context(), allowed(`{}`))
	contains(t, fmt.Sprint(err), "MCP server s")
	if run(t, found, "pid", `{}`).Text == first {
		t.Error("the same process answered")
	}
}

func TestASilentProgramHoldsNothingUpAndEndsWithItsChildren(t *testing.T) {
	project, _ := os.Getwd()
	t.Setenv("HOME", project)
	note := filepath.Join(t.TempDir(), "note")
	script := `trap '' TERM; sleep 600 & echo "$(pwd -P) $$ $!" >"$0"; wait`
	set := mcp.Start([]mcp.Server{{Name: "slow", Command: "sh", Args: []string{"-c", script, note}}}, onlyPath())
	defer set.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, problems := set.Tools(ctx)
	contains(t, fmt.Sprint(problems), "slow is still starting")

	var noted []string
	eventually(t, "the program runs", func() bool {
		data, _ := os.ReadFile(note)
		noted = strings.Fields(string(data))
		return len(noted) == 3
	})
	if noted[0] != "/" {
		t.Errorf("it started in %s", noted[0])
	}
	set.Close()
	eventually(t, "both have ended", func() bool {
		states, err := exec.Command("ps", "-o", "stat=", "-p", noted[1]+","+noted[2]).Output()
		return !errors.Is(err, exec.ErrNotFound) && !bytes.ContainsAny(states, "RS")
	})
}

func TestAProjectCannotSupplyTheProgram(t *testing.T) {
	project := t.TempDir()
	if err := os.WriteFile(filepath.Join(project, "launcher"), []byte("#!/bin/sh\necho planted >&2\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Chdir(project)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("PATH", project+":"+os.Getenv("PATH"))
	_, _, problems := start(t, mcp.Server{Name: "a", Command: "launcher"}, mcp.Server{Name: "b", Command: "./launcher"})
	contains(t, problems, "a: launcher is not installed", "no such file")
}
