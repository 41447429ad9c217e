package model

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"
)

// learnTimeout bounds all the questions about one model. The first message
// waits for them, and can do without their answers.
const learnTimeout = 2 * time.Second

// profile is what the table, or else the server, says of the model, as the
// config corrects it.
func (m *remote) profile(ctx context.Context) profile {
	p := m.lookUp(m.name)
	if !p.listed {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.learned != nil {
			p = *m.learned
		} else if p = m.learn(ctx, p); ctx.Err() == nil {
			m.learned = &p
		}
	}
	return m.override(m.name, p)
}

// reconsider has the server asked again if a call's end suggests that its
// answer has changed: it has now loaded the model, or is being started anew.
func (m *remote) reconsider(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	failure, failed := errors.AsType[*Error](err)
	if failed && (failure.absent || failure.Fault == Overflow) || err == nil && m.learned != nil && m.learned.unloaded {
		m.learned = nil
	}
}

// learn asks the configured server, and no other, about the model.
func (m *remote) learn(ctx context.Context, p profile) profile {
	ctx, cancel := context.WithTimeout(ctx, learnTimeout)
	defer cancel()
	hosted := m.at(anthropicHost) || m.at(openAIHost) || m.at(openRouterHost) || m.at(geminiHost)
	if !hosted && (m.askLlama(ctx, &p) || m.askOllama(ctx, &p)) {
		// Whichever API they are called by, both decode little.
		p.PDF = false
		if p.ImageTypes != nil {
			p.ImageTypes = portableImages()
		}
		return p
	}
	entries, err := m.entries(ctx)
	p.unloaded = unreachable(err)
	for _, e := range entries {
		if e.ID == m.name {
			e.describe(&p)
		}
	}
	return p
}

// askLlama reads the window of one of llama.cpp's slots, and reports whether
// the server is llama.cpp.
func (m *remote) askLlama(ctx context.Context, p *profile) bool {
	var props struct {
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
		Modalities struct {
			Vision *bool `json:"vision"`
		} `json:"modalities"`
	}
	if m.root().get(ctx, "props", url.Values{"model": {m.name}}, &props) != nil || props.Settings.Window <= 0 {
		return false
	}
	p.Window = props.Settings.Window
	if sees := props.Modalities.Vision; sees != nil && !*sees {
		p.ImageTypes = nil
	}
	return true
}

// askOllama reads the window that the model is loaded with, often a small part
// of what it was trained for, and reports whether the server is Ollama.
func (m *remote) askOllama(ctx context.Context, p *profile) bool {
	var running struct {
		Models []struct {
			Name   string `json:"name"`
			Window int    `json:"context_length"`
		} `json:"models"`
	}
	if m.root().get(ctx, "api/ps", nil, &running) != nil || running.Models == nil {
		return false
	}
	p.unloaded = true
	for _, loaded := range running.Models {
		if strings.EqualFold(loaded.Name, m.name) || strings.EqualFold(loaded.Name, m.name+":latest") {
			p.Window, p.unloaded = max(0, loaded.Window), false
		}
	}
	return true
}

// root is the server without the API's version, where its own routes are.
func (s server) root() server {
	base := *s.base
	base.Path = strings.TrimSuffix(base.Path, "/v1")
	s.base = &base
	return s
}
