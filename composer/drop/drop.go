// Package drop reads the text that a terminal pastes when files are dropped on
// it. It never runs a shell and expands nothing but a leading ~.
package drop

import (
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// maxText is far more than the paths of one drop; longer text is not examined.
const maxText = 32 << 10

// A Finder turns written paths into real ones.
type Finder struct {
	Directory string // where relative paths start
	Home      string // what ~ stands for
	Drives    string // under WSL, where C: and its like are mounted
}

// Dropped returns the paths in a paste, in order, or nil unless it is wholly
// paths that exist. A bare name such as main.go is a word, not a drop.
func (f Finder) Dropped(text string) []string {
	return parse(text, func(word string) (string, bool) {
		if !anchored(word) {
			return "", false
		}
		return f.locate(word)
	})
}

// Named is Dropped for text that is known to name files, so bare names count.
// Text that names nothing comes back as one path, for opening it to explain.
func (f Finder) Named(text string) []string {
	if paths := parse(text, f.locate); paths != nil {
		return paths
	}
	return []string{f.absolute(text)}
}

// anchored reports whether word can only be meant as a path.
func anchored(word string) bool {
	for _, start := range []string{"/", "~/", "./", "../", "file:/", `\\`, `.\`, `..\`} {
		if strings.HasPrefix(word, start) {
			return true
		}
	}
	return hasDrive(word)
}

func hasDrive(path string) bool {
	return len(path) > 2 && unicode.IsLetter(rune(path[0])) && path[1] == ':' && (path[2] == '\\' || path[2] == '/')
}

func (f Finder) locate(word string) (string, bool) {
	return existing(f.absolute(word))
}

func (f Finder) absolute(word string) string {
	if path, ok := FromURL(word); ok {
		word = path
	}
	switch {
	case f.Drives != "" && hasDrive(word):
		return filepath.Join(f.Drives, strings.ToLower(word[:1]), strings.ReplaceAll(word[2:], `\`, "/"))
	case f.Drives != "" && strings.HasPrefix(word, `\\wsl`): // \\wsl.localhost\Debian\home\me
		parts := strings.SplitN(word, `\`, 5)
		return "/" + strings.ReplaceAll(parts[len(parts)-1], `\`, "/")
	case f.Home != "" && strings.HasPrefix(word, "~/"):
		return filepath.Join(f.Home, word[2:])
	case filepath.IsAbs(word):
		return word
	}
	return filepath.Join(f.Directory, word)
}

// FromURL is the path in a file: URL. Its host is ignored, because file
// managers put this machine's name there.
func FromURL(text string) (string, bool) {
	path, ok := strings.CutPrefix(text, "file:")
	if rest, hosted := strings.CutPrefix(path, "//"); hosted {
		path = rest[max(0, strings.IndexByte(rest, '/')):]
	}
	if !ok || !strings.HasPrefix(path, "/") {
		return "", false
	}
	if plain, err := url.PathUnescape(path); err == nil { // not url.Parse: some programs leave # and ? unescaped
		path = plain
	}
	if runtime.GOOS == "windows" && hasDrive(path[1:]) {
		path = path[1:]
	}
	return path, true
}

// existing is path if it exists, or else the one path that differs from it
// only in kinds of space and Unicode form. macOS writes U+202F into the names
// of screenshots, and some terminals paste a plain space for it.
func existing(path string) (string, bool) {
	if _, err := os.Lstat(path); err == nil || os.IsPermission(err) {
		return path, true
	}
	if !strings.ContainsFunc(path, func(r rune) bool { return r == ' ' || r > unicode.MaxASCII }) || filepath.Dir(path) == path {
		return "", false
	}
	folder, ok := existing(filepath.Dir(path))
	if !ok {
		return "", false
	}
	entries, _ := os.ReadDir(folder) // a folder that cannot be listed has no match
	name := filepath.Base(path)
	loose := loosen(name)
	var alike []string
	for _, entry := range entries {
		if entry.Name() == name {
			return filepath.Join(folder, name), true
		}
		if loosen(entry.Name()) == loose {
			alike = append(alike, entry.Name())
		}
	}
	if len(alike) != 1 {
		return "", false
	}
	return filepath.Join(folder, alike[0]), true
}

func loosen(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Zs, r) {
			return ' '
		}
		return r
	}, norm.NFC.String(name))
}
