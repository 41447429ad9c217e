package modeltest

import (
	"net/http"
	"strings"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/wire"
)

// A Request is one model call, in the same form whichever API it came by.
type Request struct {
	API      model.API
	Model    string
	Effort   string
	System   string
	Tools    []model.Tool
	Messages []Message // neighbours of one role are joined, and results count as the user's
	Tokens   int       // the server's count of the input

	Header  http.Header
	Body    []byte
	Refusal string // why it was refused, or ""
}

// A Message is what one side said. The Replay of reasoning holds its signature.
type Message struct {
	Role   wire.Role
	Blocks []model.Block
	Plain  bool // its content was a plain string
}

// Text is the message's text and that of its results, a line apart.
func (m Message) Text() string {
	var texts []string
	for _, b := range m.Blocks {
		if b.Kind == model.Text || b.Kind == model.Result {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, "\n")
}

// Last is the newest message, or the zero Message.
func (r Request) Last() Message {
	if len(r.Messages) == 0 {
		return Message{}
	}
	return r.Messages[len(r.Messages)-1]
}

// Text is the Text of all messages, a line apart.
func (r Request) Text() string {
	var texts []string
	for _, m := range r.Messages {
		texts = append(texts, m.Text())
	}
	return strings.Join(texts, "\n")
}

// Blocks is every block of this kind in order, those inside results included.
func (r Request) Blocks(kind model.Kind) (found []model.Block) {
	for _, m := range r.Messages {
		for _, outer := range m.Blocks {
			for _, b := range append([]model.Block{outer}, outer.Files...) {
				if b.Kind == kind {
					found = append(found, b)
				}
			}
		}
	}
	return found
}

// Files is every image and PDF in order.
func (r Request) Files() []model.Block { return r.Blocks(model.File) }

func (r *Request) add(role wire.Role, plain bool, blocks ...model.Block) {
	if n := len(r.Messages); n > 0 && r.Messages[n-1].Role == role {
		r.Messages[n-1].Blocks, r.Messages[n-1].Plain = append(r.Messages[n-1].Blocks, blocks...), false
		return
	}
	r.Messages = append(r.Messages, Message{role, blocks, plain})
}
