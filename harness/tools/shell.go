package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/staple/staple/harness/sandbox"
	"github.com/staple/staple/wire"
)

const (
	defaultTimeout  = 120     // seconds; enough for most test suites, yet a hang is noticed
	maxTimeout      = 1800    // anything longer belongs in the background
	timeoutCode     = 124     // as timeout(1) exits
	maxCommandBytes = 120_000 // Linux takes no argument over 128 KiB
)

type shellInput struct {
	Command    string  `json:"command"`
	Timeout    float64 `json:"timeout"`
	Background bool    `json:"background"`
	Outside    bool    `json:"outside"`
	Stop       int     `json:"stop"`
}

func (s *Set) shell(ctx context.Context, call Call, in shellInput) (action, error) {
	switch {
	case in.Stop != 0 && in.Command != "":
		return action{}, errors.New("give command or stop, not both")
	case in.Stop != 0:
		return action{Review{Title: fmt.Sprintf("stop job %d", in.Stop)}, func() (Result, error) { return s.jobs.stop(in.Stop) }}, nil
	case strings.TrimSpace(in.Command) == "":
		return action{}, errors.New("command is required")
	case len(in.Command) > maxCommandBytes || strings.ContainsRune(in.Command, 0):
		return action{}, fmt.Errorf("a command has at most %d bytes and no NUL; write a script and run that", maxCommandBytes)
	case in.Timeout < 0:
		return action{}, errors.New("timeout is a positive number of seconds")
	}
	access, ask, err := s.trust(call, in)
	if err != nil {
		return action{}, err
	}
	return action{Review{Title: in.Command, Writes: access != sandbox.ReadOnly, Ask: ask}, func() (Result, error) {
		if call.Always && call.Approved != nil && call.Approved.AllowAlways {
			if err := s.rules.add(in.Command, call.Approved.Outside); err != nil {
				return Result{}, fmt.Errorf("the command was not run, as the answer \"always\" could not be saved: %w", err)
			}
		}
		command := sandbox.Command{Script: in.Command, Access: access, Background: in.Background, Env: s.commandEnv()}
		run := s.foreground
		if in.Background {
			run = s.background
		}
		result, blocked, err := run(ctx, command, call, in)
		return s.offerOutside(call, result, blocked, err)
	}}, nil
}

// trust is the approval table for commands: how a call runs, and what is asked first.
func (s *Set) trust(call Call, in shellInput) (sandbox.Access, *Ask, error) {
	access := sandbox.Writable
	if call.Mode == wire.ApprovePlan {
		access = sandbox.ReadOnly
	}
	approvedOutside := call.Approved != nil && call.Approved.Outside
	if access != sandbox.ReadOnly && !s.box.Confined && (call.Mode == wire.ApproveAll || approvedOutside || s.rules.allow(in.Command, true)) {
		return sandbox.Trusted, nil, nil
	}
	unusable := s.box.Usable(access)
	switch {
	case unusable != nil && s.box.Confined:
		return 0, nil, fmt.Errorf("this server runs no commands, as it has no sandbox: %w", unusable)
	case unusable != nil && access == sandbox.ReadOnly:
		return 0, nil, fmt.Errorf("plan mode runs no commands without a sandbox (%w); use read and search", unusable)
	case in.Outside && access == sandbox.ReadOnly:
		return 0, nil, errPlanMode
	case unusable != nil:
		return sandbox.Trusted, s.askToRun(fmt.Sprintf("Run this with no sandbox? There is none: %v.", unusable), true), nil
	case !s.box.Confined && in.Outside:
		return sandbox.Trusted, s.askToRun("Run this outside the sandbox?", true), nil
	case s.box.Confined && (call.Mode == wire.ApproveAll || approvedOutside):
		return sandbox.Trusted, nil, nil
	case s.box.Confined && in.Outside:
		return sandbox.Trusted, &Ask{Reason: "Let this change git's own files? On this server it stays in the sandbox.", Outside: true}, nil
	case call.Mode == wire.ApproveAsk && !s.rules.allow(in.Command, false):
		return access, s.askToRun("Run this command?", false), nil
	}
	return access, nil, nil
}

func (s *Set) askToRun(reason string, outside bool) *Ask {
	return &Ask{Reason: reason, Outside: outside, AllowAlways: s.rules != ""}
}

// offerOutside turns a run that the sandbox blocked into a question, where a yes could help.
func (s *Set) offerOutside(call Call, result Result, blocked string, err error) (Result, error) {
	if err != nil || blocked == "" {
		return result, err
	}
	result.Text += fmt.Sprintf("\n[The sandbox blocked this command: %s.]", blocked)
	if s.box.Confined || call.Mode == wire.ApprovePlan {
		return result, nil
	}
	ask := s.askToRun(fmt.Sprintf("The sandbox blocked this command: %s. Run it again outside?", blocked), true)
	ask.Output = result.Text
	return Result{}, ask
}

// commandEnv also turns off what would wait for a person.
func (s *Set) commandEnv() []string {
	return append(Environ(s.secrets), "TERM=dumb", "NO_COLOR=1", "PAGER=cat", "GIT_PAGER=cat", "GIT_EDITOR=true", "GIT_TERMINAL_PROMPT=0")
}

func (s *Set) foreground(ctx context.Context, command sandbox.Command, call Call, in shellInput) (Result, string, error) {
	seconds := min(cmp.Or(in.Timeout, defaultTimeout), maxTimeout)
	limited, cancel := context.WithTimeout(ctx, time.Duration(seconds*float64(time.Second)))
	defer cancel()
	out := &output{session: s.box.Session, progress: call.Progress}
	defer out.close()
	command.Output = out
	process, err := s.box.Start(limited, command)
	if err != nil {
		return Result{}, "", err
	}
	exit := process.Wait()
	switch {
	case ctx.Err() != nil:
		return Result{Text: out.text(), ExitCode: exit.Code}, "", ctx.Err()
	case limited.Err() != nil && exit.Code != 0:
		note := fmt.Sprintf("\n[Killed after %g s. Give a longer timeout, or set background for what is meant to keep running.]", seconds)
		return Result{Text: strings.TrimSpace(out.text() + note), ExitCode: timeoutCode}, "", nil
	}
	result, blocked := ended(process, exit, out.text())
	return result, blocked, nil
}

// ended is the result of a command that ran to its end, and what blocked it, if anything did.
func ended(process *sandbox.Process, exit sandbox.Exit, text string) (Result, string) {
	blocked := ""
	if exit.Code != 0 {
		blocked = process.Blocked(text)
		text += fmt.Sprintf("\n[Exit code %d.]", exit.Code)
	}
	if len(exit.SetAside) > 0 {
		blocked = fmt.Sprintf("it made %s, which could run a program later and now ends in .blocked", strings.Join(exit.SetAside, ", "))
	}
	return Result{Text: cmp.Or(strings.TrimLeft(text, "\n"), "[No output. Exit code 0.]"), ExitCode: exit.Code}, blocked
}
