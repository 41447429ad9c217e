package sandbox

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/staple/staple/harness/sandbox/nofollow"
)

// sweep renames the git data made since the survey before that could run a
// program, and whatever was made of the paths in absent. It deletes nothing.
func (b *Box) sweep(ctx context.Context, before survey, absent []string) []string {
	planted := slices.DeleteFunc(slices.Clone(absent), func(path string) bool { return !exists(path) })
	after, _ := b.survey(ctx) // it fails only if the project is gone
	for b.unlock(after.unlisted, before.unlisted) {
		after, _ = b.survey(ctx)
	}
	for _, repository := range after.repositories {
		if before.covered(repository) || b.inert(ctx, repository, before) {
			continue
		}
		if !samePath(filepath.Base(repository), ".git") {
			repository = filepath.Join(repository, "HEAD")
		}
		planted = append(planted, repository)
	}
	for _, path := range planted {
		b.setAside(path)
	}
	return planted
}

// unlock gives the owner back the right to list folders that a command took it
// from, and reports whether there were any.
func (b *Box) unlock(unlisted, already []string) bool {
	root, err := os.OpenRoot(b.Project)
	if err != nil {
		return false
	}
	defer root.Close()
	unlocked := false
	for _, dir := range unlisted {
		relative, _ := filepath.Rel(b.Project, dir)
		if info, err := root.Lstat(relative); err == nil && info.IsDir() && info.Mode()&0o500 != 0o500 && !slices.Contains(already, dir) {
			unlocked = root.Chmod(relative, info.Mode()|0o500) == nil || unlocked
		}
	}
	return unlocked
}

// covered reports whether a repository was there before, and so was read-only.
// A link cannot be made so, and counts only while it leads to the same place.
func (s survey) covered(repository string) bool {
	return s.targets[repository] == Real(repository)
}

// inert reports whether a new repository is as `git init` or `git clone` leaves
// one, with no hook and no setting that names a program, or is a worktree or
// submodule of one that was there before.
func (b *Box) inert(ctx context.Context, repository string, before survey) bool {
	data := gitDir(repository)
	if data != repository {
		// Git recorded these in the old repository, where no command can write.
		registered := follow(filepath.Join(data, "gitdir"), "", "") == repository
		return slices.ContainsFunc(before.repositories, func(old string) bool {
			return registered && Within(old, data) || Within(filepath.Join(old, "modules"), data)
		})
	}
	entries, err := os.ReadDir(data)
	if err != nil || slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		name := strings.ToLower(entry.Name())
		return entry.Type() == os.ModeSymlink || slices.Contains(strings.Fields("commondir modules worktrees rebase-merge"), name)
	}) {
		return false
	}
	hooks, err := os.ReadDir(filepath.Join(data, "hooks"))
	if err != nil && !os.IsNotExist(err) || slices.ContainsFunc(hooks, func(hook os.DirEntry) bool { return filepath.Ext(hook.Name()) != ".sample" }) {
		return false
	}
	config := filepath.Join(data, "config")
	if !exists(config) {
		return true
	}
	settings, err := b.settings(ctx, "/", "--no-includes", "--file", config)
	return err == nil && !slices.ContainsFunc(settings, func(s setting) bool { return !inertSetting(s) })
}

func inertSetting(s setting) bool {
	const inert = `core.repositoryformatversion core.filemode core.bare core.logallrefupdates core.ignorecase
core.precomposeunicode core.symlinks core.autocrlf extensions.objectformat extensions.refstorage
user.name user.email commit.gpgsign remote.url remote.fetch branch.remote branch.merge`
	section, _, _ := strings.Cut(s.key, ".")
	return slices.Contains(strings.Fields(inert), section+filepath.Ext(s.key)) && !strings.Contains(s.value, "::") // ext:: runs a program
}

func (b *Box) setAside(path string) {
	base := b.Project
	if !Within(base, path) {
		base = filepath.Dir(path)
	}
	dir, err := nofollow.Dir(base, filepath.Dir(path))
	if err != nil { // a link was put in the way, so that is what goes
		if parent := filepath.Dir(path); parent != base {
			b.setAside(parent)
		}
		return
	}
	defer dir.Close()
	if info, err := dir.Stat("."); err == nil && info.Mode()&0o200 == 0 {
		_ = dir.Chmod(".", info.Mode()|0o200) // or the rename fails too
	}
	name := filepath.Base(path) + ".blocked"
	for n := 2; exists(filepath.Join(filepath.Dir(path), name)); n++ {
		name = fmt.Sprintf("%s.blocked%d", filepath.Base(path), n)
	}
	_ = dir.Rename(filepath.Base(path), name) // the user is told of the path either way
}
