package model_test

import (
	"bytes"
	"cmp"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"os"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/wire"
)

// TestLive talks to a real llama.cpp server over each API. docs/providers.md
// says how to start one.
func TestLive(t *testing.T) {
	url := os.Getenv("STAPLE_LIVE_URL")
	if url == "" {
		t.Skip("set STAPLE_LIVE_URL to the address of a llama.cpp server")
	}
	for _, api := range modeltest.APIs() {
		t.Run(string(api), func(t *testing.T) {
			p := model.Provider{Name: "live", API: api, BaseURL: url}
			listed, err := p.List(t.Context())
			if err != nil || len(listed) == 0 {
				t.Fatalf("got models %v, %v", listed, err)
			}
			m := p.Model(cmp.Or(os.Getenv("STAPLE_LIVE_MODEL"), strings.TrimPrefix(listed[0].ID, "live/")))
			t.Logf("%s: %+v", m.Name(), m.Limits(t.Context()))
			t.Run("answer", func(t *testing.T) { liveAnswer(t, m) })
			t.Run("image", func(t *testing.T) { liveImage(t, m) })
			t.Run("tool", func(t *testing.T) { liveTool(t, m) })
			t.Run("overflow", func(t *testing.T) {
				window := m.Limits(t.Context()).Window
				wantFault(t, call(t, m, say(text(strings.Repeat("one two ", window)))).err, model.Overflow, "")
			})
		})
	}
}

func say(blocks ...model.Block) model.Request {
	return model.Request{Messages: []model.Message{user(blocks...)}}
}

func wantWord(t *testing.T, h heard, word string) {
	t.Helper()
	t.Logf("%q, %+v", h.deltas, h.Tokens)
	words := strings.FieldsFunc(strings.ToLower(h.deltas), func(r rune) bool { return !unicode.IsLetter(r) })
	if !slices.Contains(words, word) || h.Tokens.InputTokens == 0 || h.Tokens.OutputTokens == 0 {
		t.Errorf("want %q and token counts", word)
	}
}

func liveAnswer(t *testing.T, m model.Model) {
	req := say(text("What is the capital of France?"))
	h := mustCall(t, m, req)
	wantWord(t, h, "paris")
	req.Messages = append(req.Messages, assistant(h.blocks...), user(text("What is the capital of Italy?")))
	wantWord(t, mustCall(t, m, req), "rome")
}

func liveImage(t *testing.T, m model.Model) {
	img := image.NewRGBA(image.Rect(0, 0, 256, 256))
	draw.Draw(img, img.Rect, image.NewUniform(color.RGBA{R: 230, A: 255}), image.Point{}, draw.Src)
	var data bytes.Buffer
	if err := png.Encode(&data, img); err != nil {
		t.Fatal(err)
	}
	req := say(text("What color is this image?"), model.Block{Kind: model.File, MediaType: wire.PNG, Data: data.Bytes()})
	if m.Limits(t.Context()).ImageTypes == nil {
		wantFault(t, call(t, m, req).err, model.Blind, "")
		t.Skip("the model takes no images, and the server's refusal says so")
	}
	wantWord(t, mustCall(t, m, req), "red")
}

func liveTool(t *testing.T, m model.Model) {
	req := request(user(text("Use the read tool to read the file notes.txt.")))
	h := mustCall(t, m, req)
	var results []model.Block
	for _, b := range h.blocks {
		if b.Kind == model.Call {
			t.Logf("called %s with %s", b.Name, b.Input)
			results = append(results, result(b, "The password is tulip."))
		}
	}
	if results == nil {
		t.Skipf("the model called no tool, and said %q", h.deltas)
	}
	req.Messages = append(req.Messages, assistant(h.blocks...), user(results...))
	next := mustCall(t, m, req)
	if t.Logf("then %+v", next.blocks); len(next.blocks) == 0 || next.Tokens.InputTokens <= h.Tokens.InputTokens {
		t.Error("the result did not reach the model")
	}
}
