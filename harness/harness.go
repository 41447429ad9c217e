// Package harness runs one turn of a coding agent: it stages the user's files,
// builds the prompt, calls the model, runs its tools and recovers from
// refusals. It needs no service and no screen.
//
// Stream serves a web app built on the AI SDK. Run is the same turn for a
// caller that keeps its own journal, as Staple's service does.
package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"mime/multipart"
	"time"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/prompt"
	"github.com/staple/staple/harness/stage"
	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/wire"
)

// A Harness is an agent's parts. It holds no state, so it may be shared, or
// made afresh for each turn. Only Host and Model are required.
type Harness struct {
	Host  Host
	Model model.Model
	// System replaces Staple's own system prompt. The project's instructions
	// follow either, and a conversation keeps the prompt that it began with.
	System       string
	StageMessage StageHook // nil means stage.Default
	Files        Files     // nil means that tools' images go into the reply as data: URLs
	SignedURLs   stage.SignedURLs
	Tools        MoreTools // nil means only Staple's own
	// Copies keeps the copies of files that are made for models. Share one
	// between the turns of Run; nil keeps them on disk with each session, as
	// Stream always does.
	Copies *prompt.Copies

	backoff time.Duration // before the first retry, where a test needs it shorter
}

// A StageHook writes a user message's files into the session folder.
type StageHook = stage.Hook

// MoreTools lists further tools, such as MCP servers', and says why any are
// missing; the user is told each reason once. It is asked before each model
// call, so it should be quick.
type MoreTools func(context.Context) (found []tools.Tool, problems []string)

// Files is the app's storage. A reference is any URL but a data:, http: or
// https: one, and must always mean the same bytes.
type Files interface {
	// Open reads the file that a part's URL refers to, if the user may read it.
	// It fails with fs.ErrNotExist when there is no such file.
	Open(ctx context.Context, url string) (io.ReadCloser, error)
	// Put stores a file that a tool returned, and gives its reference.
	Put(ctx context.Context, data []byte) (url string, err error)
}

// A Request is one turn to run. A session runs one turn at a time; that is
// for the caller to see to.
type Request struct {
	SessionID string
	Messages  []wire.Message // the whole conversation, oldest first
	// ReplyID names the reply. If Messages holds it, that reply is continued.
	ReplyID string
	// Uploads are more files of the last user message, sent beside it.
	Uploads []*multipart.FileHeader
	Extra   json.RawMessage // the app's context, for the hook
	Restage bool            // stage every message's files again
	Mode    wire.Mode       // "" means wire.ApproveAuto
	Effort  string

	Compact bool   // only replace the history by a summary
	Command string // only run this command of the user's own, outside the sandbox
}

// A Journal is where a turn's reply goes. No call begins after Run returns.
type Journal interface {
	// Apply records a change to the reply, and never blocks. Calls come from
	// several goroutines, but one at a time.
	Apply(wire.Delta)
	// Sync returns once all changes so far are stored. It is called before a
	// tool runs and after a receipt, and an error ends the turn.
	Sync(ctx context.Context) error
	// Queued lists the user rows that no turn has taken. It is asked before each
	// step and before ending; a wire.ReceiptPart with their ids claims them.
	Queued(ctx context.Context) ([]wire.Message, error)
	// Settings gives what the user has chosen since the turn began. It is asked
	// before each step and each tool call; a zero value changes nothing.
	Settings(ctx context.Context) (m model.Model, effort string, mode wire.Mode, err error)
	// Measured reports what one model call used.
	Measured(tokens wire.Tokens, costUSD float64, context wire.Context)
}

// An Outcome is how a turn ended. The zero Outcome is success.
type Outcome struct {
	// Asking means that a call waits for approval. Put the answer in its part,
	// and Run again with the same ReplyID, in this process or another.
	Asking  bool
	Ending  wire.Ending
	Failure wire.Failure
}

// stopGrace is how long a stopped turn may take to wind down by itself, so
// that a killed command's last output is kept.
const stopGrace = 60 * time.Millisecond

// Run runs a turn. A failure is written into the reply as a wire.ErrorPart.
// Cancelling ctx stops the turn: Run returns within 100 ms, whatever a tool or
// a hook is doing, and leaves every part settled.
func (h *Harness) Run(ctx context.Context, req Request, j Journal) Outcome {
	t := newTurn(h, req, j)
	done := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				done <- fmt.Errorf("internal error: %v", cause)
			}
		}()
		done <- t.run(ctx)
	}()
	select {
	case err := <-done:
		return t.reply.end(ctx, err)
	case <-ctx.Done():
	}
	select {
	case <-done: //nolint:errcheck // the stop is the outcome, whatever the turn made of it
	case <-time.After(stopGrace):
	}
	return t.reply.end(ctx, ctx.Err())
}

// Accepts refuses the files of a new message if the model is known to take no
// images and one of them is an image.
func (h *Harness) Accepts(ctx context.Context, files []wire.Part) error {
	for _, f := range files {
		if f.Route != wire.Staged && wire.IsImage(f.MediaType) && len(h.Model.Limits(ctx).ImageTypes) == 0 {
			return wire.Invalid("%s", blindRefusal(f.Filename, h.Model.Name()))
		}
	}
	return nil
}

func blindRefusal(files, modelName string) string {
	return fmt.Sprintf("%s was not sent: %s takes no images. Choose a model that does, or remove the image.", files, modelName)
}

// Changes is what these turns did to the project's files.
func (h *Harness) Changes(ctx context.Context, sessionID string, turnIDs []string) (wire.Changes, error) {
	session, err := h.Host.Open(ctx, sessionID)
	if err != nil {
		return wire.Changes{}, err
	}
	return session.Undo.Changes(ctx, turnIDs)
}

// Undo takes back what these turns did to the project's files. Add a System
// row with a wire.UndoPart afterwards, so that the model knows.
func (h *Harness) Undo(ctx context.Context, sessionID string, turnIDs []string) (wire.Changes, error) {
	session, err := h.Host.Open(ctx, sessionID)
	if err != nil {
		return wire.Changes{}, err
	}
	return session.Undo.Revert(ctx, turnIDs)
}

// ChangedTurns lists, oldest first, the replies whose changes can be undone.
func (h *Harness) ChangedTurns(ctx context.Context, sessionID string) ([]string, error) {
	session, err := h.Host.Open(ctx, sessionID)
	if err != nil {
		return nil, err
	}
	return session.Undo.Turns(), nil
}
