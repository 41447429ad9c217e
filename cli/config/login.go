package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/natefinch/atomic"
	"github.com/zalando/go-keyring"

	"github.com/staple/staple/wire"
)

const keyringService = "staple"

// A login is what `staple login` saved for one provider.
type login struct {
	URL       string `json:"url,omitzero"`
	Key       string `json:"key,omitzero"`
	InKeyring bool   `json:"inKeyring,omitzero"`
}

// loginPath also names the keyring's entry, so that two homes keep apart.
func (h Home) loginPath(provider string) string {
	return filepath.Join(h.keys(), url.QueryEscape(provider)+".json")
}

func (h Home) readLogin(provider string) (saved login, err error) {
	data, err := os.ReadFile(h.loginPath(provider))
	if errors.Is(err, fs.ErrNotExist) {
		return saved, nil
	} else if err != nil {
		return saved, err
	}
	if wire.Unmarshal(data, &saved) != nil { // its own error could quote the key
		return login{}, errors.New("its file is damaged")
	}
	return saved, nil
}

func (s *Settings) key(provider string, saved login) (string, error) {
	if !saved.InKeyring {
		return saved.Key, nil
	}
	if key, ok := s.unlocked.Load(provider); ok {
		return key.(string), nil
	}
	key, err := keyring.Get(keyringService, s.Home.loginPath(provider))
	if err == nil {
		s.unlocked.Store(provider, key)
	}
	return key, err
}

// Find returns the known provider of this name.
func (s *Settings) Find(name string) (Provider, error) {
	known := s.Known()
	if i := slices.IndexFunc(known, func(p Provider) bool { return p.Name == name }); i >= 0 {
		return known[i], nil
	}
	return Provider{}, fmt.Errorf("there is no provider %q; use anthropic, openai or compat, or name one in %s", name, s.Home.Settings())
}

// Login saves a provider's key and URL, and says where the key went: to the
// system's keyring, or where there is none to a file that only the user can read.
func (s *Settings) Login(name, key, address string) (where string, err error) {
	provider, err := s.Find(name)
	saved := login{URL: wire.Trim(address), Key: wire.Trim(key)}
	switch {
	case err != nil:
		return "", err
	case saved.URL == "" && provider.NeedsURL():
		return "", fmt.Errorf("%s needs a URL, such as http://localhost:11434/v1", name)
	case saved == login{}:
		return "", errors.New("the key is empty")
	case strings.ContainsFunc(saved.Key, func(r rune) bool { return r <= ' ' || r > '~' }):
		return "", errors.New("that is not a key: it holds a space, a line break or a letter outside ASCII")
	}
	path := s.Home.loginPath(name)
	where = path
	if saved.Key != "" && mayHaveKeyring() && keyring.Set(keyringService, path, saved.Key) == nil {
		saved.Key, saved.InKeyring, where = "", true, "the system keyring"
	}
	s.unlocked.Delete(name)
	if err := os.MkdirAll(s.Home.keys(), 0o700); err != nil {
		return "", err
	}
	return where, atomic.WriteFile(path, bytes.NewReader(wire.Marshal(saved))) // a new file is 0600
}

// Logout forgets what Login saved.
func (s *Settings) Logout(name string) error {
	path := s.Home.loginPath(name)
	if saved, _ := s.Home.readLogin(name); saved.InKeyring { // a damaged file is removed all the same
		if err := keyring.Delete(keyringService, path); err != nil && !errors.Is(err, keyring.ErrNotFound) {
			return err
		}
	}
	return os.RemoveAll(path)
}

// mayHaveKeyring keeps the D-Bus library from starting a bus where there is
// none, whose keyring would be gone with it.
func mayHaveKeyring() bool {
	return runtime.GOOS == "darwin" || runtime.GOOS == "windows" || os.Getenv("DBUS_SESSION_BUS_ADDRESS") != ""
}
