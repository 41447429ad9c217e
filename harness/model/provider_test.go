package model_test

import (
	"io"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/BurntSushi/toml"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/wire"
)

func TestListFollowsPages(t *testing.T) {
	srv := modeltest.New(t)
	models, err := srv.Provider(model.Anthropic).List(t.Context())
	if err != nil || len(models) != 3 {
		t.Fatalf("got %v, %v", models, err)
	}
	equal(t, models[2], wire.Model{ID: "anthropic/claude-haiku-4-5", Name: "claude-haiku-4-5", Provider: "anthropic", Efforts: []string{"default", "low", "medium", "high"}})
	p := srv.Provider(model.Chat)
	if models, err = p.List(t.Context()); err != nil {
		t.Fatal(err)
	}
	equal(t, models[0].Efforts, []string{wire.DefaultEffort})
	p.Key = "wrong"
	_, err = p.List(t.Context())
	wantFault(t, err, model.BadKey, "compat")
}

func TestTheSDKsVariablesAreIgnored(t *testing.T) {
	for _, name := range []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_PROFILE", "OPENAI_API_KEY", "OPENAI_ORG_ID"} {
		t.Setenv(name, "not-this")
	}
	t.Setenv("ANTHROPIC_CUSTOM_HEADERS", "X-Extra: not-this")
	srv := modeltest.New(t)
	for _, api := range modeltest.APIs() {
		p := srv.Provider(api)
		p.Key = ""
		wantFault(t, call(t, p.Model("any"), hello()).err, model.BadKey, "")
		for _, header := range []string{"Authorization", "X-Api-Key", "X-Extra", "Openai-Organization"} {
			equal(t, srv.Last().Header.Get(header), "")
		}
	}
}

// routes is a server of fixed documents that counts its requests.
func routes(t *testing.T, api model.API, asked *atomic.Int32, documents map[string]string) model.Provider {
	return serving(t, api, func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		if document, ok := documents[r.URL.Path]; ok {
			_, _ = io.WriteString(w, document)
		} else {
			http.NotFound(w, r)
		}
	})
}

func TestLimitsAreLearnedOnceFromTheServer(t *testing.T) {
	type learned struct {
		Window, ImageTypes int
		PDF                bool
		Price              float64
	}
	for name, c := range map[string]struct {
		api            model.API
		path, document string
		want           learned
	}{
		"nothing known":    {model.Chat, "/", ``, learned{ImageTypes: 2}},
		"llama.cpp":        {model.Anthropic, "/props", `{"default_generation_settings":{"n_ctx":4096},"modalities":{"vision":true}}`, learned{Window: 4096, ImageTypes: 2}},
		"llama.cpp, blind": {model.Chat, "/props", `{"default_generation_settings":{"n_ctx":2048},"modalities":{"vision":false}}`, learned{Window: 2048}},
		"Ollama":           {model.Responses, "/api/ps", `{"models":[{"name":"x","context_length":1},{"name":"m:latest","context_length":4096}]}`, learned{Window: 4096, ImageTypes: 2}},
		"vLLM":             {model.Chat, "/v1/models", `{"data":[{"id":"m","max_model_len":32768}]}`, learned{Window: 32768, ImageTypes: 2}},
		"Anthropic":        {model.Anthropic, "/v1/models", `{"data":[{"id":"m","max_input_tokens":5000,"max_tokens":null}]}`, learned{Window: 5000, ImageTypes: 3, PDF: true}},
		"OpenRouter": {model.Chat, "/v1/models", `{"data":[{"id":"m","context_length":9000,"pricing":{"prompt":"0.000002"},"architecture":{"input_modalities":["text","image","file"]}}]}`,
			learned{9000, 2, true, 2}},
	} {
		t.Run(name, func(t *testing.T) {
			var asked atomic.Int32
			m := routes(t, c.api, &asked, map[string]string{c.path: c.document}).Model("m")
			equal(t, asked.Load(), 0)
			l := m.Limits(t.Context())
			equal(t, learned{l.Window, len(l.ImageTypes), l.PDF, l.Price.Input}, c.want)
			equal(t, l.ImageSide, 2000)
			asked.Store(0)
			m.Limits(t.Context())
			equal(t, asked.Load(), 0)
		})
	}
}

func TestOllamaIsAskedAgainOnceTheModelHasRun(t *testing.T) {
	var loaded atomic.Bool
	m := serving(t, model.Chat, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodPost:
			loaded.Store(true)
			_, _ = io.WriteString(w, "data: {\"choices\":[{\"finish_reason\":\"stop\"}]}\n\n")
		case loaded.Load():
			_, _ = io.WriteString(w, `{"models":[{"name":"m","context_length":4096}]}`)
		default:
			_, _ = io.WriteString(w, `{"models":[]}`)
		}
	}).Model("m")
	equal(t, m.Limits(t.Context()).Window, 0)
	mustCall(t, m, hello())
	equal(t, m.Limits(t.Context()).Window, 4096)
}

func TestTheTableNeedsNoNetworkAndPricesOnlyExactNames(t *testing.T) {
	var asked atomic.Int32
	p := routes(t, model.Anthropic, &asked, nil)
	old := p.Model("claude-haiku-4-5-20251001").Limits(t.Context())
	equal(t, []int{old.Window, old.Images, old.Pages}, []int{200_000, 100, 100})
	equal(t, old.Price.Cost(wire.Tokens{InputTokens: 3e6, CachedInputTokens: 1e6, CacheWriteTokens: 1e6, OutputTokens: 1e6}), 7.35)
	equal(t, p.Model("claude-opus-5-9").Limits(t.Context()).Price, model.Price{})
	equal(t, p.Model(p.DefaultModel()).Limits(t.Context()).Window, 1_000_000)
	equal(t, asked.Load(), 0)
}

func TestConfigOverridesLimits(t *testing.T) {
	var p model.Provider
	meta, err := toml.Decode(`
		api = "chat"
		silence = "10m"
		[models."*"]
		window = 8000
		images = false
		[models.seer]
		images = true
		pdf = true
		price = { input = 1, output = 2.5 }`, &p)
	if err != nil || len(meta.Undecoded()) > 0 {
		t.Fatal(err, meta.Undecoded())
	}
	p.BaseURL = modeltest.New(t).URL
	equal(t, p.Silence, 10*time.Minute)
	blind, seer := p.Model("other").Limits(t.Context()), p.Model("seer").Limits(t.Context())
	equal(t, []int{blind.Window, len(blind.ImageTypes), seer.Window, len(seer.ImageTypes)}, []int{8000, 0, 8000, 2})
	equal(t, seer.PDF, true)
	equal(t, seer.Price, model.Price{Input: 1, Output: 2.5, CacheRead: 1, CacheWrite: 1})
}

func TestAQueryInTheURLIsKept(t *testing.T) {
	var got atomic.Value
	p := serving(t, model.Responses, func(_ http.ResponseWriter, r *http.Request) { got.Store(r.URL.String()) })
	p.BaseURL += "/openai/v1/?api-version=preview"
	call(t, p.Model("gpt-4o"), hello())
	equal(t, got.Load(), "/openai/v1/responses?api-version=preview")
}

func TestAnOverflowHasTheWindowAskedForAgain(t *testing.T) {
	srv := modeltest.New(t)
	m := srv.Model(model.Chat)
	mustCall(t, m, hello())
	srv.SetLimits(modeltest.Limits{Window: 5})
	wantFault(t, call(t, m, hello()).err, model.Overflow, "")
	equal(t, m.Limits(t.Context()).Window, 5)
}
