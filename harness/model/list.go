package model

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/staple/staple/wire"
)

const (
	listTimeout  = 15 * time.Second
	maxListPages = 50 // a server that always has more is not followed for ever
)

// List asks the server which models it offers, and keeps its order.
func (p Provider) List(ctx context.Context) ([]wire.Model, error) {
	s := p.server()
	ctx, cancel := context.WithTimeoutCause(ctx, listTimeout, s.fail(Passing, "no list of models came within %s", listTimeout))
	defer cancel()
	entries, err := s.entries(ctx)
	if err != nil {
		return nil, err
	}
	models := make([]wire.Model, 0, len(entries))
	for _, e := range entries {
		if e.ID == "" || s.at(openAIHost) && !converses(e.ID) {
			continue
		}
		known := s.lookUp(e.ID)
		if !known.listed {
			e.describe(&known)
		}
		models = append(models, wire.Model{
			ID:       p.Name + "/" + e.ID,
			Name:     cmp.Or(e.DisplayName, e.Name, e.ID),
			Provider: p.Name,
			Efforts:  append([]string{wire.DefaultEffort}, s.override(e.ID, known).Efforts...),
		})
	}
	return models, nil
}

// converses tells OpenAI's language models from the rest of its list, which
// gives nothing but names to go by.
func converses(id string) bool {
	others := []string{"embedding", "tts", "whisper", "transcribe", "audio", "realtime", "image", "dall-e", "sora", "moderation", "babbage", "davinci"}
	return !slices.ContainsFunc(others, func(word string) bool { return strings.Contains(id, word) })
}

func (s server) entries(ctx context.Context) ([]entry, error) {
	var all []entry
	query := url.Values{}
	if s.API == Anthropic {
		query.Set("limit", "1000")
	}
	for range maxListPages {
		var page struct {
			Data    []entry `json:"data"`
			HasMore bool    `json:"has_more"`
			LastID  string  `json:"last_id"`
		}
		if err := s.get(ctx, "models", query, &page); err != nil {
			return nil, err
		}
		all = append(all, page.Data...)
		if !page.HasMore || page.LastID == query.Get("after_id") {
			break
		}
		query.Set("after_id", page.LastID)
	}
	return all, nil
}

// An entry is one model in a server's list. Most servers give only the ID.
type entry struct {
	ID string `json:"id"`

	// Anthropic.
	DisplayName    string `json:"display_name"`
	MaxInputTokens int    `json:"max_input_tokens"`
	MaxTokens      int    `json:"max_tokens"`

	// OpenRouter.
	Name          string   `json:"name"`
	ContextLength int      `json:"context_length"`
	Parameters    []string `json:"supported_parameters"`
	Architecture  struct {
		Input []string `json:"input_modalities"`
	} `json:"architecture"`
	Pricing struct {
		Prompt     perToken `json:"prompt"`
		Completion perToken `json:"completion"`
		CacheRead  perToken `json:"input_cache_read"`
		CacheWrite perToken `json:"input_cache_write"`
	} `json:"pricing"`

	// vLLM.
	MaxModelLen int `json:"max_model_len"`
}

// A perToken price is a string of dollars. Other servers put numbers of other
// units under the same keys, and those are left unknown.
type perToken float64

func (p *perToken) UnmarshalJSON(data []byte) error {
	text, _ := strconv.Unquote(string(data))
	if dollars, _ := strconv.ParseFloat(text, 64); dollars > 0 && dollars < 1 {
		*p = perToken(dollars)
	}
	return nil
}

func (p perToken) perMillion() float64 { return float64(p) * 1e6 }

// describe adds to p what the entry says.
func (e entry) describe(p *profile) {
	p.Window = max(0, cmp.Or(e.MaxInputTokens, e.ContextLength, e.MaxModelLen))
	p.MaxOutput = max(0, e.MaxTokens)
	p.Price = Price{e.Pricing.Prompt.perMillion(), e.Pricing.Completion.perMillion(), e.Pricing.CacheRead.perMillion(), e.Pricing.CacheWrite.perMillion()}
	if input := e.Architecture.Input; len(input) > 0 {
		// OpenRouter would parse a PDF for any other model, and charge by the page.
		p.PDF = slices.Contains(input, "file")
		if !slices.Contains(input, "image") {
			p.ImageTypes = nil
		}
	}
	if slices.Contains(e.Parameters, "reasoning") {
		p.Efforts = strings.Fields(upToHigh)
	}
}
