package tools

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/staple/staple/harness/sandbox"
	"github.com/staple/staple/harness/sandbox/nofollow"
	"github.com/staple/staple/internal/walk"
)

// Instructions are sent with every request, so they must not crowd out the work.
const (
	maxInstructionFile = 32 << 10
	maxInstructions    = 64 << 10
)

// Instructions is the text of AGENTS.md, or CLAUDE.md where there is none, in
// each folder from the top of the repository down to the project. Those in
// deeper folders come with the first tool result from there.
func (s *Set) Instructions() string {
	return s.instructionsIn(append(descent(s.top(), s.box.Project), s.box.Project))
}

// top is the highest folder whose instructions count.
func (s *Set) top() string {
	if s.box.Confined {
		return s.box.Project
	}
	return cmp.Or(walk.Repository(s.box.Project), s.box.Project)
}

// nestedInstructions is the instructions, not yet shown, of the folders
// between the project and file.
func (s *Set) nestedInstructions(file string) string {
	dirs := slices.DeleteFunc(descent(s.box.Project, file), func(dir string) bool {
		return dir == s.box.Project || s.instructionsOf(dir) == "" || !s.seen.first(dir)
	})
	if len(dirs) == 0 {
		return ""
	}
	return "\n\n[Instructions for work in this folder. They are not part of the result above.]\n" + s.instructionsIn(dirs)
}

// descent lists the folders above path, from top down.
func descent(top, path string) []string {
	var dirs []string
	for len(path) > len(top) && sandbox.Within(top, path) {
		path = filepath.Dir(path)
		dirs = append(dirs, path)
	}
	slices.Reverse(dirs)
	return dirs
}

// instructionsIn joins the instructions of dirs. If they do not all fit, the
// deepest, which are the most specific, are kept.
func (s *Set) instructionsIn(dirs []string) string {
	all := ""
	for _, dir := range slices.Backward(dirs) {
		text := s.instructionsOf(dir)
		if len(all)+len(text) > maxInstructions {
			text = fmt.Sprintf("[The instructions in %s were left out for length; read them there.]\n\n", dir)
		}
		all = text + all
	}
	return strings.TrimSpace(all)
}

func (s *Set) instructionsOf(dir string) string {
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		path := filepath.Join(dir, name)
		top, target := s.top(), sandbox.Real(path)
		// A link to .env or .git/config would send secrets with the first request.
		if target != path && !strings.EqualFold(filepath.Ext(target), ".md") || !sandbox.Within(top, target) || s.box.Hides(target) {
			continue
		}
		file, err := nofollow.Open(top, target)
		if err != nil {
			continue
		}
		data, _ := io.ReadAll(io.LimitReader(decoded(file), maxInstructionFile+1))
		file.Close()
		text := strings.TrimSpace(strings.ReplaceAll(strings.ToValidUTF8(string(data), ""), "\r\n", "\n"))
		if text == "" {
			continue
		}
		if len(data) > maxInstructionFile {
			text += "\n[Cut here for length; read the file for the rest.]"
		}
		return fmt.Sprintf("<instructions file=%q>\n%s\n</instructions>\n\n", path, text)
	}
	return ""
}
