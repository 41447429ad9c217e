// Package tools holds what the agent can do to a project, and decides what
// needs the user's approval.
package tools

import (
	"context"
	"encoding/json"

	"github.com/staple/staple/wire"
)

// A Tool is one thing that the agent can do.
type Tool interface {
	Spec() Spec
	// Review says what a call would do and whether it must be approved first,
	// changing nothing. An error refuses the call and is shown to the model.
	Review(ctx context.Context, call Call) (Review, error)
	// Run carries out a call that Review let through or the user approved. It
	// returns promptly once ctx ends. An error is shown to the model, unless
	// it is an *Ask.
	Run(ctx context.Context, call Call) (Result, error)
}

// A Spec is what the model is told about a tool.
type Spec struct {
	Name        string
	Description string
	Schema      json.RawMessage // JSON Schema of its input
}

// A Call is one use of a tool.
type Call struct {
	ID    string
	Input json.RawMessage
	Mode  wire.Mode
	// Approved is the question that the user said yes to, or nil. It permits
	// only what that question asked.
	Approved *Ask
	Always   bool              // the user also said not to ask again
	Progress func(tail string) // receives the newest output of a running call; may be nil
}

// A Review is a call as the user sees it beforehand.
type Review struct {
	Title  string // one line: the path, pattern or command
	Writes bool   // it may change the project's files
	Ask    *Ask   // nil when it may run at once
	// Paths lists the only files that it writes, where that is known. Undo
	// then records just those, even ones that git ignores.
	Paths []string
}

// An Ask is a question for the user. Run returns one as its error when the
// sandbox has blocked a command that could run outside it.
type Ask struct {
	Reason      string `json:"reason"`
	Diff        string `json:"diff,omitzero"`
	AllowAlways bool   `json:"allowAlways,omitzero"`
	Outside     bool   `json:"outside,omitzero"` // yes means leaving the sandbox or the project
	Output      string `json:"output,omitzero"`  // of the blocked run, for the model if the answer is no
}

func (a *Ask) Error() string { return a.Reason }

// A Result is what a call gave.
type Result struct {
	Text     string
	Files    []wire.Attachment // images and PDFs, already through package encode
	Diff     string
	ExitCode int
}
