package harness

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/wire"
)

// runCalls runs the model's calls in order, until one needs approval.
func (t *turn) runCalls(ctx context.Context) error {
	reply := t.reply.snapshot()
	for _, index := range waiting(reply) {
		if err := t.runCall(ctx, index, reply.Parts[index], nil); err != nil {
			return err
		}
	}
	return nil
}

// runCall settles the call p, at index, or asks about it. An error ends the
// turn; the tool's own errors are for the model.
func (t *turn) runCall(ctx context.Context, index int, p wire.Part, approved *tools.Ask) error {
	tool, ok := t.tools[p.Tool()]
	if !ok {
		available := strings.Join(slices.Sorted(maps.Keys(t.tools)), ", ")
		t.reply.set(index, failed(p, fmt.Sprintf("There is no tool %q now. The tools are: %s.", p.Tool(), available)))
		return nil
	}
	if err := t.follow(ctx); err != nil {
		return err
	}
	call := tools.Call{ID: p.ToolCallID, Input: p.Input, Mode: t.req.Mode, Approved: approved}
	call.Always = approved != nil && approved.AllowAlways && p.Approval.Always
	review, err := tool.Review(ctx, call)
	p.Title = cmp.Or(review.Title, p.Title)
	if err != nil {
		return t.settle(ctx, index, p, tools.Result{}, err)
	}
	if review.Ask != nil && approved == nil {
		return t.ask(ctx, index, p, *review.Ask)
	}
	t.reply.set(index, p)
	if err := t.reply.sync(ctx); err != nil {
		return fmt.Errorf("save the conversation: %w", err)
	}

	var result tools.Result
	run := func() { result, err = t.execute(ctx, tool, call, index, p) }
	if !review.Writes {
		run()
	} else if untracked := t.session.Undo.Track(ctx, t.req.ReplyID, run, review.Paths...); untracked != nil && ctx.Err() == nil {
		t.notifyOnce("Undo: " + untracked.Error())
	}
	if ask, ok := errors.AsType[*tools.Ask](err); ok && ctx.Err() == nil {
		return t.ask(ctx, index, p, *ask)
	}
	return t.settle(ctx, index, p, result, err)
}

// execute runs a tool, showing its progress until it returns and no longer.
func (t *turn) execute(ctx context.Context, tool tools.Tool, call tools.Call, index int, p wire.Part) (tools.Result, error) {
	var mu sync.Mutex
	running := true
	call.Progress = func(tail string) {
		mu.Lock()
		defer mu.Unlock()
		if running {
			p.State, p.Preliminary, p.Output = wire.OutputAvailable, true, wire.Marshal(wire.Result{Text: tail})
			t.reply.set(index, p)
		}
	}
	defer func() {
		mu.Lock()
		defer mu.Unlock()
		running = false
	}()
	return tool.Run(ctx, call)
}

func (t *turn) settle(ctx context.Context, index int, p wire.Part, result tools.Result, err error) error {
	switch {
	case err != nil && ctx.Err() != nil:
		return ctx.Err() // the call is settled as interrupted, with its progress
	case err != nil:
		t.reply.set(index, failed(p, err.Error()))
		return nil
	}
	output := wire.Result{Text: result.Text, Diff: result.Diff, ExitCode: result.ExitCode}
	for _, file := range result.Files {
		if part, err := t.keepResult(ctx, file); err != nil {
			output.Text += fmt.Sprintf("\n[%s could not be shown: %v]", file.Name, err)
		} else {
			output.Files = append(output.Files, part)
		}
	}
	p.State, p.Output = wire.OutputAvailable, wire.Marshal(output)
	t.reply.set(index, p)
	return nil
}

// keepResult stores a file that a tool returned.
func (t *turn) keepResult(ctx context.Context, file wire.Attachment) (wire.Part, error) {
	info, err := encode.Check(ctx, file.MediaType, file.Data)
	if err != nil {
		return wire.Part{}, err
	}
	part := filePart(encode.File{Name: file.Name, Info: info, Route: wire.Native, Bytes: int64(len(file.Data))})
	if t.Files == nil {
		part.URL = wire.DataURL(file.MediaType, file.Data)
		return part, nil
	}
	part.URL, err = t.Files.Put(ctx, file.Data)
	return part, err
}

// runCommand runs the user's own command. Its changes are the user's, so undo
// leaves them alone.
func (t *turn) runCommand(ctx context.Context) error {
	at := slices.IndexFunc(t.session.Tools, func(tool tools.Tool) bool { return tool.Spec().Name == "shell" })
	if at < 0 {
		return errors.New("commands cannot be run here")
	}
	shell := t.session.Tools[at]
	p := wire.Part{
		Type: toolType("shell"), State: wire.InputAvailable, ToolCallID: wire.UserCall + rand.Text(),
		Title: t.req.Command, Input: wire.Marshal(map[string]string{"command": t.req.Command}),
	}
	index := t.reply.add(p)
	if err := t.reply.sync(ctx); err != nil {
		return fmt.Errorf("save the conversation: %w", err)
	}
	call := tools.Call{ID: p.ToolCallID, Input: p.Input, Mode: wire.ApproveAll}
	var result tools.Result
	_, err := shell.Review(ctx, call)
	if err == nil {
		result, err = t.execute(ctx, shell, call, index, p)
	}
	return cmp.Or(t.settle(ctx, index, p, result, err), ctx.Err())
}
