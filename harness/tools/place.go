package tools

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/staple/staple/harness/sandbox"
	"github.com/staple/staple/harness/sandbox/nofollow"
	"github.com/staple/staple/wire"
)

type zone int

const (
	inProject zone = iota
	inSession
	outside
)

// A place is where a path really leads. Every decision is made about that, and
// the file is then opened from base without following a link.
type place struct {
	path string // absolute, with no links or ..
	base string
	name string // as the user and the model are shown it
	zone zone
}

// locate resolves a path from the model, refusing what no approval can open.
func (s *Set) locate(path string, mode wire.Mode) (place, error) {
	if path == "" {
		return place{}, errors.New("path is required")
	}
	if rest, ok := strings.CutPrefix(path+"/", "~/"); ok && !s.box.Confined {
		path = filepath.Join(sandbox.Home(), rest)
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(s.box.Project, path)
	}
	path = filepath.Clean(path)
	p := place{path: sandbox.Real(s.throughTemp(path, mode))}
	p.name = p.path
	switch {
	case s.unreachable(p.path):
		return p, s.refusal(path)
	case sandbox.Within(s.box.Session, p.path) && !s.projectInSession(p.path):
		p.zone, p.base = inSession, s.box.Session
	case sandbox.Within(s.box.Project, p.path) && !s.isCredential(p.path):
		p.zone, p.base = inProject, s.box.Project
		p.name, _ = filepath.Rel(p.base, p.base+p.path[len(p.base):])
		p.name = filepath.ToSlash(p.name)
	case s.box.Confined:
		return p, s.refusal(path)
	default:
		p.zone, p.base = outside, sandbox.Existing(filepath.Dir(p.path))
	}
	p.path = p.base + p.path[len(p.base):] // base as we spell it, where case is ignored
	return p, nil
}

// refusal names the path as it was given, so as to tell nothing of where it leads.
func (s *Set) refusal(path string) error {
	if s.box.Confined {
		return fmt.Errorf("%s is out of reach: on this server, tools use only the project and the session folder", path)
	}
	return fmt.Errorf("%s is private to Staple or to a running program, and no tool can use it", path)
}

func (s *Set) projectInSession(path string) bool {
	return sandbox.Within(s.box.Session, s.box.Project) && sandbox.Within(s.box.Project, path)
}

// unreachable covers processes' own folders too, as they show the keys in our environment.
func (s *Set) unreachable(path string) bool {
	process, ok := strings.CutPrefix(path, "/proc/")
	return s.box.Hides(path) || ok && process != "" && process[0] >= '0' && process[0] <= '9'
}

// isCredential is true of ~/.ssh and the like, where the project holds them.
func (s *Set) isCredential(path string) bool {
	return slices.ContainsFunc(s.box.Credentials(), func(secret string) bool {
		return sandbox.Within(secret, path) && sandbox.Within(s.box.Project, secret)
	})
}

// throughTemp lets /tmp mean to every tool what it means to sandboxed commands,
// unless the path can only be meant for the machine's own.
func (s *Set) throughTemp(path string, mode wire.Mode) string {
	rest, ok := strings.CutPrefix(path, "/tmp/")
	if !ok || runtime.GOOS != "linux" || mode == wire.ApproveAll && !s.box.Confined ||
		sandbox.Within(s.box.Project, path) || sandbox.Within(s.box.Session, path) {
		return path
	}
	private := filepath.Join(s.box.Temp(), rest)
	first, _, _ := strings.Cut(rest, "/")
	if info, err := os.Lstat(private); err == nil && info.Mode().IsRegular() || !exists("/tmp/"+first) && s.box.Usable(sandbox.Writable) == nil {
		return private
	}
	return path
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// askToLook is the question, if any, before reading or searching p.
func askToLook(verb string, p place, mode wire.Mode) *Ask {
	if p.zone != outside || mode == wire.ApproveAll {
		return nil
	}
	return &Ask{Reason: fmt.Sprintf("%s %s, which is outside the project?", verb, p.name), Outside: true}
}

func (p place) open() (*os.File, error) {
	file, err := nofollow.Open(p.base, p.path)
	return file, p.explain(err)
}

func (p place) isDir() bool {
	info, err := os.Lstat(p.path)
	return err == nil && info.IsDir()
}

// A missingError is fs.ErrNotExist in words that help the model on.
type missingError struct{ name string }

func (e missingError) Error() string {
	return e.name + " does not exist; search with a glob finds a file by name"
}

func (missingError) Unwrap() error { return fs.ErrNotExist }

func (p place) explain(err error) error {
	var failure *fs.PathError
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return missingError{p.name}
	case errors.As(err, &failure):
		return fmt.Errorf("%s: %w", p.name, failure.Err)
	}
	return err
}
