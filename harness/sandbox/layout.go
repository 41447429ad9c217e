package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/staple/staple/harness/sandbox/nofollow"
)

// A view is what a command can do with a path.
type view int

const (
	hidden view = iota
	readable
	writable
	scratch // the session's temporary folder stands in for it
)

type rule struct {
	path string
	view view
}

// A layout is the file system as one command sees it, on either platform. The
// rule with the longest path decides, and among equals the later one.
type layout struct {
	rules   []rule
	pinned  []string // folders that must not be renamed, as a rule would then miss what is in them
	absent  []string // what must not be created; no rule can cover a path that is not there
	denied  []string // what was hidden, but the user could let a command have
	project string
	temp    string
	env     []string
}

func (b *Box) layout(ctx context.Context, c Command, found survey) (*layout, error) {
	if err := b.makeTemp(); err != nil {
		return nil, fmt.Errorf("make the temporary folder: %w", err)
	}
	l := &layout{project: b.Project, temp: b.Temp(), env: slices.Clone(c.Env)}
	b.addMachine(l)
	b.addCaches(l)
	l.add(writable, b.Session, b.Temp())
	if c.Access == ReadOnly {
		l.add(readable, b.Project)
	} else {
		l.add(writable, b.Project)
	}
	for _, path := range b.Hidden {
		// Staple may create a missing one at any moment, which a sweep would take
		// for planting. So the folder that it will be in is closed instead.
		if parent := Existing(path); parent != path && parent != b.Project {
			l.restrict(readable, parent)
		}
		l.restrict(hidden, path)
	}
	for _, path := range slices.Concat(b.Credentials(), found.sockets, hostSockets()) {
		if exists(path) {
			l.denied = append(l.denied, path)
			l.restrict(hidden, path)
		}
	}
	if c.Access == Writable {
		for _, path := range b.guards(ctx, found.repositories) {
			l.restrict(readable, path)
		}
	}
	slices.SortStableFunc(l.rules, func(a, b rule) int { return cmp.Compare(len(a.path), len(b.path)) })
	return l, ctx.Err()
}

func (b *Box) makeTemp() error {
	if err := os.MkdirAll(b.Session, 0o700); err != nil {
		return err
	}
	dir, err := nofollow.MakeDir(b.Session, filepath.Join(b.Temp(), ".home"), 0o700)
	if err != nil {
		return err
	}
	return dir.Close()
}

func (b *Box) addMachine(l *layout) {
	if b.Confined {
		l.add(readable, system()...)
		l.env = slices.DeleteFunc(l.env, func(variable string) bool { // any other may be the server's secret
			name, _, _ := strings.Cut(variable, "=")
			return !slices.Contains(strings.Fields("PATH LANG LC_ALL TZ TERM PAGER GIT_PAGER GIT_EDITOR NO_COLOR"), name)
		})
		l.env = append(l.env, "HOME=/tmp/.home")
		l.restrict(hidden, b.home)
		l.restrict(hidden, filepath.Dir(b.Project)) // other accounts' projects, if they lie in a system folder
	} else {
		l.add(readable, "/")
	}
	l.add(writable, hostTemp()...)
	if runtime.GOOS != "linux" {
		l.env = append(l.env, "TMPDIR="+cmp.Or(os.Getenv("TMPDIR"), b.Temp()))
		return
	}
	l.env = append(l.env, "TMPDIR=/tmp")
	l.add(scratch, "/tmp", Real("/var/tmp"))
	if b.Confined {
		return
	}
	// These are full of sockets, and a read-only mount does not stop a connection.
	for _, dir := range []string{"/run", "/var/run", "/mnt/wslg"} {
		l.restrict(hidden, Real(dir))
	}
	l.denied = append(l.denied, "/run/")
	// Version managers put folders under /run and /tmp on PATH.
	path := filepath.SplitList(os.Getenv("PATH"))
	for i, dir := range path {
		if filepath.IsAbs(dir) && !l.shows(dir) && !Within(b.Project, dir) {
			if path[i] = Real(dir); !l.shows(path[i]) && !b.Hides(path[i]) && filepath.Dir(path[i]) != "/" {
				l.add(readable, path[i])
			}
		}
	}
	l.env = append(l.env, "PATH="+strings.Join(path, ":"))
	if b.home != "" && !l.shows(b.home) && filepath.Dir(b.home) != "/" {
		l.add(readable, b.home)
	}
}

// addCaches shares the user's build caches, so that builds stay warm, and
// points the others at the temporary folder.
func (b *Box) addCaches(l *layout) {
	temp := "/tmp"
	if runtime.GOOS != "linux" {
		temp = b.Temp()
	}
	for _, c := range b.caches() {
		if b.shareable(c.dir) {
			l.add(writable, c.dir)
		} else if c.variable != "" {
			l.env = append(l.env, c.variable+"="+filepath.Join(temp, ".cache", strings.ToLower(c.variable)))
		}
	}
}

// add gives a view to those of paths that exist.
func (l *layout) add(v view, paths ...string) {
	for _, path := range paths {
		if exists(path) {
			l.rules = append(l.rules, rule{path, v})
		}
	}
}

// restrict narrows the view of path to v. It never widens one.
func (l *layout) restrict(v view, path string) {
	over := l.ruleFor(path)
	if over.view == scratch || over.view <= v {
		return
	}
	if !exists(path) {
		if over.view == writable {
			l.absent = append(l.absent, path)
		}
	} else {
		l.add(v, path)
	}
	for dir := filepath.Dir(path); over.view == writable && len(dir) > len(over.path); dir = filepath.Dir(dir) {
		if exists(dir) && !slices.Contains(l.pinned, dir) {
			l.pinned = append(l.pinned, dir)
		}
	}
}

func (l *layout) ruleFor(path string) rule {
	var best rule
	for _, r := range l.rules {
		if len(r.path) >= len(best.path) && Within(r.path, path) {
			best = r
		}
	}
	return best
}

// shows reports whether a command sees the machine's own path.
func (l *layout) shows(path string) bool {
	v := l.ruleFor(path).view
	return v == readable || v == writable
}
