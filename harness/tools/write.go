package tools

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/harness/sandbox/nofollow"
	"github.com/staple/staple/harness/undo"
	"github.com/staple/staple/wire"
)

// maxEditBytes is far past any source file; an edit holds several copies in memory.
const maxEditBytes = 8_000_000

var errPlanMode = errors.New("plan mode is read-only; describe the change, and the user will leave plan mode to have it made")

type writeInput struct {
	Path    string  `json:"path"`
	Content *string `json:"content"`
}

func (s *Set) write(ctx context.Context, call Call, in writeInput) (action, error) {
	if in.Content == nil {
		return action{}, errors.New("content is required; give an empty string for an empty file")
	}
	return s.change(ctx, call, in.Path, func(old *original) (string, string, error) {
		text := *in.Content
		if strings.Count(old.text, "\r\n")*2 > strings.Count(old.text, "\n") {
			text = withCRLF(text)
		}
		switch {
		case old.missing:
			return text, "Created " + old.name + ".", nil
		case !old.known && old.text != "":
			return text, fmt.Sprintf("Replaced %s, which held %s that you had not read.", old.name, encode.Size(int64(len(old.text)))), old.accepts(text)
		}
		return text, "Replaced " + old.name + ".", old.accepts(text)
	})
}

// An original is a file as it is before a change.
type original struct {
	place
	document
	mode    fs.FileMode
	missing bool
	known   bool // the model has read it
}

// A revision gives a file's new text, and a report for the model.
type revision func(old *original) (text, report string, err error)

// change plans to give the file at path the text that revise makes.
func (s *Set) change(ctx context.Context, call Call, path string, revise revision) (action, error) {
	p, err := s.locate(path, call.Mode)
	if err != nil {
		return action{}, err
	}
	if call.Mode == wire.ApprovePlan && p.zone != inSession {
		return action{}, errPlanMode
	}
	review := Review{Title: p.name, Ask: s.askToChange(ctx, p, call.Mode)}
	if p.zone == inProject {
		review.Writes, review.Paths = true, []string{p.path}
	}
	r, err := s.revise(p, revise)
	if err != nil && review.Ask != nil && review.Ask.Outside {
		// Why it fails would tell the model about a file that it may not read.
		return action{review, func() (Result, error) { return Result{}, err }}, nil
	}
	if err != nil {
		return action{}, err
	}
	if review.Ask != nil {
		review.Ask.Diff = r.Diff
	}
	return action{review, func() (Result, error) {
		if p.zone == inSession {
			_ = os.MkdirAll(p.base, 0o700) // Write reports what is wrong
		}
		if err := nofollow.Write(p.base, p.path, r.data, r.mode); err != nil {
			return Result{}, p.explain(err)
		}
		s.seen.record(p.path, r.data)
		r.Text += s.nestedInstructions(p.path)
		return r.Result, nil
	}}, nil
}

func (s *Set) askToChange(ctx context.Context, p place, mode wire.Mode) *Ask {
	switch {
	case mode == wire.ApproveAll || p.zone == inSession:
		return nil
	case p.zone == outside:
		return &Ask{Reason: fmt.Sprintf("Change %s, which is outside the project? This cannot be undone.", p.name), Outside: true}
	case s.box.Guards(ctx, p.path):
		return &Ask{Reason: fmt.Sprintf("Change %s? It can make git or your shell run a program.", p.name)}
	case mode == wire.ApproveAsk:
		return &Ask{Reason: fmt.Sprintf("Change %s?", p.name)}
	}
	return nil
}

// A revised file is ready to be written.
type revised struct {
	Result
	data []byte
	mode fs.FileMode
}

func (s *Set) revise(p place, revise revision) (revised, error) {
	old, err := s.original(p)
	if err != nil {
		return revised{}, err
	}
	text, report, err := revise(old)
	if errors.Is(err, fs.ErrNotExist) {
		return revised{}, err
	} else if err != nil {
		return revised{}, fmt.Errorf("%s was not changed: %w", p.name, err)
	}
	if len(text) > maxEditBytes {
		return revised{}, fmt.Errorf("%s would be over %s; make it with a shell command", p.name, encode.Size(maxEditBytes))
	}
	before := &old.text
	if old.missing {
		before = nil
	}
	data, err := old.with(text)
	return revised{Result{Text: report, Diff: undo.Diff(p.name, before, &text)}, data, old.mode}, err
}

func (s *Set) original(p place) (*original, error) {
	old := &original{place: p}
	file, err := p.open()
	if errors.Is(err, fs.ErrNotExist) {
		if old.missing = true; p.zone == inSession {
			old.mode = 0o600
		}
		return old, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, p.explain(err)
	}
	data, err := io.ReadAll(io.LimitReader(file, maxEditBytes+1))
	known, stale := s.seen.compare(p.path, data)
	switch {
	case err != nil:
		return nil, p.explain(err)
	case len(data) > maxEditBytes:
		return nil, fmt.Errorf("%s is over %s; change it with a shell command", p.name, encode.Size(maxEditBytes))
	case info.Mode()&0o222 == 0:
		return nil, fmt.Errorf("%s is read-only; if it is meant to be changed, chmod it first", p.name)
	case stale:
		return nil, fmt.Errorf("%s has changed on disk since you read it; read it again, then repeat the change", p.name)
	}
	if old.document, err = parseDocument(data); err != nil {
		return nil, fmt.Errorf("%s was not changed: %w", p.name, err)
	}
	old.mode, old.known = info.Mode(), known
	return old, nil
}
