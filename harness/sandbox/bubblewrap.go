package sandbox

import (
	"os"
	"slices"
	"strings"
)

// isolation is the namespaces of every command. With process numbers of its
// own it cannot see another's environment, and nothing outlives it.
func isolation() []string {
	return strings.Fields("--unshare-user --unshare-pid --unshare-ipc --unshare-uts --unshare-cgroup-try --cap-drop ALL --die-with-parent")
}

// bubblewrap is the command line that runs what follows it in l.
func (b *Box) bubblewrap(l *layout, background bool) ([]string, error) {
	program, err := Program("bwrap", b.Project)
	if err != nil {
		return nil, err
	}
	join := b.loopback.join(program, b.Project, background)
	args := slices.Concat(join, []string{program}, isolation())
	if join == nil {
		args = append(args, "--unshare-net")
	}
	return slices.Concat(args, l.mounts(), []string{"--chdir", b.Project, "--"}), nil
}

func (l *layout) mounts() []string {
	var args, seal []string
	rules := l.rules
	if rules[0] == (rule{"/", readable}) {
		args, rules = []string{"--ro-bind", "/", "/"}, rules[1:]
	} else {
		seal = []string{"--remount-ro", "/"}
	}
	args = append(args, "--dev", "/dev", "--proc", "/proc")
	for _, r := range rules {
		switch r.view {
		case readable:
			args = append(args, "--ro-bind", r.path, r.path)
		case scratch:
			args = append(args, "--bind", l.temp, r.path)
		case writable:
			// A mount point cannot be renamed, even once another mount covers it.
			// Covering the pins keeps the folder on one mount, so that files can
			// still be moved and linked across them.
			bind := []string{"--bind", r.path, r.path}
			args = append(args, bind...)
			unpinned := len(args)
			for _, dir := range l.pinned {
				if l.ruleFor(dir) == r {
					args = append(args, "--ro-bind", dir, dir)
				}
			}
			if len(args) > unpinned {
				args = append(args, bind...)
			}
		case hidden:
			if info, err := os.Stat(r.path); err == nil && info.IsDir() {
				args = append(args, "--tmpfs", r.path)
				if l.ruleFor(r.path) == r {
					seal = append(seal, "--remount-ro", r.path) // last, after the mount points in it are made
				}
			} else if err == nil {
				args = append(args, "--dev-bind", os.DevNull, r.path)
			}
		}
	}
	return append(args, seal...)
}

// hostSockets lists the unix sockets that are bound to a path on Linux.
func hostSockets() []string {
	table, _ := os.ReadFile("/proc/net/unix")
	bound := map[string]bool{}
	var sockets []string
	for line := range strings.Lines(string(table)) {
		_, path, found := strings.Cut(strings.TrimSuffix(line, "\n"), " /")
		if !found || bound[path] || strings.Contains(line[:len(line)-len(path)], " @") {
			continue
		}
		bound[path] = true
		if info, err := os.Stat("/" + path); err == nil && info.Mode().Type() == os.ModeSocket {
			sockets = append(sockets, Real("/"+path))
		}
	}
	return sockets
}
