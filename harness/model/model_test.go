package model_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

func eachAPI(t *testing.T, test func(t *testing.T, srv *modeltest.Server, api model.API)) {
	for _, api := range modeltest.APIs() {
		t.Run(string(api), func(t *testing.T) {
			t.Parallel()
			test(t, modeltest.New(t), api)
		})
	}
}

func user(blocks ...model.Block) model.Message { return model.Message{Role: wire.User, Blocks: blocks} }

func assistant(blocks ...model.Block) model.Message {
	return model.Message{Role: wire.Assistant, Blocks: blocks}
}

func text(s string) model.Block { return model.Block{Text: s} }

func picture(width, height int) model.Block {
	return model.Block{Kind: model.File, Name: "shot.png", MediaType: wire.PNG, Data: sample.PNG(width, height)}
}

func result(call model.Block, text string, files ...model.Block) model.Block {
	return model.Block{Kind: model.Result, CallID: call.CallID, Text: text, Files: files}
}

func request(messages ...model.Message) model.Request {
	return model.Request{
		System:   "Be brief.",
		Tools:    []model.Tool{{Name: "read", Description: "Reads a file.", Schema: []byte(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`)}},
		Messages: messages,
		CacheKey: "conversation",
	}
}

func hello() model.Request { return request(user(text("hello"))) }

// A heard is all that one call gave.
type heard struct {
	model.Outcome
	events []model.Event
	blocks []model.Block // the finished ones, in the order of their indexes
	deltas string        // of the text blocks
	err    error
}

func call(t testing.TB, m model.Model, req model.Request) (h heard) {
	h.Outcome, h.err = m.Stream(t.Context(), req, func(e model.Event) { h.events = append(h.events, e) })
	for _, e := range slices.SortedStableFunc(slices.Values(h.events), func(a, b model.Event) int { return a.Index - b.Index }) {
		if e.Done {
			h.blocks = append(h.blocks, e.Block)
		} else if e.Block.Kind == model.Text {
			h.deltas += e.Block.Text
		}
	}
	return h
}

func mustCall(t testing.TB, m model.Model, req model.Request) heard {
	t.Helper()
	h := call(t, m, req)
	if h.err != nil {
		t.Fatal(h.err)
	}
	return h
}

func wantFault(t testing.TB, err error, fault model.Fault, words string) model.Error {
	t.Helper()
	failure, ok := errors.AsType[*model.Error](err)
	if !ok || failure.Fault != fault || !strings.Contains(failure.Message, words) {
		t.Fatalf("got %#v, want fault %d with %q", err, fault, words)
	}
	return *failure
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestAToolTurnGoesThereAndBack(t *testing.T) {
	eachAPI(t, func(t *testing.T, srv *modeltest.Server, api model.API) {
		tokens := wire.Tokens{InputTokens: 100, OutputTokens: 7, CachedInputTokens: 60, CacheWriteTokens: 30}
		srv.Reply(modeltest.Usage(tokens), modeltest.Think("Two ", "files."), modeltest.Say("Reading ", "them."),
			modeltest.Call("read", `{ "path": "a.png" }`), modeltest.Call("read", `{"path":"b.go"}`))
		m, shot := srv.Model(api), picture(40, 30)
		req := request(user(text("Look."), shot))
		h := mustCall(t, m, req)
		equal(t, h.Outcome, model.Outcome{Tokens: tokens})
		equal(t, h.deltas, "Reading them.")
		if len(h.blocks) != 4 {
			t.Fatalf("got blocks %+v", h.blocks)
		}
		equal(t, []string{h.blocks[0].Text, h.blocks[1].Text, string(h.blocks[2].Input), h.blocks[3].Name},
			[]string{"Two files.", "Reading them.", `{"path":"a.png"}`, "read"})

		req.Messages = append(req.Messages, assistant(h.blocks...), user(result(h.blocks[2], "a.png", shot), result(h.blocks[3], ""), text("And?")))
		mustCall(t, m, req)
		first, second := srv.Requests()[0], srv.Last()
		equal(t, second.System, req.System)
		equal(t, second.Tools, req.Tools)
		equal(t, len(second.Blocks(model.Reasoning)), 1)
		equal(t, len(second.Blocks(model.Result)), 2)
		equal(t, len(second.Files()), 2)
		equal(t, second.Files()[1].Data, shot.Data)
		if !bytes.HasPrefix(second.Body, bytes.TrimSuffix(first.Body, []byte("]}"))) {
			t.Errorf("the second request does not extend the first:\n%s\n%s", first.Body, second.Body)
		}
		if api != model.Anthropic {
			equal(t, string(second.Blocks(model.Call)[0].Input), `{ "path": "a.png" }`)
		}
		if want := map[model.API]string{model.Anthropic: `"cache_control"`, model.Responses: `"phase":"commentary"`, model.Chat: `"thought_signature"`}[api]; !bytes.Contains(second.Body, []byte(want)) {
			t.Errorf("no %s in %s", want, second.Body)
		}
	})
}

func TestLoneTextIsAPlainString(t *testing.T) {
	eachAPI(t, func(t *testing.T, srv *modeltest.Server, api model.API) {
		mustCall(t, srv.Model(api), request(user(text("a <b> \xff \"c\"\r\n"))))
		equal(t, srv.Last().Messages, []modeltest.Message{{Role: wire.User, Blocks: []model.Block{text("a <b> \uFFFD \"c\"\r\n")}, Plain: true}})
	})
}
