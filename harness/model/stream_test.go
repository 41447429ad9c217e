package model_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/wire"
)

// serving is a provider whose every route is handler.
func serving(t testing.TB, api model.API, handler http.HandlerFunc) model.Provider {
	web := httptest.NewServer(handler)
	t.Cleanup(web.Close)
	return model.Provider{Name: "test", API: api, BaseURL: web.URL, Key: modeltest.Key}
}

// reciting is a model that answers with exactly these events.
func reciting(t testing.TB, api model.API, events ...string) model.Model {
	stream := "data: " + strings.Join(events, "\n\ndata: ") + "\n\n"
	return serving(t, api, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, stream)
	}).Model("claude-sonnet-5-5")
}

func TestOnlyAFinishEventMeansSuccess(t *testing.T) {
	endings := map[string]modeltest.Step{
		"an error event": modeltest.Fail(529, "Overloaded"),
		"a clean close":  modeltest.Cut(),
		"a reset":        modeltest.Reset(),
		"nonsense":       modeltest.Raw("data: {\"type\":\n\n"),
		"deep nesting":   modeltest.Raw("data: " + strings.Repeat("[", 1<<20) + "\n\n"),
	}
	eachAPI(t, func(t *testing.T, srv *modeltest.Server, api model.API) {
		for name, ending := range endings {
			t.Run(name, func(t *testing.T) {
				srv.Reply(modeltest.Say("So far"), modeltest.Call("read", `{"path":"a"}`), ending)
				h := call(t, srv.Model(api), hello())
				wantFault(t, h.err, model.Passing, "")
				equal(t, h.deltas, "So far")
				for _, b := range h.blocks {
					equal(t, b.Kind, model.Text)
				}
			})
		}
		equal(t, len(srv.Requests()), len(endings)) // none was retried
	})
}

func TestAnEndlessLineIsGivenUp(t *testing.T) {
	m := serving(t, model.Chat, func(w http.ResponseWriter, _ *http.Request) {
		for chunk, err := "data: "+strings.Repeat("x", 1<<20), error(nil); err == nil; {
			_, err = io.WriteString(w, chunk)
		}
	}).Model("gpt-4o")
	wantFault(t, call(t, m, hello()).err, model.Passing, "too long")
}

func TestSilenceEndsACall(t *testing.T) {
	eachAPI(t, func(t *testing.T, srv *modeltest.Server, api model.API) {
		p := srv.Provider(api)
		p.Silence = 200 * time.Millisecond
		srv.Script(func(modeltest.Request) []modeltest.Step { return []modeltest.Step{modeltest.Stall()} })
		wantFault(t, call(t, p.Model("any"), hello()).err, model.Passing, "silent")
		srv.Reply(modeltest.Say("Hm"), modeltest.Stall())
		wantFault(t, call(t, p.Model("any"), hello()).err, model.Passing, "silent")
	})
}

func TestAStreamLeftOpenAfterItsFinishSucceeds(t *testing.T) {
	eachAPI(t, func(t *testing.T, srv *modeltest.Server, api model.API) {
		srv.Reply(modeltest.Say("Done"), modeltest.End(model.Finished), modeltest.Stall())
		equal(t, mustCall(t, srv.Model(api), hello()).deltas, "Done")
	})
	srv := modeltest.New(t)
	srv.Reply(modeltest.Raw(`data: {"choices":[{"delta":{"content":"No DONE"},"finish_reason":"stop"}]}`+"\n\n"), modeltest.Stall())
	equal(t, mustCall(t, srv.Model(model.Chat), hello()).deltas, "No DONE")
}

func TestStoppingGivesTheContextsError(t *testing.T) {
	eachAPI(t, func(t *testing.T, srv *modeltest.Server, api model.API) {
		srv.Reply(modeltest.Say("Hm"), modeltest.Stall())
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		if _, err := srv.Model(api).Stream(ctx, hello(), func(model.Event) { stop() }); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestStopsAndBadArguments(t *testing.T) {
	eachAPI(t, func(t *testing.T, srv *modeltest.Server, api model.API) {
		srv.Reply(modeltest.Say("No."), modeltest.End(model.Refused))
		equal(t, mustCall(t, srv.Model(api), hello()).Stop, model.Refused)
		for arguments, bad := range map[string]string{`{"path":"a`: `{"path":"a`, `[1]`: `[1]`, ``: ``} {
			srv.Reply(modeltest.Call("no such tool", arguments), modeltest.End(model.TooLong))
			m := srv.Model(api)
			h := mustCall(t, m, hello())
			last := h.events[len(h.events)-1]
			equal(t, h.Stop, model.TooLong)
			equal(t, []string{last.BadInput, string(last.Block.Input)}, []string{bad, "{}"})
			mustCall(t, m, request(user(text("hello")), assistant(h.blocks...), user(result(last.Block, "Try again."))))
		}
	})
}

func TestRefusalsAreClassified(t *testing.T) {
	for _, c := range []struct {
		status int
		body   string
		fault  model.Fault
		shown  string
	}{
		{400, `{"error":{"message":"prompt is too long: 9 tokens > 8 maximum"}}`, model.Overflow, "9 tokens"},
		{400, `{"error":{"message":"Your input exceeds the context window of this model."}}`, model.Overflow, ""},
		{400, `{"error":{"code":400,"message":"This endpoint's maximum context length is 8 tokens"}}`, model.Overflow, ""},
		{400, `[{"error":{"message":"The input token count (9) exceeds the maximum number of tokens allowed"}}]`, model.Overflow, "input token"},
		{400, `{"error":"The number of tokens to keep is greater than the context length"}`, model.Overflow, "tokens to keep"},
		{500, `{"error":{"message":"no user query found in messages"}}`, model.Overflow, ""},
		{400, `{"error":{"message":"Provider returned error","metadata":{"raw":"{\"error\":{\"message\":\"Prompt is too long\"}}"}}}`, model.Overflow, "too long"},
		{400, ``, model.Rejected, "Bad Request"},
		{400, `{"error":{"message":"Could not process image"}}`, model.Rejected, "test: Could not process image (HTTP 400)"},
		{413, `<html>nginx</html>`, model.TooLarge, "Too Large"},
		{500, `{"error":{"message":"image input is not supported - hint: mmproj"}}`, model.Blind, ""},
		{404, `{"error":{"message":"No endpoints found that support image input"}}`, model.Blind, ""},
		{400, `{"error":{"message":"Invalid signature in thinking block"}}`, model.Signature, ""},
		{400, `{"error":{"message":"Function call is missing a thought_signature"}}`, model.Signature, ""},
		{400, `{"error":{"code":"invalid_encrypted_content","message":"It could not be verified."}}`, model.Signature, ""},
		{401, `{"error":{"message":"Incorrect API key: ` + modeltest.Key + `\u001b[2J"}}`, model.BadKey, "key: [key] (HTTP"},
		{429, `{"error":{"type":"rate_limit_error","message":"Slow down"}}`, model.Passing, ""},
		{429, `{"error":{"code":"insufficient_quota","message":"Check your plan"}}`, model.Fatal, "Check your plan"},
		{429, `{"error":{"message":"Stop","details":{"error_code":"enforced_spend_limit_reached"}}}`, model.Fatal, ""},
		{400, `{"error":{"message":"Your credit balance is too low"}}`, model.Fatal, ""},
		{402, `{}`, model.Fatal, ""},
		{403, `no`, model.Fatal, ""},
		{404, `{"error":{"message":"model not found"}}`, model.Fatal, ""},
		{408, ``, model.Passing, ""},
		{502, strings.Repeat("x", 1<<20), model.Passing, "xxx"},
		{529, `{"error":{"type":"overloaded_error"}}`, model.Passing, ""},
		{200, `<!doctype html>`, model.Fatal, "check the provider's URL"},
		{200, `{"error":{"code":402,"message":"Pay"}}`, model.Fatal, "Pay"},
	} {
		for _, api := range modeltest.APIs() {
			m := serving(t, api, func(w http.ResponseWriter, _ *http.Request) {
				w.WriteHeader(c.status)
				_, _ = io.WriteString(w, c.body)
			}).Model("gpt-4o")
			if failure := wantFault(t, call(t, m, hello()).err, c.fault, c.shown); len(failure.Message) > 700 {
				t.Errorf("a message of %d bytes", len(failure.Message))
			}
		}
	}
}

func TestTheWaitThatAServerAsksForIsPassedOn(t *testing.T) {
	srv := modeltest.New(t)
	wait := func(header, value string) time.Duration {
		srv.Reply(modeltest.Fail(429, "Slow down", header, value))
		return wantFault(t, call(t, srv.Model(model.Responses), hello()).err, model.Passing, "Slow down").RetryAfter
	}
	equal(t, wait("Retry-After", "30"), 30*time.Second)
	equal(t, wait("Retry-After-Ms", "1500"), 1500*time.Millisecond)
	equal(t, wait("Retry-After", time.Now().Add(time.Hour).UTC().Format(http.TimeFormat)).Round(10*time.Minute), time.Hour)
	equal(t, wait("Retry-After", "NaN"), 0)
	equal(t, wait("Retry-After", "1e300"), 24*time.Hour)
}

func TestAKeyDoesNotFollowARedirectElsewhere(t *testing.T) {
	eachAPI(t, func(t *testing.T, _ *modeltest.Server, api model.API) {
		var reached atomic.Bool
		elsewhere := serving(t, api, func(http.ResponseWriter, *http.Request) { reached.Store(true) })
		p := serving(t, api, http.RedirectHandler(elsewhere.BaseURL, http.StatusTemporaryRedirect).ServeHTTP)
		wantFault(t, call(t, p.Model("any"), hello()).err, model.Fatal, "redirects to "+elsewhere.BaseURL)
		equal(t, reached.Load(), false)
	})
}

func TestAKeptConnectionThatTheServerDropsCostsNoFailure(t *testing.T) {
	for _, api := range modeltest.APIs() {
		var calls atomic.Int32
		m := serving(t, api, func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			if r.Method == http.MethodPost && calls.Add(1) == 2 {
				panic(http.ErrAbortHandler)
			}
			http.Error(w, `{"error":{"message":"who are you?"}}`, http.StatusUnauthorized)
		}).Model("any")
		for range 2 {
			wantFault(t, call(t, m, hello()).err, model.BadKey, "")
		}
	}
}

func TestNothingListeningIsNotRetried(t *testing.T) {
	web := httptest.NewServer(nil)
	web.Close()
	for _, api := range modeltest.APIs() {
		m := model.Provider{Name: "local", API: api, BaseURL: web.URL}.Model("any")
		wantFault(t, call(t, m, hello()).err, model.Fatal, "that the server is running")
	}
}

func TestLooseStreamsAreUnderstood(t *testing.T) {
	calls := func(piece string) string { return `{"choices":[{"delta":{"tool_calls":[` + piece + `]}}]}` }
	const stop = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`
	for name, c := range map[string]struct {
		api    model.API
		events []string
		want   string
	}{
		"every call at index 0": {model.Chat, []string{
			calls(`{"index":0,"id":"a","function":{"name":"x","arguments":"{}"}}`), calls(`{"index":0,"id":"b","function":{"name":"y","arguments":"{}"}}`), stop,
		}, "x{} y{} "},
		"calls with no ids": {model.Chat, []string{calls(`{"function":{"name":"x","arguments":"{}"}},{"function":{"name":"y","arguments":"{}"}}`), stop}, "x{} y{} "},
		"calls that overlap and share an id": {model.Chat, []string{
			calls(`{"index":0,"id":"a","function":{"name":"x","arguments":"{"}},{"index":1,"id":"a","function":{"name":"y","arguments":"{"}}`),
			calls(`{"index":1,"function":{"arguments":"}"}},{"index":0,"id":"a","function":{"name":"x","arguments":"}"}}`), stop,
		}, "x{} y{} "},
		"unknown events and blocks": {model.Anthropic, []string{
			`{"type":"new","delta":7}`, `{"type":"content_block_start","index":0,"content_block":{"type":"new"}}`,
			`{"type":"content_block_delta","index":0,"delta":{"text":"hidden"}}`,
			`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"a","name":"x","input":{"n":1}}}`, `{"type":"message_stop"}`,
		}, `x{"n":1} `},
		"items known only by id": {model.Responses, []string{
			`{"type":"response.output_item.added","item":{"type":"message","id":"m"}}`,
			`{"type":"response.output_item.added","item":{"type":"function_call","call_id":"c","name":"x"}}`,
			`{"type":"response.output_text.delta","item_id":"m","delta":"Hi"}`, `{"type":"response.function_call_arguments.delta","item_id":"c","delta":"{"}`,
			`{"type":"response.output_item.done","item":{"type":"function_call","call_id":"c","name":"x","arguments":"{}"}}`, `{"type":"response.completed","response":{}}`,
		}, "Hi x{} "},
		"nothing but the end": {model.Responses, []string{
			`{"type":"response.completed","response":{"output":[{"type":"message","content":[{"type":"refusal","refusal":"No"}]}]}}`,
		}, "No "},
	} {
		t.Run(name, func(t *testing.T) {
			got, ids := "", map[string]bool{"": true}
			for _, b := range mustCall(t, reciting(t, c.api, c.events...), hello()).blocks {
				got += b.Text + b.Name + string(b.Input) + " "
				if b.Kind == model.Call && ids[b.CallID] {
					t.Errorf("the id %q is not unique", b.CallID)
				}
				ids[b.CallID] = true
			}
			equal(t, got, c.want)
		})
	}
}

func BenchmarkDelta(b *testing.B) {
	streams := map[model.API][3]string{
		model.Anthropic: {
			`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"word"}}`, `{"type":"message_stop"}`,
		},
		model.Responses: {
			`{"type":"response.output_item.added","output_index":0,"item":{"type":"message","id":"msg_1"}}`,
			`{"type":"response.output_text.delta","item_id":"msg_1","output_index":0,"content_index":0,"delta":"word"}`, `{"type":"response.completed"}`,
		},
		model.Chat: {
			`{}`, `{"id":"1","object":"chat.completion.chunk","model":"m","choices":[{"index":0,"delta":{"content":"word"},"finish_reason":null}]}`,
			`{"choices":[{"finish_reason":"stop"}]}`,
		},
	}
	for _, api := range modeltest.APIs() {
		for _, deltas := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(api, "/", deltas), func(b *testing.B) {
				s := streams[api]
				m := reciting(b, api, s[0], strings.Repeat(s[1]+"\n\ndata: ", deltas)+s[2])
				for b.Loop() {
					if _, err := m.Stream(b.Context(), hello(), func(model.Event) {}); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*deltas), "ns/delta")
			})
		}
	}
}

func BenchmarkSendTwentyMegabyteImages(b *testing.B) {
	blocks := []model.Block{text("Look.")}
	for range 20 {
		blocks = append(blocks, model.Block{Kind: model.File, MediaType: wire.PNG, Data: make([]byte, 1_000_000)})
	}
	m := reciting(b, model.Anthropic, `{"type":"message_stop"}`)
	b.ReportAllocs()
	for b.Loop() {
		mustCall(b, m, request(user(blocks...)))
	}
}
