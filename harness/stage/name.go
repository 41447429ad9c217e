package stage

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

const (
	maxStem      = 200 // bytes; with an extension and a number it is within every file system's 255
	maxExtension = 20
	maxID        = 64
)

// SafeNames turns file names into path elements that need no quoting in a
// shell and differ from each other, even on a file system that ignores case.
// Letters and digits of every script are kept, and so is the extension.
func SafeNames(names []string) []string {
	safe := make([]string, len(names))
	taken := map[string]bool{}
	for i, name := range names {
		stem, extension := split(clean(name))
		safe[i] = stem + extension
		for n := 2; taken[fold(safe[i])]; n++ {
			safe[i] = fmt.Sprintf("%s-%d%s", stem, n, extension)
		}
		taken[fold(safe[i])] = true
	}
	return safe
}

// SafeID turns the id of a message or a session into one path element. An
// ordinary id is unchanged; any other gains a hash, which keeps it apart.
func SafeID(id string) string {
	odd := func(r rune) bool { return r > unicode.MaxASCII || r == '.' }
	cleaned := clean(id)
	if cleaned == id && len(id) <= maxID && !strings.ContainsFunc(id, odd) {
		return id
	}
	sum := sha256.Sum256([]byte(id))
	return fmt.Sprintf("%s.%x", cut(cleaned, maxID), sum[:12])
}

func clean(name string) string {
	name = strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, norm.NFC.String(name))
	name = strings.TrimRight(name, ".") // Windows would drop them
	rest := strings.TrimLeft(name, "._-")
	switch {
	case rest == "":
		return "file"
	case strings.HasSuffix(name, "_."+rest):
		return "file." + rest // nothing but the extension survived
	case name[0] == '.' || name[0] == '-' || isDevice(name):
		return "_" + rest // neither hidden, nor an option, nor a device
	}
	return name
}

func isDevice(name string) bool {
	stem, _, _ := strings.Cut(strings.ToLower(name), ".")
	numbered := len(stem) == 4 && unicode.IsDigit(rune(stem[3])) && (stem[:3] == "com" || stem[:3] == "lpt")
	return numbered || slices.Contains([]string{"con", "prn", "aux", "nul"}, stem)
}

func split(name string) (stem, extension string) {
	if extension = path.Ext(name); len(extension) > maxExtension {
		extension = ""
	}
	stem = strings.TrimRight(cut(strings.TrimSuffix(name, extension), maxStem), ".")
	return cmp.Or(stem, "file"), extension
}

func cut(s string, bytes int) string { return strings.ToValidUTF8(s[:min(len(s), bytes)], "") }

func fold(s string) string { return strings.ToLower(strings.ToUpper(s)) }
