package model_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/wire"
)

func TestNothingBlankIsSent(t *testing.T) {
	eachAPI(t, func(t *testing.T, srv *modeltest.Server, api model.API) {
		ls := model.Block{Kind: model.Call, CallID: "a", Name: "read", Input: []byte("{}")}
		req := request(user(text(" \n"), picture(2, 2)), assistant(text("")), user(text("Well?")),
			assistant(model.Block{Kind: model.Reasoning, Text: "unsigned"}, ls), user(result(ls, "\t")), assistant(text("Hm")), user(text("")))
		req.System = ""
		mustCall(t, srv.Model(api), req)
		equal(t, srv.Last().Text(), "Well?\n\n(no text)\nHm\n(no text)")
	})
}

func TestOtherVendorsCallIDsBecomeValidAndDistinct(t *testing.T) {
	eachAPI(t, func(t *testing.T, srv *modeltest.Server, api model.API) {
		req := hello()
		for _, id := range []string{"functions.read:0", "functions.read.0", "call_0", "call_0", "", fmt.Sprintf("%0300d", 1)} {
			b := model.Block{Kind: model.Call, CallID: id, Name: "read", Input: []byte("{}")}
			req.Messages = append(req.Messages, assistant(b), user(result(b, "ok")))
		}
		mustCall(t, srv.Model(api), req)
		equal(t, srv.Last().Blocks(model.Call)[2].CallID, "call_0")
	})
}

func TestReasoningGoesBackOnlyToItsOrigin(t *testing.T) {
	eachAPI(t, func(t *testing.T, srv *modeltest.Server, api model.API) {
		srv.Reply(modeltest.Think(), modeltest.Say("Hi"))
		req := request(user(text("hello")), assistant(mustCall(t, srv.Model(api), hello()).blocks...), user(text("More")))
		replayed := func(srv *modeltest.Server, m model.Model) int {
			mustCall(t, m, req)
			return len(srv.Last().Blocks(model.Reasoning))
		}
		equal(t, replayed(srv, srv.Model(api)), 1) // though its text is empty
		equal(t, replayed(srv, srv.Provider(api).Model("another")), 0)
		other := modeltest.New(t)
		equal(t, replayed(other, other.Model(api)), 0)
		if api == model.Anthropic {
			equal(t, replayed(srv, srv.Provider(api).Model("claude-opus-5-5")), 1)
		}
	})
}

func TestOpaqueReasoningIsReplayedExactly(t *testing.T) {
	for _, c := range []struct {
		api          model.API
		events       []string
		path, replay string
	}{
		{model.Anthropic, []string{`{"type":"content_block_start","index":7,"content_block":{"type":"redacted_thinking","data":"Eq+/=="}}`, `{"type":"content_block_stop","index":7}`},
			"messages.1.content.0", `{"type":"redacted_thinking","data":"Eq+/=="}`},
		{model.Chat, []string{`{"choices":[{"delta":{"reasoning_content":"Hm"}}]}`}, "messages.2.reasoning_content", `"Hm"`},
		{model.Chat, []string{
			`{"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.summary","index":0,"summary":"H"}]}}]}`,
			`{"choices":[{"delta":{"reasoning_details":[{"type":"reasoning.summary","index":0,"summary":"m"},{"type":"reasoning.encrypted","id":"r","data":"x"}]}}]}`,
		}, "messages.2.reasoning_details", `[{"type":"reasoning.summary","index":0,"summary":"Hm"},{"type":"reasoning.encrypted","id":"r","data":"x"}]`},
	} {
		srv := modeltest.New(t)
		var steps []modeltest.Step
		for _, event := range c.events {
			steps = append(steps, modeltest.Raw("data: "+event+"\n\n"))
		}
		srv.Reply(append(steps, modeltest.Say("Hi"))...)
		m := srv.Model(c.api)
		call(t, m, request(user(text("hello")), assistant(mustCall(t, m, hello()).blocks...), user(text("More")))) // refused: the server signed none of it
		equal(t, gjson.GetBytes(srv.Last().Body, c.path).Raw, c.replay)
	}
}

func TestChatShowsToolImagesAfterAllResults(t *testing.T) {
	srv := modeltest.New(t)
	a := model.Block{Kind: model.Call, CallID: "a", Name: "read", Input: []byte("{}")}
	b := model.Block{Kind: model.Call, CallID: "b", Name: "read", Input: []byte("{}")}
	mustCall(t, srv.Model(model.Chat), request(user(text("Look")), assistant(a, b), user(result(a, "one", picture(1, 1)), result(b, "two", picture(2, 2)), text("Hurry"))))
	equal(t, gjson.GetBytes(srv.Last().Body, "messages.#.role").Raw, `["system","user","assistant","tool","tool","user"]`)
	equal(t, gjson.GetBytes(srv.Last().Body, "messages.5.content.#.type").Raw, `["text","image_url","text","image_url","text"]`)
}

func TestThinkingAndEffortSuitTheModel(t *testing.T) {
	for _, c := range []struct {
		api                model.API
		name, effort, want string
	}{
		{model.Anthropic, "claude-opus-5-5", "max", `[{"type":"adaptive","display":"summarized"},{"effort":"max"}]`},
		{model.Anthropic, "claude-next-9", wire.DefaultEffort, `[{"type":"adaptive","display":"summarized"}]`},
		{model.Anthropic, "us.anthropic.claude-haiku-4-5-20251001", "low", `[{"type":"enabled","budget_tokens":2048}]`},
		{model.Anthropic, "qwen", "", `[]`},
		{model.Responses, "gpt-6.2-sol", "xhigh", `[{"effort":"xhigh","summary":"auto"}]`},
		{model.Responses, "gpt-4o", "high", `[]`},
		{model.Chat, "gpt-oss", "high", `["high"]`},
		{model.Chat, "gpt-oss", wire.DefaultEffort, `[]`},
	} {
		srv, req := modeltest.New(t), hello()
		req.Effort = c.effort
		mustCall(t, srv.Provider(c.api).Model(c.name), req)
		equal(t, gjson.GetBytes(srv.Last().Body, "[thinking,output_config,reasoning,reasoning_effort]").Raw, c.want)
	}
}

// Each conversation wanders among the APIs, is cut off at random, and now and
// then forgets its reasoning.
func TestRandomConversationsAreAcceptedAndOnlyGrow(t *testing.T) {
	for seed := range uint64(40) {
		random, srv := rand.New(rand.NewPCG(seed, 1)), modeltest.New(t)
		models := []model.Model{srv.Model(model.Anthropic), srv.Model(model.Responses), srv.Model(model.Chat), srv.Provider(model.Anthropic).Model("claude-haiku-4-5")}
		words := func() string { return []string{"", " ", "word", "é\n\"", "\xff"}[random.IntN(5)] }
		req, m := hello(), models[seed%4]
		var before []byte // the previous request, when this one must extend it
		for turn := range 12 {
			var steps []modeltest.Step
			for range random.IntN(5) {
				steps = append(steps, []modeltest.Step{
					modeltest.Say(words()), modeltest.Think(fmt.Sprint(turn, len(steps))), modeltest.Call("read", `{"n": 1}`), modeltest.Call("read", words()),
				}[random.IntN(4)])
			}
			if random.IntN(4) == 0 {
				steps = append(steps, modeltest.Cut())
			}
			srv.Reply(steps...)
			blocks := call(t, m, req).blocks
			if refusals := srv.Refusals(); refusals != nil {
				t.Fatalf("seed %d, turn %d: %s\n%s", seed, turn, refusals, srv.Last().Body)
			}
			if !bytes.HasPrefix(srv.Last().Body, before) {
				t.Fatalf("seed %d, turn %d: the request does not extend the last\n%s\n%s", seed, turn, before, srv.Last().Body)
			}

			next := user()
			for _, b := range blocks {
				if b.Kind == model.Call {
					next.Blocks = append(next.Blocks, result(b, words(), slices.Repeat([]model.Block{picture(3, 3)}, random.IntN(2))...))
				}
			}
			before = nil
			if next.Blocks != nil && m != models[3] { // a budget comes and goes with the run of calls
				before = bytes.TrimSuffix(srv.Last().Body, []byte("]}"))
			}
			next.Blocks = append(next.Blocks, text(words()))
			req.Messages = append(req.Messages, assistant(blocks...), next)
			switch random.IntN(8) {
			case 0:
				m, before = models[random.IntN(4)], nil
			case 1:
				for i, old := range req.Messages {
					req.Messages[i].Blocks = slices.DeleteFunc(old.Blocks, func(b model.Block) bool { return b.Kind == model.Reasoning })
				}
				before = nil
			}
		}
	}
}
