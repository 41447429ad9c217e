package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/term"

	"github.com/staple/staple/client"
	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/wire"
)

// stopWait bounds the goodbye to a server that may be the reason for the interrupt.
const stopWait = 2 * time.Second

const noScreen = "Nobody can approve this, because Staple is running with no screen. " +
	"Do without it, or tell the user to run again with --approve all."

// A headlessTurn follows a turn for `staple run`.
type headlessTurn struct {
	client     *client.Client
	asJSON     bool
	id, cursor string
	watching   bool // the turn is another process's

	log     client.Log
	open    []string // the rows that have not been written in full, in order
	written map[string]bool
	printer printer
	failure string
}

// skipHistory moves the cursor past what is there already.
func (t *headlessTurn) skipHistory(ctx context.Context) error {
	page, err := t.client.Newest(ctx, t.id, 0, 1)
	for err == nil && len(page.Messages) == wire.MaxPageRows { // a service that only reads forwards
		page, err = t.client.Read(ctx, t.id, page.Cursor)
	}
	t.cursor = page.Cursor
	if t.watching = err == nil && !page.Status.Ended() && !asking(page.Messages); t.watching {
		warn("a turn is running in this conversation; it gets this message at its next step")
	}
	return err
}

func asking(messages []wire.Message) bool {
	return slices.ContainsFunc(messages, func(m wire.Message) bool { _, ok := m.Asking(); return ok })
}

func (t *headlessTurn) follow(ctx context.Context) error {
	t.written, t.printer.live = map[string]bool{}, term.IsTerminal(os.Stdout.Fd())
	var last wire.Page
	for page, err := range t.client.Follow(ctx, t.id, t.cursor) {
		if err == nil {
			last, err = page, t.take(ctx, page)
		}
		if ctx.Err() != nil {
			return t.interrupt(ctx)
		}
		if client.Passing(err) && t.client.Remote() {
			warn("%v; trying again", err)
		} else if err != nil {
			return errors.Join(err, t.printer.words(t.printer.begun, true)) // so that the error has a line of its own
		}
	}
	if err := t.write(ctx, true); err != nil {
		return err
	}
	switch last.Status {
	case wire.Cancelled:
		return errors.New("the turn was stopped")
	case wire.Failed:
		return errors.New(cmp.Or(t.failure, fmt.Sprintf("the turn failed (%s)", last.FailureReason)))
	}
	return nil
}

func (t *headlessTurn) interrupt(ctx context.Context) error {
	if !t.watching {
		stopping, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopWait)
		defer cancel()
		_, _ = t.client.Stop(stopping, t.id) // the user is leaving either way
	}
	return ctx.Err()
}

func (t *headlessTurn) take(ctx context.Context, page wire.Page) error {
	t.log.Apply(page)
	for _, m := range page.Messages {
		if !t.written[m.ID] && !slices.Contains(t.open, m.ID) {
			t.open = append(t.open, m.ID)
		}
		if call, ok := m.Asking(); ok && !t.watching {
			warn("denied %s %s: it needs approval (see --approve)", call.Tool(), plain.Line(call.Title))
			if _, err := t.client.Answer(ctx, t.id, call.Approval.ID, wire.Answer{Reason: noScreen}); err != nil {
				return err
			}
		}
	}
	return t.write(ctx, false)
}

// write puts out the rows that are complete, and what is ready of the one that grows.
func (t *headlessTurn) write(ctx context.Context, ended bool) (err error) {
	for ; len(t.open) > 0 && err == nil; t.open = t.open[1:] {
		m, _ := t.log.Message(t.open[0])
		complete := ended || m.Role != wire.Assistant || m.FinishedAt != 0
		if m.Role == wire.Assistant && !t.asJSON {
			err = t.printer.print(m.Parts, complete)
		}
		if !complete {
			return err
		}
		for _, part := range m.Parts {
			if part.Type == wire.ErrorPart || part.Type == wire.DroppedPart && len(part.Note().IDs) > 0 {
				t.failure = part.Note().Text
			}
		}
		if t.written[m.ID] = true; t.asJSON {
			err = cmp.Or(embedFiles(ctx, t.client, m), printJSON(m))
		}
	}
	return err
}

// A printer writes a reply's words to stdout, and Staple's own notes to stderr.
//
// A model call that fails is made again, and its words are dropped. A terminal
// gets words as they come; a pipe gets only those that can no longer be
// dropped, so that a script never reads them twice.
type printer struct {
	live    bool
	next    int    // the first part that has not been written in full
	begun   string // what has been written of that part
	started bool
	retried int64
}

func (p *printer) print(parts []wire.Part, complete bool) (err error) {
	settled := len(parts) // parts before this will not change
	for !complete && settled > 0 && parts[settled-1].Type != wire.StepPart {
		settled--
	}
	for ; p.next < settled && err == nil; p.next++ {
		switch part := parts[p.next]; part.Type {
		case wire.TextPart:
			err = p.words(part.Text, true)
		case wire.NoticePart, wire.DroppedPart:
			if note := part.Note(); len(note.IDs) == 0 {
				warn("%s", note.Text)
			}
		}
	}
	if complete {
		p.next = 0
	}
	firstText := p.live
	for _, part := range parts[settled:] {
		if note := part.Note(); part.Type == wire.RetryPart && note.Until != p.retried {
			p.retried, err = note.Until, p.words(p.begun, true)
			warn("%s; trying again", note.Text)
		} else if part.Type == wire.TextPart && firstText {
			firstText, err = false, p.words(part.Text, false)
		}
	}
	return err
}

// words writes what is new of one text part. Parts stand a blank line apart.
func (p *printer) words(text string, whole bool) error {
	out, continues := strings.CutPrefix(text, p.begun)
	if !continues || p.begun == "" && p.started && text != "" {
		out = "\n" + out
	}
	p.begun, p.started = text, p.started || text != ""
	if whole {
		if p.begun = ""; text != "" && !strings.HasSuffix(text, "\n") {
			out += "\n"
		}
	}
	_, err := os.Stdout.WriteString(plain.Text(out))
	return err
}
