package harness

import (
	"context"
	"fmt"

	"github.com/staple/staple/harness/prompt"
	"github.com/staple/staple/wire"
)

// smallWindow is the size, in tokens, below which the system prompt and the
// tools leave little room. Ollama's default is smaller, and overflows silently.
const smallWindow = 8000

// history is the conversation as it stands, with files as staging left them.
func (t *turn) history() *prompt.History {
	t.messages[t.at] = t.reply.snapshot()
	return prompt.Read(t.messages, t.req.ReplyID, t.notices)
}

// view builds the next request, first recording whatever it takes to fit.
func (t *turn) view(ctx context.Context) (*prompt.History, *prompt.View, error) {
	for ctx.Err() == nil {
		history := t.history()
		if err := t.setLimits(ctx, history); err != nil {
			return nil, nil, err
		}
		if planning := t.req.Mode == wire.ApprovePlan; planning != history.Planning() {
			t.reply.add(modeNote(t.req.Mode))
			continue
		}
		view := t.builder.Build(ctx, history)
		var err error
		switch excess, why := t.builder.Excess(view); {
		case ctx.Err() != nil:
		case view.Full:
			err = t.compact(ctx, history, 0)
		case excess != nil:
			err = t.makeRoom(excess, why)
		default:
			if window := t.builder.Limits.Window; window > 0 && window < max(smallWindow, view.Tokens) {
				t.notifyOnce(fmt.Sprintf("%s has a context window of only %d tokens, so a request may not fit. Give it a larger one if you can.", t.Model.Name(), window))
			}
			t.notifyOnce(view.Notices...)
			return history, view, t.saveState()
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return nil, nil, ctx.Err()
}

// setLimits tells the builder what the model takes, and refuses a new image
// if it is known to take none.
func (t *turn) setLimits(ctx context.Context, history *prompt.History) error {
	limits, images := t.Model.Limits(ctx), history.NewImages()
	if images != nil {
		if len(limits.ImageTypes) == 0 {
			return t.drop(images, blindRefusal(names(images), t.Model.Name()))
		}
		if t.state.Learnt.Blind { // its server may have gained a vision model since
			t.state.Learnt.Blind, t.changed = false, true
		}
	}
	if t.state.Learnt.Blind {
		limits.ImageTypes, limits.PDF = nil, false
	}
	t.builder.Limits, t.builder.Correction = limits, t.state.Learnt.Correction
	return nil
}
