// Package config finds Staple's folders and reads the user's settings and keys.
//
// Nothing is read from the project directory, so a cloned repository cannot
// choose a program to run or a place to send a key.
package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
)

// A Home is where Staple keeps things. Both folders may be the same.
type Home struct{ Config, Data string }

// findHome returns STAPLE_HOME or the platform's own folders. It creates nothing.
func findHome() (Home, error) {
	if dir := os.Getenv("STAPLE_HOME"); dir != "" {
		dir, err := filepath.Abs(dir)
		return Home{Config: dir, Data: dir}, err
	}
	config, err := os.UserConfigDir()
	if err != nil {
		return Home{}, fmt.Errorf("find the home folder: %w; set STAPLE_HOME", err)
	}
	data := config
	switch runtime.GOOS {
	case "darwin":
	case "windows":
		data = cmp.Or(os.Getenv("LocalAppData"), config)
	default:
		if data = os.Getenv("XDG_DATA_HOME"); !filepath.IsAbs(data) {
			home, err := os.UserHomeDir()
			if err != nil {
				return Home{}, fmt.Errorf("find the home folder: %w; set STAPLE_HOME", err)
			}
			data = filepath.Join(home, ".local", "share")
		}
	}
	return Home{Config: filepath.Join(config, "staple"), Data: filepath.Join(data, "staple")}, nil
}

// Settings is the path of the file that the user edits.
func (h Home) Settings() string { return filepath.Join(h.Config, "config.toml") }

// Store is the folder of rows and blobs.
func (h Home) Store() string { return filepath.Join(h.Data, "store") }

// Drafts is the folder of what has not been sent.
func (h Home) Drafts() string { return filepath.Join(h.Data, "drafts") }

// Private lists what tools must never read. It makes the folders that are
// filled later, since a sandbox can hide only what is there when it starts.
func (h Home) Private() []string {
	for _, dir := range []string{h.Drafts(), h.keys()} {
		_ = os.MkdirAll(dir, 0o700) // where that fails, nothing can be saved either
	}
	return []string{h.Store(), h.Drafts(), h.Settings(), h.keys()}
}

// keys is a folder, so that a key saved later is hidden from a running command too.
func (h Home) keys() string { return filepath.Join(h.Config, "keys") }
