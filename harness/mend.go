package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/prompt"
	"github.com/staple/staple/wire"
)

const (
	// maxMends bounds the repairs of one step. Each takes something out of the
	// view for good, so the next turn starts from where this one gave up.
	maxMends    = 10
	maxNames    = 10 // files that one note lists
	probeSystem = "This request only checks that its content is accepted. Reply with OK."
)

// remedies is what has been tried for one step.
type remedies struct {
	count     int
	compacted bool
}

// mend changes the view so that a refused request may succeed, and records the
// change in the reply. An error ends the turn, yet leaves the conversation
// able to take another message.
func (t *turn) mend(ctx context.Context, history *prompt.History, view *prompt.View, refusal *model.Error, tried *remedies) error {
	if tried.count++; tried.count > maxMends {
		return refusal
	}
	switch refusal.Fault {
	case model.Signature:
		return t.forget(view, refusal)
	case model.Blind:
		if t.state.Learnt.Blind {
			return refusal
		}
		t.state.Learnt.Blind, t.changed = true, true
		if images := history.NewImages(); images != nil {
			return t.drop(images, blindRefusal(names(images), t.Model.Name()))
		}
		t.notifyOnce(t.Model.Name() + " takes no images. Earlier ones are hidden from it, and return with a model that does.")
		return nil
	case model.Rejected, model.TooLarge:
		return t.investigate(ctx, history, view, refusal, tried)
	case model.Overflow:
		return t.shrink(ctx, history, view, refusal, tried)
	}
	return refusal
}

func (t *turn) forget(view *prompt.View, refusal *model.Error) error {
	if !view.Replays {
		return refusal
	}
	t.reply.add(wire.Note{}.Part(wire.ForgetPart))
	return nil
}

// shrink makes a request that is too long shorter: by a summary, or else
// without the new files, or else without the new message.
func (t *turn) shrink(ctx context.Context, history *prompt.History, view *prompt.View, refusal *model.Error, tried *remedies) error {
	switch {
	case !tried.compacted && history.Compactable():
		tried.compacted = true
		return t.compact(ctx, history, view.Tokens)
	case view.Files != nil:
		return t.drop(view.Files, fmt.Sprintf("%s did not fit in a request to %s: %s", names(view.Files), t.Model.Name(), refusal.Message))
	}
	return t.withdraw(history, fmt.Sprintf("The message does not fit in a request to %s: %s", t.Model.Name(), refusal.Message))
}

// investigate finds what a provider objects to. Its errors seldom say, so
// parts of the request are sent on their own.
func (t *turn) investigate(ctx context.Context, history *prompt.History, view *prompt.View, refusal *model.Error, tried *remedies) error {
	// The control: if even this is refused, nothing in the conversation is to blame.
	if control, err := t.probe(ctx); err != nil || control != nil {
		return refusal
	}
	fresh := slices.IndexFunc(view.Files, func(f prompt.Shown) bool { return f.Fresh })
	if fresh < 0 {
		fresh = len(view.Files)
	}
	var crowd []prompt.Shown // files that are sound, but too many together
	for _, suspects := range [][]prompt.Shown{view.Files[fresh:], view.Files[:fresh]} {
		culprits, refused, err := t.bisect(ctx, suspects)
		if err != nil {
			return err
		}
		if culprits != nil {
			return t.dropCulprits(view, culprits)
		}
		if refused {
			crowd = suspects
			break
		}
	}
	if crowd == nil && refusal.Fault == model.TooLarge {
		crowd = view.Files
	}
	if crowd == nil && 0 < fresh && fresh < len(view.Files) {
		all, err := t.probe(ctx, blocksOf(view.Files)...)
		if err != nil {
			return err
		}
		if all != nil {
			crowd = view.Files
		}
	}
	if files := prompt.Lighten(crowd); files != nil {
		return t.makeRoom(files, fmt.Sprintf("%s refused so many files in one request (%s)", t.Model.Name(), oneLine(refusal.Message)))
	}
	if refusal.Fault == model.TooLarge {
		return t.shrink(ctx, history, view, refusal, tried)
	}
	if view.Replays {
		return t.forget(view, refusal)
	}
	if words, _ := t.probe(ctx, textBlock("Text:\n"+prompt.Clip(history.Unanswered(), view.Tokens/2))); words != nil {
		return t.withdraw(history, fmt.Sprintf("%s refused the text of this turn: %s", t.Model.Name(), words.Message))
	}
	return refusal
}

// A culprit is a file that is refused on its own.
type culprit struct {
	file prompt.Shown
	why  string
}

// bisect finds the culprits among files, and reports whether they were
// refused as a group.
func (t *turn) bisect(ctx context.Context, files []prompt.Shown) (culprits []culprit, refused bool, err error) {
	if len(files) == 0 {
		return nil, false, nil
	}
	refusal, err := t.probe(ctx, blocksOf(files)...)
	if refusal == nil {
		return nil, false, err
	}
	if len(files) == 1 {
		return []culprit{{files[0], refusal.Message}}, true, nil
	}
	for half := range slices.Chunk(files, (len(files)+1)/2) {
		found, _, err := t.bisect(ctx, half)
		if err != nil {
			return nil, true, err
		}
		culprits = append(culprits, found...)
	}
	return culprits, true, nil
}

func blocksOf(files []prompt.Shown) []model.Block {
	var blocks []model.Block
	for _, f := range files {
		blocks = append(blocks, f.Blocks...)
	}
	return blocks
}

// probe sends blocks alone and returns the provider's refusal of them, if
// any. It hangs up at the first sign of an answer.
func (t *turn) probe(ctx context.Context, blocks ...model.Block) (*model.Error, error) {
	req := t.plainRequest(probeSystem, append([]model.Block{textBlock("Reply with OK.")}, blocks...)...)
	err := t.retry(ctx, func() error {
		call, hangUp := context.WithCancel(ctx)
		defer hangUp()
		if _, err := t.Model.Stream(call, req, func(model.Event) { hangUp() }); call.Err() == nil {
			return err
		}
		return ctx.Err()
	})
	refusal, ok := errors.AsType[*model.Error](err)
	if ok && slices.Contains([]model.Fault{model.Rejected, model.TooLarge, model.Blind, model.Overflow}, refusal.Fault) {
		return refusal, nil
	}
	return nil, err
}

// dropCulprits drops every appearance of each culprit, and hands a row back once.
func (t *turn) dropCulprits(view *prompt.View, culprits []culprit) error {
	var rows, reasons []string
	for _, c := range culprits {
		note := wire.Note{Text: fmt.Sprintf("%s was refused (%s)", c.file.Name, oneLine(c.why))}
		for _, f := range view.Files {
			if f.Ref == c.file.Ref {
				note.URLs = append(note.URLs, f.Ref)
			}
		}
		if c.file.Row != "" {
			reasons = append(reasons, note.Text)
			if !slices.Contains(rows, c.file.Row) {
				note.IDs, rows = []string{c.file.Row}, append(rows, c.file.Row)
			}
		}
		t.reply.add(note.Part(wire.DroppedPart))
	}
	if rows != nil {
		return &model.Error{Message: strings.Join(slices.Compact(reasons), "\n")}
	}
	return nil
}

// makeRoom drops sound files from a request that holds too much.
func (t *turn) makeRoom(files []prompt.Shown, why string) error {
	return t.drop(files, fmt.Sprintf("%s.\nNo longer shown to the model: %s. It can read them again with its tools.", why, names(files)))
}

// drop takes files out of the view. If one came with a message that has yet
// to be answered, that is handed back and the turn fails: the user meant the
// model to see it.
func (t *turn) drop(files []prompt.Shown, why string) error {
	note := wire.Note{Text: why}
	for _, f := range files {
		note.URLs = append(note.URLs, f.Ref)
		if f.Row != "" && !slices.Contains(note.IDs, f.Row) {
			note.IDs = append(note.IDs, f.Row)
		}
	}
	t.reply.add(note.Part(wire.DroppedPart))
	if note.IDs != nil {
		return &model.Error{Message: why}
	}
	return nil
}

// withdraw takes the turn's messages, and all since, out of the view, and
// hands them back. They would be refused again with every later message.
func (t *turn) withdraw(history *prompt.History, why string) error {
	t.reply.add(wire.Note{Text: why, IDs: history.Rows()}.Part(wire.DroppedPart))
	return &model.Error{Message: why}
}

func names(files []prompt.Shown) string {
	var list []string
	for _, f := range files[:min(len(files), maxNames)] {
		list = append(list, f.Name)
	}
	if more := len(files) - len(list); more > 0 {
		list = append(list, fmt.Sprintf("%d more", more))
	}
	return strings.Join(list, ", ")
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }
