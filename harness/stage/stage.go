// Package stage puts a message's files where the agent's tools can open them.
//
// The transcript keeps what the user sent. The session folder holds copies
// that the agent may change, and the model is told their paths.
package stage

import (
	"context"
	"encoding/json"
	"io"

	"github.com/staple/staple/wire"
)

// A Hook stages the files of one user message, before the model sees it. It
// runs once for each message that has files. If it fails nothing is recorded,
// and it runs again at the next turn.
type Hook func(ctx context.Context, in Input) (Output, error)

// Input is what a Hook is given.
type Input struct {
	Message wire.Message // a copy: changing it changes nothing
	Files   []File       // in the order sent
	Writer  *Writer
	Extra   json.RawMessage // the app's context for this request
	Session Session
}

// A Session is the conversation that files are staged for.
type Session struct {
	ID  string
	Dir string // the real path of /session
}

// Output is what a Hook did.
type Output struct {
	Files []Staged
	// Notice follows the message in the model's view, for as long as the
	// message is in it. It gives paths and short descriptions, never contents.
	Notice string
}

// A File is one of a message's files, however it travelled.
type File struct {
	Name      string // as the user gave it
	SafeName  string // one path element, unlike any other in its message
	MediaType string
	Size      int64
	// Open reads the file from its start, as often as needed. It fails with
	// fs.ErrNotExist when the bytes have been lost.
	Open func(ctx context.Context) (io.ReadCloser, error)
}

// Staged is a file in the session folder.
type Staged struct {
	Path      string // the real path, which tools open
	MediaType string
	Size      int64
}
