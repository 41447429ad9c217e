// Package model speaks to language models: Anthropic Messages, OpenAI
// Responses and OpenAI-compatible Chat Completions.
//
// It translates and classifies. What goes into a request, and what to do when
// one fails, is for package harness to decide.
package model

import (
	"context"
	"encoding/json"
	"time"

	"github.com/staple/staple/wire"
)

// A Model is one model at one endpoint.
type Model interface {
	// Name is "provider/name".
	Name() string
	// Limits says what the model takes. It never waits on the network for a
	// model in the built-in table.
	Limits(ctx context.Context) Limits
	// Stream makes one call, without retrying, and reports the reply to emit
	// as it arrives. Only a finish event from the provider makes it succeed.
	// It fails with the context's error or an *Error.
	Stream(ctx context.Context, req Request, emit func(Event)) (Outcome, error)
}

// A Request is everything that one call sends. The same Request always gives
// the same bytes, and a longer history only appends to them.
type Request struct {
	System   string
	Tools    []Tool
	Messages []Message // user and assistant in turn, the user first and last
	Effort   string    // "" or wire.DefaultEffort leaves it to the provider
	CacheKey string    // the same for every call of one conversation
}

// A Tool is a function that the model may call.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"schema"` // JSON Schema of its input
}

// A Message is what one side says in one go. In a user message the results of
// the previous message's calls come first.
type Message struct {
	Role   wire.Role
	Blocks []Block
}

// A Kind says which fields of a Block are in use.
type Kind int

// The kinds of block.
const (
	Text      Kind = iota // Text
	File                  // Name, MediaType and Data of an image or a PDF
	Reasoning             // Text, which may be empty
	Call                  // CallID, Name and Input
	Result                // CallID, Text, Files and Failed
)

// A Block is one piece of a message.
type Block struct {
	Kind      Kind
	Text      string
	Name      string
	MediaType string
	Data      []byte
	CallID    string
	Input     json.RawMessage // always a JSON object
	Files     []Block
	Failed    bool
	// Replay is set by Stream, and sent back only to the origin that made it.
	// Reasoning without it is never sent.
	Replay *wire.Replay
}

// An Event is progress on the reply's block number Index. Blocks are numbered
// from 0 in the order of their first event, and may overlap.
type Event struct {
	Index int
	// Block has Kind, and for a Call its CallID and Name. Until Done, its Text
	// is only what is new; with Done it is the whole block.
	Block Block
	Done  bool
	// BadInput holds a finished Call's arguments when they are not a JSON
	// object. Block.Input is then {}.
	BadInput string
}

// An Outcome is how a call that succeeded ended.
type Outcome struct {
	Stop   Stop
	Tokens wire.Tokens
}

// A Stop is why the model stopped. Calls are run because they are present,
// never because of this.
type Stop int

// The stops.
const (
	Finished Stop = iota
	TooLong       // it ran out of output tokens or of window
	Refused       // the provider's safety check ended it
	Paused        // it asks to be called again
)

// Limits is what a model takes in one request. Zero means unknown or no limit.
type Limits struct {
	Window       int      // tokens
	MaxOutput    int      // tokens
	ImageTypes   []string // none for a model that is known to be blind
	ImageSide    int      // pixels
	ImageBytes   int      // of one image, before base64
	Images       int
	PDF          bool // it reads PDFs as documents
	Pages        int
	RequestBytes int
	Efforts      []string // besides wire.DefaultEffort
	Price        Price
}

// A Price is in US dollars for a million tokens. Zero means unknown.
type Price struct {
	Input      float64 `toml:"input"`
	Output     float64 `toml:"output"`
	CacheRead  float64 `toml:"cache_read,omitzero"`
	CacheWrite float64 `toml:"cache_write,omitzero"`
}

// Cost is what t costs in US dollars.
func (p Price) Cost(t wire.Tokens) float64 {
	fresh := t.InputTokens - t.CachedInputTokens - t.CacheWriteTokens
	return (float64(fresh)*p.Input + float64(t.OutputTokens)*p.Output +
		float64(t.CachedInputTokens)*p.CacheRead + float64(t.CacheWriteTokens)*p.CacheWrite) / 1e6
}

// A Fault is what kind of thing went wrong, and so what can mend it.
type Fault int

// The faults.
const (
	Rejected  Fault = iota // the request was refused, perhaps for one of its files
	Passing                // overload, a rate limit, a broken or silent stream: try again
	BadKey                 // the key is missing or wrong
	Fatal                  // no credit, no such model, nothing listening: tell the user
	Overflow               // the prompt outgrew the window
	TooLarge               // the body is over a byte limit
	Blind                  // the model takes no images
	Signature              // replayed reasoning was refused
)

// An Error is a failed call.
type Error struct {
	Fault      Fault
	Message    string        // for the user; it never holds a key
	RetryAfter time.Duration // how long the provider asked to be left alone

	absent bool // no connection could be made
}

func (e *Error) Error() string { return e.Message }
