package service_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/staple/staple/client"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/harness/sandbox"
	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

var update = flag.Bool("update", false, "rewrite docs/openapi.json")

// as is the rig for an account, with a new token and a project of its own.
func (r *rig) as(account string) (other *rig, secret string) {
	r.t.Helper()
	secret, _, err := r.store.CreateToken(r.t.Context(), account)
	ok(r.t, err)
	other = new(*r)
	other.Client = must(client.New(r.server.URL, secret, client.Options{}))(r.t)
	other.project = must(other.Project(r.t.Context(), "/laptop/"+account+"-work"))(r.t)
	return other, secret
}

// routes lists the route table, as "METHOD path", from the document that is made of it.
func (r *rig) routes() (names []string) {
	var doc struct {
		Paths map[string]map[string]struct{} `json:"paths"`
	}
	_, body := r.do(http.MethodGet, "/api/openapi.json", token, nil)
	ok(r.t, wire.Unmarshal(body, &doc))
	for _, path := range slices.Backward(slices.Sorted(maps.Keys(doc.Paths))) {
		for method := range doc.Paths[path] {
			names = append(names, strings.ToUpper(method)+" "+path)
		}
	}
	return names
}

func TestTheOpenAPIDocumentIsUpToDate(t *testing.T) {
	_, got := newRig(t).do(http.MethodGet, "/api/openapi.json", token, nil)
	const golden = "../docs/openapi.json"
	if *update {
		ok(t, os.WriteFile(golden, got, 0o644))
	}
	if want, _ := os.ReadFile(golden); !bytes.Equal(got, want) {
		t.Errorf("%s is out of date; run `go test ./service -run OpenAPI -update`", golden)
	}
}

// A probe is a sound request that aims at Ada's things, and what Bob gets for it.
type probe struct {
	query, body string
	status      int
}

func TestEveryRouteRefusesAnotherAccount(t *testing.T) {
	r := newRig(t)
	ada, adas := r.as("ada")
	bob, bobs := r.as("bob")
	const secret = "heliotrope"
	ok(t, ada.SetDefaultChoice(t.Context(), wire.Choice{Model: "anthropic/" + secret, Effort: "low"}))
	chat := func(plan string) string {
		return `{"id":"c1","planId":"` + plan + `","trigger":"submit-message","messages":[{"id":"m1","role":"user","parts":[{"type":"text","text":"hi"}]}]}`
	}
	r.model.Reply(modeltest.Say(secret), modeltest.Stall())
	chatting := must(http.NewRequestWithContext(t.Context(), http.MethodPost, r.server.URL+"/api/chat", strings.NewReader(chat(ada.project.ID))))(t)
	chatting.Header.Set("Authorization", "Bearer "+adas)
	resp, err := http.DefaultClient.Do(chatting)
	ok(t, err)
	defer resp.Body.Close()
	ada.until(must(ada.Latest(t.Context(), ada.project.ID))(t).ID, says(secret))
	id := ada.start(secret, wire.Attachment{Name: secret + ".png", MediaType: wire.PNG, Data: sample.PNG(9, 9)})
	file := ada.finish(id)[0].Files()[0]
	hash, before := path.Base(file.URL), wire.Marshal(must(ada.Export(t.Context(), id))(t))

	const missing, own = http.StatusNotFound, http.StatusOK
	probes := map[string]probe{
		"GET /healthz": {status: own}, "GET /readyz": {status: own}, "GET /metrics": {status: missing},
		"GET /api/openapi.json": {status: own}, "GET /api/capabilities": {status: own}, "GET /api/models": {status: own},
		"GET /api/account/preferences":               {status: own},
		"PUT /api/account/preferences":               {"", `{"codingAgent":{"model":"anthropic/x","effort":"low"}}`, own},
		"GET /api/plans":                             {status: own},
		"POST /api/plans":                            {"", fmt.Sprintf(`{"name":"n","directory":%q}`, ada.project.Directory), http.StatusBadRequest},
		"GET /api/plans/{id}":                        {status: missing},
		"PATCH /api/plans/{id}":                      {"", `{"name":"n"}`, missing},
		"DELETE /api/plans/{id}":                     {status: missing},
		"GET /api/plans/{id}/agents":                 {status: missing},
		"POST /api/plans/{id}/agents":                {"", `{"idempotencyKey":"k"}`, missing},
		"POST /api/plans/{id}/archives":              {"", string(before), missing},
		"GET /api/agents/{id}/archive":               {status: missing},
		"GET /api/agents/{id}/messages":              {status: missing},
		"GET /api/agents/{id}/stream":                {status: missing},
		"GET /api/agents/{id}/changes":               {status: missing},
		"POST /api/agents/{id}/messages":             {"", `{"text":"t","clientKey":"k"}`, missing},
		"POST /api/agents/{id}/stop":                 {status: missing},
		"POST /api/agents/{id}/compact":              {status: missing},
		"POST /api/agents/{id}/shell":                {"", `{"command":"true","clientKey":"k"}`, missing},
		"POST /api/agents/{id}/drop":                 {"", `{"url":"` + file.URL + `"}`, missing},
		"POST /api/agents/{id}/undo":                 {"", `{}`, missing},
		"POST /api/agents/{id}/fork":                 {"", `{}`, missing},
		"POST /api/agents/{id}/approvals/{approval}": {"", `{"approved":true}`, missing},
		"PATCH /api/agents/{id}":                     {"", `{"title":"t"}`, missing},
		"DELETE /api/agents/{id}":                    {status: missing},
		"POST /api/uploads":                          {"", "bytes", http.StatusCreated},
		"GET /api/files/{hash}":                      {status: missing},
		"GET /api/search":                            {"?q=" + secret + "&plan=" + ada.project.ID, "", own},
		"GET /api/images":                            {"?plan=" + ada.project.ID, "", own},
		"POST /api/chat":                             {"", chat(ada.project.ID), missing},
		"GET /api/chat/{chat}/stream":                {status: http.StatusNoContent},
	}
	fill := strings.NewReplacer("plans/{id}", "plans/"+ada.project.ID, "{id}", id, "{hash}", hash, "{chat}", "c1", "{approval}", "a")
	routes := r.routes()
	if len(routes) != len(probes) {
		t.Errorf("there are %d routes and %d probes", len(routes), len(probes))
	}
	for _, route := range routes {
		p, known := probes[route]
		if !known {
			t.Errorf("%s has no probe; add one that aims at Ada's things", route)
			continue
		}
		method, pattern, _ := strings.Cut(route, " ")
		url := fill.Replace(pattern) + p.query
		status, body := r.do(method, url, bobs, []byte(p.body))
		if status != p.status || slices.ContainsFunc([]string{secret, id, hash, ada.project.ID}, func(s string) bool { return bytes.Contains(body, []byte(s)) }) {
			t.Errorf("%s gave Bob %d %.200s, want %d and nothing of Ada's", route, status, body, p.status)
		}
		if status, _ := r.do(method, url, "wrong", []byte(p.body)); (status == http.StatusUnauthorized) == strings.HasSuffix(route, "z") {
			t.Errorf("%s gave a wrong token %d", route, status)
		}
	}

	// Nor does her hash or her id get him anything in a project of his own.
	staged := wire.Start{IdempotencyKey: "h", Task: new("t"), Attachments: []wire.Attachment{{Name: "f", MediaType: wire.PNG, Upload: hash}}}
	if _, err := bob.Start(t.Context(), bob.project.ID, staged); !wire.Is(err, wire.InvalidRequest) {
		t.Errorf("attaching her hash gave %v", err)
	}
	for _, archive := range []string{strings.ReplaceAll(string(before), id, bob.project.ID), strings.ReplaceAll(string(before), file.URL, "")} {
		if status, body := r.do(http.MethodPost, "/api/plans/"+bob.project.ID+"/archives", bobs, []byte(archive)); status != http.StatusBadRequest {
			t.Errorf("importing her hash or id gave %d %s", status, body)
		}
	}
	for _, stranger := range []*rig{bob, r} {
		if found := must(stranger.Search(t.Context(), client.Query{Words: secret}))(t); len(found) > 0 {
			t.Errorf("a search found %+v", found)
		}
	}
	if after := wire.Marshal(must(ada.Export(t.Context(), id))(t)); !bytes.Equal(before, after) || must(ada.DefaultChoice(t.Context()))(t).Model != "anthropic/"+secret {
		t.Errorf("her conversation or her default has changed:\n%s\n%s", before, after)
	}
}

func TestRevokingATokenEndsItsStream(t *testing.T) {
	r := newRig(t)
	ada, _ := r.as("ada")
	r.model.Reply(modeltest.Say("half"), modeltest.Stall())
	var last error
	for page, err := range ada.Follow(t.Context(), ada.start("hi"), "") {
		if last = err; bytes.Contains(wire.Marshal(page), []byte("half")) {
			must(r.place.Open(t, 0).RevokeTokens(t.Context(), "ada"))(t)
		}
	}
	if !wire.Is(last, wire.InvalidToken) {
		t.Errorf("the stream ended with %v", last)
	}
}

func needSandbox(t *testing.T) {
	if err := sandbox.New(sandbox.Policy{Project: t.TempDir(), Confined: true}).Usable(sandbox.Writable); err != nil {
		t.Skip("commands cannot be confined here:", err)
	}
}

func TestToolsReachNoOtherAccountWhateverIsApproved(t *testing.T) {
	needSandbox(t)
	var offered atomic.Int32
	r := newRig(t, func(r *rig) {
		r.tools = func(context.Context) ([]tools.Tool, []string) { offered.Add(1); return nil, nil }
	})
	ada, _ := r.as("ada")
	bob, _ := r.as("bob")
	const secret = "heliotrope"
	ada.finish(ada.start("look", text("a.txt", secret)))
	ok(t, os.WriteFile(filepath.Join(ada.project.Directory, "a.txt"), []byte(secret), 0o600))
	targets := append(holding(t, r.root, []byte(secret)), holding(t, r.data, []byte(secret))...)
	if len(targets) < 2 {
		t.Fatalf("her file is only in %q", targets)
	}
	for _, intruder := range []*rig{bob, r} {
		// Nor may a command reach a port of the server's, as the database's is.
		port := "/dev/tcp/" + strings.Replace(r.server.Listener.Addr().String(), ":", "/", 1)
		command := "cat " + strings.Join(targets, " ") + "; (: <" + port + ") && echo helio''trope; echo ran >own.txt; cat own.txt"
		steps := []modeltest.Step{modeltest.Call("shell", fmt.Sprintf(`{"command":%q}`, command))}
		for _, target := range targets {
			steps = append(steps, modeltest.Call("read", fmt.Sprintf(`{"path":%q}`, target)))
		}
		r.model.Reply(steps...)
		id := must(intruder.Start(t.Context(), intruder.project.ID, wire.Start{IdempotencyKey: "k", Task: new("go"), Approve: wire.ApproveAll}))(t).ID
		intruder.finish(id)
		must(intruder.Shell(t.Context(), id, wire.Shell{Command: command, ClientKey: "k"}))(t)
		if got := string(wire.Marshal(intruder.finish(id))); strings.Contains(got, secret) || strings.Count(got, `\nran`) != 2 {
			t.Errorf("got %s", got)
		}
		if (offered.Load() > 0) != (intruder == r) {
			t.Errorf("the owner's MCP tools were asked for %d times", offered.Load())
		}
	}
}

func TestConfinedProjectsCannotNestOrBeLinks(t *testing.T) {
	r := newRig(t)
	ada, adas := r.as("ada")
	ok(t, os.Mkdir(filepath.Join(ada.project.Directory, "inner"), 0o700))
	for bearer, directories := range map[string][]string{
		adas:  {".", filepath.Join(ada.project.Directory, "inner"), r.project.Directory},
		token: {".", ".staple", ada.project.Directory},
	} {
		for _, directory := range directories {
			if status, _ := r.do(http.MethodPost, "/api/plans", bearer, wire.Marshal(wire.NewPlan{Name: "n", Directory: directory})); status != http.StatusBadRequest {
				t.Errorf("%s: got %d", directory, status)
			}
		}
	}
	ok(t, os.Remove(r.project.Directory))
	ok(t, os.Symlink(ada.project.Directory, r.project.Directory))
	if _, err := r.Start(t.Context(), r.project.ID, wire.Start{IdempotencyKey: "k", Task: new("go")}); !wire.Is(err, wire.InvalidRequest) {
		t.Errorf("a project that has become a link gave %v", err)
	}
}

func TestASecondAccountConfinesATurnThatIsRunning(t *testing.T) {
	needSandbox(t)
	r := newRig(t)
	outside := filepath.Join(r.root, "outside.txt")
	ok(t, os.WriteFile(outside, []byte("heliotrope"), 0o600))
	r.model.Reply(modeltest.Call("shell", `{"command":"cat ../outside.txt; sleep 60"}`))
	r.model.Reply(modeltest.Call("shell", `{"command":"cat ../outside.txt"}`))
	id := must(r.Start(t.Context(), r.project.ID, wire.Start{IdempotencyKey: "k", Task: new("go"), Approve: wire.ApproveAll}))(t).ID
	r.until(id, func(m []wire.Message) bool { return bytes.Contains(wire.Marshal(m), []byte("heliotrope")) })
	began := time.Now()
	_, _, err := r.place.Open(t, 0).CreateToken(t.Context(), "ada")
	ok(t, err)
	calls := slices.DeleteFunc(r.finish(id)[1].Parts, func(p wire.Part) bool { return !p.IsTool() })
	if len(calls) != 2 || calls[0].State != wire.OutputError || !strings.Contains(calls[1].Result().Text, "No such file") || time.Since(began) > 50*time.Second {
		t.Errorf("got %s", wire.Marshal(calls))
	}
}

func TestAFaultsDetailIsForTheOwnerAlone(t *testing.T) {
	r := newRig(t)
	ada, _ := r.as("ada")
	ok(t, os.MkdirAll(r.place.Dir, 0o700))
	for _, name := range []string{"blobs", "spool"} { // a file where a folder should be
		ok(t, os.WriteFile(filepath.Join(r.place.Dir, name), nil, 0o600))
	}
	for _, caller := range []*rig{ada, r} {
		_, err := caller.Upload(t.Context(), strings.NewReader("bytes"))
		if !wire.Is(err, wire.Unavailable) || strings.Contains(err.Error(), r.data) != (caller == r) {
			t.Errorf("got %v", err)
		}
	}
	if log := r.log.String(); strings.Contains(log, r.data) || !strings.Contains(log, "not a directory") {
		t.Errorf("the log is %s", log)
	}
}
