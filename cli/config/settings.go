package config

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/BurntSushi/toml"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/harness/mcp"
	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/wire"
)

// Settings is config.toml.
type Settings struct {
	Model     string                `toml:"model"`
	Approve   wire.Mode             `toml:"approve"`
	Providers map[string]Provider   `toml:"providers"`
	MCP       map[string]mcp.Server `toml:"mcp"`

	Home Home `toml:"-"`

	unlocked sync.Map // keys from the keyring, which is slow to ask, by login
}

// A Provider is a model.Provider, and the variables that can set it up.
type Provider struct {
	model.Provider
	KeyEnv string `toml:"key_env"`
	Label  string `toml:"-"`
	urlEnv string
}

// NeedsURL reports whether the provider is nowhere until it is given a URL.
func (p Provider) NeedsURL() bool { return p.API == model.Chat && p.BaseURL == "" }

func builtIn() []Provider {
	named := func(name string, api model.API) model.Provider { return model.Provider{Name: name, API: api} }
	return []Provider{
		{named("anthropic", model.Anthropic), "ANTHROPIC_API_KEY", "Anthropic", "ANTHROPIC_BASE_URL"},
		{named("openai", model.Responses), "OPENAI_API_KEY", "OpenAI", "OPENAI_BASE_URL"},
		{named("compat", model.Chat), "STAPLE_COMPAT_KEY", "Ollama, llama.cpp, OpenRouter or another compatible server", "STAPLE_COMPAT_URL"},
	}
}

// Load reads the settings. There need be no file.
func Load() (*Settings, error) {
	home, err := findHome()
	if err != nil {
		return nil, err
	}
	s := &Settings{Home: home}
	data, err := os.ReadFile(home.Settings())
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(data) == 0 {
		return s, nil
	} else if err != nil {
		return nil, err
	}
	if err := s.parse(data); err != nil {
		return nil, fmt.Errorf("%s: %w", home.Settings(), err)
	}
	return s, nil
}

func (s *Settings) parse(data []byte) error {
	text, ok := encode.Text(data)
	if !ok {
		return errors.New("it is not UTF-8 text")
	}
	meta, err := toml.Decode(text, s)
	if err != nil {
		return err
	}
	if unknown := meta.Undecoded(); len(unknown) > 0 {
		return fmt.Errorf("%s is not a setting", unknown[0])
	}
	for _, p := range s.Known() {
		if _, named := s.Providers[p.Name]; named && p.urlEnv == "" && p.BaseURL == "" || p.Name == "" || strings.Contains(p.Name, "/") {
			return fmt.Errorf("the provider %q needs a url, and a name without a slash", p.Name)
		}
	}
	return s.Approve.Validate()
}

// Known lists the built-in providers and then the user's own, set up or not.
func (s *Settings) Known() []Provider {
	known := builtIn()
	for _, name := range slices.Sorted(maps.Keys(s.Providers)) {
		given := s.Providers[name]
		i := slices.IndexFunc(known, func(p Provider) bool { return p.Name == name })
		if i < 0 {
			i, known = len(known), append(known, Provider{API: model.Chat, Label: name})
		}
		given.Name, given.API = name, cmp.Or(given.API, known[i].API)
		known[i].Provider, known[i].KeyEnv = given.Provider, cmp.Or(given.KeyEnv, known[i].KeyEnv)
	}
	return known
}

// Ready lists the providers that have a key or a URL. A variable comes before
// a login, and that before the settings.
func (s *Settings) Ready() (ready []model.Provider, locked error) {
	for _, p := range s.Known() {
		saved, err := s.Home.readLogin(p.Name)
		p.BaseURL = cmp.Or(os.Getenv(p.urlEnv), saved.URL, p.BaseURL)
		// A key that was saved for one address goes to no other.
		if p.Key = os.Getenv(p.KeyEnv); p.Key == "" && err == nil && cmp.Or(saved.URL, p.BaseURL) == p.BaseURL {
			p.Key, err = s.key(p.Name, saved)
		}
		if err != nil && p.Key == "" {
			locked = fmt.Errorf("read the key of %s: %w; `staple login` saves it again", p.Name, err)
		} else if p.BaseURL != "" || p.Key != "" && !p.NeedsURL() {
			ready = append(ready, p.Provider)
		}
	}
	if len(ready) > 0 { // one locked key must not stop the other providers
		return ready, nil
	}
	return nil, locked
}

// Secrets names the variables that hold a provider's key.
func (s *Settings) Secrets() []string {
	var names []string
	for _, p := range s.Known() {
		if p.KeyEnv != "" {
			names = append(names, p.KeyEnv)
		}
	}
	return names
}

// Servers lists the MCP servers by name.
func (s *Settings) Servers() []mcp.Server {
	var servers []mcp.Server
	for _, name := range slices.Sorted(maps.Keys(s.MCP)) {
		server := s.MCP[name]
		server.Name = name
		servers = append(servers, server)
	}
	return servers
}
