package tools

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/staple/staple/harness/sandbox"
	"github.com/staple/staple/wire"
)

// A Workspace is where one conversation's tools work.
type Workspace struct {
	Project string // the project directory
	Session string // this conversation's folder; tools may read and change it without asking
	Private string // this conversation's private state; tools never reach it
	Rules   string // the file, outside the project, of its "always" answers
	// Hidden is Staple's store, keys, config, drafts and other sessions: never
	// reachable, even inside Project. Project and Session are reachable inside it.
	Hidden []string
	// Secrets names variables that commands never inherit, beside those that
	// Environ knows.
	Secrets []string
	// Confined is for a server with several accounts. Whatever the mode or
	// approval, tools reach only Project and Session, commands also see the
	// read-only system, and with no sandbox there is no shell.
	Confined bool
}

// A Set is the tools of one conversation. It is safe for concurrent use.
type Set struct {
	box     *sandbox.Box
	secrets []string
	seen    seen
	rules   rules
	jobs    jobs
}

// New makes the tools for w. It starts nothing and creates no file.
func New(w Workspace) *Set {
	policy := sandbox.Policy{Project: absolute(w.Project), Session: absolute(w.Session), Confined: w.Confined}
	for _, path := range append([]string{w.Private, w.Rules}, w.Hidden...) {
		policy.Hidden = append(policy.Hidden, absolute(path))
	}
	return &Set{box: sandbox.New(policy), secrets: w.Secrets, seen: seen(w.Private), rules: rules(w.Rules)}
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil && path != "" {
		return full
	}
	return path
}

// Tools is read, write, edit, search and shell. Their order and specs never
// vary, so that a provider's prompt cache stays valid.
func (s *Set) Tools() []Tool {
	return []Tool{
		tool[readInput]{readSpec, s.read},
		tool[writeInput]{writeSpec, s.write},
		tool[editInput]{editSpec, s.edit},
		tool[searchInput]{searchSpec, s.search},
		tool[shellInput]{shellSpec, s.shell},
	}
}

// Close ends the background commands and waits until they are gone.
func (s *Set) Close() error {
	s.jobs.stopAll()
	s.box.Close()
	return nil
}

// An action is a call that has been checked and can be carried out.
type action struct {
	Review
	run func() (Result, error)
}

// A tool plans each call once for Review and again for Run, so an approval
// counts only if the question would still be the same.
type tool[Input any] struct {
	spec func() Spec
	plan func(context.Context, Call, Input) (action, error)
}

func (t tool[Input]) Spec() Spec { return t.spec() }

func (t tool[Input]) Review(ctx context.Context, call Call) (Review, error) {
	a, err := t.action(ctx, call)
	return a.Review, err
}

func (t tool[Input]) Run(ctx context.Context, call Call) (Result, error) {
	a, err := t.action(ctx, call)
	switch {
	case err != nil:
		return Result{}, err
	case ctx.Err() != nil:
		return Result{}, ctx.Err()
	case a.Ask != nil && (call.Approved == nil || call.Approved.Reason != a.Ask.Reason || call.Approved.Diff != a.Ask.Diff):
		return Result{}, a.Ask
	}
	return a.run()
}

func (t tool[Input]) action(ctx context.Context, call Call) (action, error) {
	var in Input
	if len(call.Input) > 0 {
		if err := wire.Unmarshal(call.Input, &in); err != nil {
			return action{}, fmt.Errorf("the input does not match the schema of %s: %w", t.spec().Name, err)
		}
	}
	return t.plan(ctx, call, in)
}
