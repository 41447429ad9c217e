package model

import (
	"crypto/rand"
	"encoding/json"
	"encoding/json/jsontext"
	"strings"

	"github.com/staple/staple/wire"
)

// A reply turns one API's events into Events and an Outcome.
type reply struct {
	origin  string
	emit    func(Event)
	callIDs map[string]bool // of the whole conversation
	blocks  int
	outcome Outcome
	// finished is set by the provider's finish event, and closed by the last
	// event worth waiting for.
	finished, closed bool
}

func newReply(origin string, history []Message, emit func(Event)) *reply {
	r := &reply{origin: origin, emit: emit, callIDs: map[string]bool{}}
	for _, m := range history {
		for _, b := range m.Blocks {
			if b.Kind == Call {
				r.callIDs[b.CallID] = true
			}
		}
	}
	return r
}

// A draft is a block that is still arriving.
type draft struct {
	reply *reply
	index int
	head  Block
	text  strings.Builder // for a call, its arguments
}

// begin announces a block. A call gets an id of its own if the server gave
// none, or numbers every reply's calls from the same start.
func (r *reply) begin(head Block) *draft {
	if head.Kind == Call {
		if head.CallID == "" || r.callIDs[head.CallID] {
			head.CallID = "call_" + rand.Text()
		}
		r.callIDs[head.CallID] = true
	}
	d := &draft{reply: r, index: r.blocks, head: head}
	r.blocks++
	r.emit(Event{Index: d.index, Block: head})
	return d
}

func (d *draft) add(text string) {
	if text == "" {
		return
	}
	d.text.WriteString(text)
	b := d.head
	b.Text = text
	d.reply.emit(Event{Index: d.index, Block: b})
}

// settle adds whatever of the block's whole text never came as a delta.
func (d *draft) settle(whole string) {
	if rest, ok := strings.CutPrefix(whole, d.text.String()); ok {
		d.add(rest)
	}
}

// end gives out the whole block, with replay as its Replay's data if there is any.
func (d *draft) end(replay []byte) {
	e := Event{Index: d.index, Block: d.head, Done: true}
	if d.head.Kind != Call {
		e.Block.Text = d.text.String()
	} else if e.Block.Input = d.input(); e.Block.Input == nil {
		e.Block.Input = []byte("{}")
		if !blank(d.text.String()) {
			e.BadInput = d.text.String()
		}
	}
	if replay != nil {
		e.Block.Replay = &wire.Replay{Origin: d.reply.origin, Data: string(replay)}
	}
	d.reply.emit(e)
}

// input is a call's arguments in the compact form that storing them leaves
// alone, or nil if they are not a JSON object that can be kept.
func (d *draft) input() json.RawMessage {
	value := jsontext.Value(d.text.String())
	if value.Kind() != '{' || wire.CheckDepth(value) != nil || !value.IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) {
		return nil
	}
	return wire.Marshal(value)
}

// spelling is a call's arguments as the model wrote them, where they are sound
// and input spells them otherwise. A prompt cache matches only the former.
func (d *draft) spelling() string {
	if input := d.input(); input != nil && string(input) != d.text.String() {
		return d.text.String()
	}
	return ""
}
