package modeltest_test

import (
	"bytes"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/chai2010/webp"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

func file(mediaType string, data []byte) model.Block {
	return model.Block{Kind: model.File, Name: "file", MediaType: mediaType, Data: data}
}

func user(blocks ...model.Block) model.Message { return model.Message{Role: wire.User, Blocks: blocks} }

// send returns the reply as a message.
func send(t *testing.T, m model.Model, messages ...model.Message) (model.Message, error) {
	reply := model.Message{Role: wire.Assistant}
	_, err := m.Stream(t.Context(), model.Request{Messages: messages}, func(e model.Event) {
		if e.Done {
			reply.Blocks = append(reply.Blocks, e.Block)
		}
	})
	return reply, err
}

func wantRefusal(t *testing.T, srv *modeltest.Server, words string) {
	t.Helper()
	if got := srv.Last().Refusal; !strings.Contains(got, words) || (got == "") != (words == "") {
		t.Errorf("got refusal %q, want %q", got, words)
	}
}

func TestFilesAreJudged(t *testing.T) {
	small := file(wire.PNG, sample.PNG(8, 8))
	var weppy bytes.Buffer
	if err := webp.Encode(&weppy, sample.Gradient(8, 8), nil); err != nil {
		t.Fatal(err)
	}
	many := func(n int) []model.Block {
		return append(slices.Repeat([]model.Block{small}, n-1), file(wire.PNG, sample.PNG(2001, 1)))
	}
	pdf := file(wire.PDF, sample.PDF("one", "two"))
	for name, c := range map[string]struct {
		api     model.API
		files   []model.Block
		refusal string
	}{
		"a wrong label":     {model.Anthropic, []model.Block{file(wire.PNG, sample.JPEG(8, 8))}, "appears to be image/jpeg"},
		"half an image":     {model.Responses, []model.Block{file(wire.PNG, small.Data[:len(small.Data)-20])}, "valid image"},
		"too wide":          {model.Anthropic, []model.Block{file(wire.PNG, sample.PNG(8001, 1))}, "8000 pixels"},
		"too heavy":         {model.Anthropic, []model.Block{file(wire.PNG, sample.PadPNG(small.Data, 3_750_001))}, "5 MB"},
		"twenty images":     {model.Anthropic, many(20), ""},
		"twenty-one images": {model.Anthropic, many(21), "many-image"},
		"too many images":   {model.Chat, many(31), "31 images"},
		"WebP":              {model.Responses, []model.Block{file(wire.WebP, weppy.Bytes())}, ""},
		"WebP on Chat":      {model.Chat, []model.Block{file(wire.WebP, weppy.Bytes())}, "Failed to load"},
		"a PDF":             {model.Responses, []model.Block{pdf}, ""},
		"a PDF on Chat":     {model.Chat, []model.Block{pdf}, "unsupported content"},
		"too many pages":    {model.Anthropic, []model.Block{pdf, pdf}, "3 PDF pages"},
		"an encrypted PDF":  {model.Anthropic, []model.Block{file(wire.PDF, sample.EncryptedPDF())}, "password"},
	} {
		t.Run(name, func(t *testing.T) {
			srv := modeltest.New(t)
			srv.SetLimits(modeltest.Limits{Pages: 3, Images: 30})
			_, err := send(t, srv.Model(c.api), user(c.files...))
			if wantRefusal(t, srv, c.refusal); (err == nil) != (c.refusal == "") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestEachRuleGivesItsFaultAndKeepsTheQueuedReply(t *testing.T) {
	for fault, rule := range map[model.Fault]func(*modeltest.Server){
		model.Overflow: func(s *modeltest.Server) { s.SetLimits(modeltest.Limits{Window: 10}) },
		model.TooLarge: func(s *modeltest.Server) { s.SetLimits(modeltest.Limits{RequestBytes: 300}) },
		model.Blind:    (*modeltest.Server).RefuseImages,
		model.Rejected: func(s *modeltest.Server) { s.RefuseFile(func(model.Block) bool { return true }) },
	} {
		for _, api := range modeltest.APIs() {
			srv := modeltest.New(t)
			rule(srv)
			srv.Reply(modeltest.Say("Queued"))
			_, err := send(t, srv.Model(api), user(file(wire.PNG, sample.PNG(200, 200))))
			if failure, ok := errors.AsType[*model.Error](err); !ok || failure.Fault != fault {
				t.Errorf("%s: got %#v, want fault %d", api, err, fault)
			}
			if reply, err := send(t, srv.Model(api), user(model.Block{Text: "Hi"})); err != nil || reply.Blocks[0].Text != "Queued" {
				t.Errorf("%s: got %v, %v", api, reply, err)
			}
		}
	}
}

func TestThinkingIsBoundToWhatCameBefore(t *testing.T) {
	srv := modeltest.New(t)
	m, words := srv.Model(model.Anthropic), model.Block{Text: "Go on"}
	history := []model.Message{user(words, file(wire.PNG, sample.PNG(8, 8)))}
	for _, thought := range []string{"one", "two", "three"} {
		srv.Reply(modeltest.Think(thought), modeltest.Say("Yes"))
		reply, err := send(t, m, history...)
		if err != nil {
			t.Fatal(err)
		}
		history = append(history, reply, user(words))
	}
	for _, c := range []struct {
		at      int
		blocks  []model.Block
		refusal string
	}{
		{0, history[0].Blocks[:1], "different conversation"}, // without the image
		{1, history[1].Blocks[1:], ""},                       // without the oldest thinking
		{3, history[3].Blocks[1:], "different conversation"}, // without some from the middle
	} {
		edited := slices.Clone(history)
		edited[c.at].Blocks = c.blocks
		_, err := send(t, m, edited...)
		if failure, ok := errors.AsType[*model.Error](err); ok && failure.Fault != model.Signature {
			t.Errorf("got %#v", failure)
		}
		wantRefusal(t, srv, c.refusal)
	}
}

// These are mistakes that package model never makes, so they are written out.
func TestMalformedRequestsAreRefused(t *testing.T) {
	const (
		hi   = `{"role":"user","content":"hi"}`
		use  = `{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"x","input":{}}]}`
		item = `{"type":"message","role":"user","content":"hi"}`
	)
	srv := modeltest.New(t)
	for _, c := range []struct{ path, fields, refusal string }{
		{"messages", `"messages":[` + hi + `]`, ""},
		{"messages", `"temperature":0,"messages":[` + hi + `]`, "temperature"},
		{"messages", `"thinking":{"type":"enabled","budget_tokens":2000},"messages":[` + hi + `]`, "not supported"},
		{"messages", `"messages":[{"role":"user","content":[{"type":"text","text":" "}]}]`, "non-whitespace"},
		{"messages", `"messages":[` + hi + `,{"role":"assistant","content":[]},` + hi + `]`, "non-empty"},
		{"messages", `"messages":[` + hi + `,` + use + `,` + hi + `]`, "without `tool_result`"},
		{"messages", `"messages":[{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"x"}]}]`, "unexpected"},
		{"messages", `"messages":[` + hi + `,{"role":"assistant","content":[{"type":"thinking","thinking":""},{"type":"text","text":"x"}]},` + hi + `]`, "signature"},
		{"responses", `"input":[{"type":"reasoning","id":"rs","summary":[],"encrypted_content":"x"}]`, "could not be verified"},
		{"responses", `"input":[` + item + `,{"type":"function_call","id":"fc-rs"}]`, "required 'reasoning'"},
		{"chat/completions", `"messages":[` + hi + `,{"role":"tool","content":[{"type":"image_url"}]}]`, "only allowed"},
		{"chat/completions", `"messages":[` + hi + `,{"role":"assistant","content":""},` + hi + `]`, "either content"},
	} {
		own := map[string]string{"messages": `"max_tokens":9,`, "responses": `"store":false,`}[c.path]
		req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, srv.URL+"/v1/"+c.path, strings.NewReader(`{"model":"m","stream":true,`+own+c.fields+`}`))
		if err != nil {
			t.Fatal(err)
		}
		req.Header = http.Header{"Authorization": {"Bearer " + modeltest.Key}, "Anthropic-Version": {"2026-10-21"}}
		res, err := http.DefaultClient.Do(req)
		if err != nil {
			t.Fatal(err)
		}
		res.Body.Close()
		if wantRefusal(t, srv, c.refusal); (res.StatusCode == http.StatusBadRequest) != (c.refusal != "") {
			t.Errorf("%s: got status %d", c.fields, res.StatusCode)
		}
	}
}
