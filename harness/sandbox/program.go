package sandbox

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Within reports whether path is dir or lies under it. Both must be clean.
func Within(dir, path string) bool {
	if dir == "" || len(path) < len(dir) || !samePath(dir, path[:len(dir)]) {
		return false
	}
	return len(path) == len(dir) || os.IsPathSeparator(path[len(dir)]) || os.IsPathSeparator(dir[len(dir)-1])
}

// samePath allows for the file systems of macOS and Windows, which ignore case.
func samePath(a, b string) bool {
	return a == b || runtime.GOOS != "linux" && strings.EqualFold(a, b)
}

// maxLinks is how many links in a row the kernel follows before it gives up.
const maxLinks = 40

// Real resolves the links in an absolute path, which need not exist: it is
// where a file created at path would be.
func Real(path string) string {
	missing := ""
	for links := 0; path != "" && links < maxLinks; {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return filepath.Join(resolved, missing)
		}
		parent := filepath.Dir(path)
		if target, err := os.Readlink(path); err == nil {
			if links++; !filepath.IsAbs(target) {
				dir, _ := filepath.EvalSymlinks(parent) // it exists, since the link does
				target = filepath.Join(dir, target)
			}
			path = target
			continue
		}
		if parent == path {
			break
		}
		path, missing = parent, filepath.Join(filepath.Base(path), missing)
	}
	return filepath.Join(path, missing)
}

// Existing is path if it exists, or else the nearest folder above it that does.
func Existing(path string) string {
	for !exists(path) && path != filepath.Dir(path) {
		path = filepath.Dir(path)
	}
	return path
}

// Home is the user's home folder with its links resolved, or "".
func Home() string {
	home, _ := os.UserHomeDir()
	return Real(home)
}

// Program finds name on PATH, passing over relative entries and anything in
// project, where a cloned repository could have put it.
func Program(name, project string) (string, error) {
	for _, dir := range searchPath() {
		path, err := exec.LookPath(filepath.Join(dir, name))
		if err != nil {
			continue
		}
		system := dir == "/usr/bin" || dir == "/bin" // trusted even when the project is /
		if system || !Within(project, Real(dir)) && !Within(project, Real(path)) {
			return path, nil
		}
	}
	return "", fmt.Errorf("%s is not installed", name)
}

func searchPath() []string {
	return slices.DeleteFunc(filepath.SplitList(os.Getenv("PATH")), func(dir string) bool { return !filepath.IsAbs(dir) })
}

// Git prepares a git command in dir for reading the index, objects or config.
// Such a command runs nothing that the repository configures: the file monitor
// is off, and no protocol is left by which to fetch a missing object.
func Git(ctx context.Context, project, dir string, args ...string) (*exec.Cmd, error) {
	git, err := Program("git", project)
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, git, append([]string{"--no-pager", "--no-replace-objects", "-c", "core.fsmonitor="}, args...)...)
	cmd.Dir = dir
	cmd.Env = []string{"GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1", "GIT_OPTIONAL_LOCKS=0", "PATH=" + filepath.Dir(git)}
	for name := range strings.FieldsSeq("HOME XDG_CONFIG_HOME GIT_CONFIG_GLOBAL USERPROFILE SYSTEMROOT") {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	return cmd, nil
}
