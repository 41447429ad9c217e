package sandbox

import (
	"bytes"
	"context"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/staple/staple/harness/sandbox/nofollow"
	"github.com/staple/staple/internal/walk"
)

// Git runs what its hooks and settings name, with no sandbox, the next time
// that the user (or their prompt) runs it. So all git data that exists is
// read-only to commands. A mount cannot cover what does not exist yet, so a
// sweep after each command sets aside whatever new data could run a program.

// A survey is what the project holds that a sandbox must cover.
type survey struct {
	repositories []string          // each .git, and each folder that git would take for a bare repository
	targets      map[string]string // where each of those leads
	sockets      []string
	unlisted     []string // folders whose permissions could be hiding either
}

func (b *Box) survey(ctx context.Context) (survey, error) {
	var mu sync.Mutex
	var found survey
	note := func(list *[]string, relative string) {
		mu.Lock()
		defer mu.Unlock()
		*list = append(*list, filepath.Join(b.Project, relative))
	}
	err := walk.All(ctx, b.Project, func(d *walk.Dir) {
		dir := filepath.Join(b.Project, d.Path)
		if b.Hides(dir) || Within(b.Session, dir) && dir != b.Project {
			d.Entries = nil
		} else if d.Err != nil {
			note(&found.unlisted, d.Path)
		}
		bare := false
		d.Entries = slices.DeleteFunc(d.Entries, func(entry fs.DirEntry) bool {
			switch {
			case samePath(entry.Name(), ".git"):
				note(&found.repositories, d.Join(entry.Name()))
				return true
			case samePath(entry.Name(), "HEAD"):
				bare = hasGitData(dir)
			case entry.Type() == fs.ModeSocket:
				note(&found.sockets, d.Join(entry.Name()))
			}
			return false
		})
		if bare {
			note(&found.repositories, d.Path)
		}
	})
	slices.Sort(found.repositories)
	found.targets = map[string]string{}
	for _, repository := range found.repositories {
		found.targets[repository] = Real(repository)
	}
	return found, err
}

// hasGitData reports whether dir has what, beside HEAD, makes it a repository.
func hasGitData(dir string) bool {
	return exists(filepath.Join(dir, "commondir")) || exists(filepath.Join(dir, "objects")) && exists(filepath.Join(dir, "refs"))
}

// Guards reports whether writing to path, whose links are resolved, could make
// git or a login shell run a program.
func (b *Box) Guards(ctx context.Context, path string) bool {
	if Within(b.Project, b.home) && Within(b.home, path) && strings.HasPrefix(path[len(b.home):], string(filepath.Separator)+".") {
		return true
	}
	var repositories []string
	for child := path; len(child) > len(b.Project); child = filepath.Dir(child) {
		dir, name := filepath.Dir(child), strings.ToLower(strings.TrimRight(filepath.Base(child), ". ")) // as some file systems read it
		hasHead := isFile(filepath.Join(dir, "HEAD"))
		switch {
		case name == ".git",
			child == path && samePath(filepath.Base(child), "HEAD"),
			hasHead && (name == "objects" || name == "refs" || name == "commondir"):
			return true // it is, or could complete, a repository
		case hasHead && hasGitData(dir):
			repositories = append(repositories, dir)
		}
		if git := filepath.Join(dir, ".git"); exists(git) {
			repositories = append(repositories, git)
		}
	}
	return slices.ContainsFunc(b.guards(ctx, repositories), func(guard string) bool { return Within(guard, path) })
}

func isFile(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && !info.IsDir()
}

// guards lists what decides which programs git runs in these repositories, and
// in the one that holds the project.
func (b *Box) guards(ctx context.Context, repositories []string) []string {
	if top := walk.Repository(b.Project); top != "" && top != b.Project {
		repositories = append(repositories[:len(repositories):len(repositories)], filepath.Join(top, ".git"))
	}
	var guards []string
	for _, repository := range repositories {
		data, workTree := gitDir(repository), repository
		if samePath(filepath.Base(repository), ".git") {
			workTree = filepath.Dir(repository)
		}
		common := follow(filepath.Join(data, "commondir"), "", data)
		files, hookDirs := b.configured(ctx, workTree)
		guards = slices.Concat(guards, []string{repository, data, common}, files)
		for _, dir := range append(hookDirs, filepath.Join(common, "hooks")) {
			guards = append(guards, dir)
			hooks, _ := os.ReadDir(dir)
			for _, hook := range hooks {
				if hook.Type() == fs.ModeSymlink {
					guards = append(guards, filepath.Join(dir, hook.Name()))
				}
			}
		}
	}
	for i, guard := range guards {
		guards[i] = Real(guard)
	}
	slices.Sort(guards)
	return slices.Compact(guards)
}

// gitDir is the folder that a .git names: itself, or that of a worktree or submodule.
func gitDir(repository string) string {
	return follow(repository, "gitdir: ", Real(repository))
}

// follow reads the path that the file at pointer holds after prefix. If there
// is no such file, it returns otherwise.
func follow(pointer, prefix, otherwise string) string {
	const maxPointer = 8 << 10 // a path
	dir := filepath.Dir(pointer)
	file, err := nofollow.Open(dir, pointer)
	if err != nil {
		return otherwise
	}
	defer file.Close()
	data, _ := io.ReadAll(io.LimitReader(file, maxPointer))
	return Real(resolve(dir, strings.TrimPrefix(strings.TrimRight(string(data), "\r\n"), prefix)))
}

func resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// configured lists the files that git reads settings from in dir, and the hook
// folders that those name.
func (b *Box) configured(ctx context.Context, dir string) (files, hookDirs []string) {
	settings, _ := b.settings(ctx, dir, "--includes") // what git cannot read, it cannot act on
	for _, s := range settings {
		origin := resolve(dir, s.file)
		files = append(files, origin)
		if rest, ok := strings.CutPrefix(s.value, "~/"); ok {
			s.value = filepath.Join(b.home, rest)
		}
		switch {
		case s.value == "":
		case s.key == "core.hookspath":
			hooks := resolve(dir, s.value)
			if filepath.Base(hooks) == "_" { // husky's stubs, which run the scripts beside them
				hooks = filepath.Dir(hooks)
			}
			hookDirs = append(hookDirs, hooks)
		case s.key == "core.fsmonitor" && strings.Contains(s.value, "/"):
			files = append(files, resolve(dir, s.value))
		case strings.HasPrefix(s.key, "include") && strings.HasSuffix(s.key, ".path"):
			files = append(files, resolve(filepath.Dir(origin), s.value))
		}
	}
	return files, hookDirs
}

type setting struct{ file, key, value string }

// configTimeout ends a git that has been pointed at a pipe.
const configTimeout = 10 * time.Second

func (b *Box) settings(ctx context.Context, dir string, args ...string) ([]setting, error) {
	ctx, cancel := context.WithTimeout(ctx, configTimeout)
	defer cancel()
	cmd, err := Git(ctx, b.Project, dir, append([]string{"config", "--list", "--show-origin", "-z"}, args...)...)
	if err != nil {
		return nil, err
	}
	out, err := cmd.Output()
	var settings []setting
	for fields := bytes.Split(out, []byte{0}); len(fields) >= 2; fields = fields[2:] {
		if file, ok := strings.CutPrefix(string(fields[0]), "file:"); ok {
			key, value, _ := strings.Cut(string(fields[1]), "\n")
			settings = append(settings, setting{file, key, value})
		}
	}
	return settings, err
}
