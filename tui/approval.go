package tui

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/transcript"
	"github.com/staple/staple/tui/widget"
	"github.com/staple/staple/wire"
)

// armDelay is how long the keyboard must rest before a question can be
// answered: longer than the gap between two keys, shorter than reading it.
const armDelay = 500 * time.Millisecond

type reply struct {
	word   string
	answer wire.Answer
}

// An approval asks whether a tool call may run.
//
// It can appear in the middle of a sentence, so the composer keeps the
// keyboard and no single letter answers. Only Enter does, once the user has
// paused with the question in sight, and only on a draft that is empty or is
// one of the answers. Any other draft is a message, which denies and steers.
type approval struct {
	call    wire.Part
	replies []reply
	body    widget.Scroll
	at      int
	scrolls bool

	armed bool
	rests int // counts the waits for a pause, so that only the newest arms
}

func newApproval(call wire.Part) *approval {
	a := &approval{call: call, replies: []reply{{"yes", wire.Answer{Approved: true}}}}
	if call.Approval.AllowAlways {
		a.replies = append(a.replies, reply{"always", wire.Answer{Approved: true, Always: true}})
	}
	a.replies = append(a.replies, reply{word: "no"})
	a.body.Lines = a.subject
	return a
}

// awaitPause starts the wait again. Call it when the question comes into
// sight, and for each key until it is armed.
func (a *approval) awaitPause() tea.Cmd {
	a.armed = false
	a.rests++
	rest := a.rests
	return widget.After(armDelay, func() tea.Cmd {
		a.armed = a.armed || a.rests == rest
		return nil
	})
}

// chosen is the index of the reply that Enter would give beside this draft, or
// -1 if that is a message.
func (a *approval) chosen(d draft) int {
	if d.empty {
		return a.at
	}
	return slices.IndexFunc(a.replies, func(r reply) bool {
		return strings.EqualFold(d.words, r.word) || strings.EqualFold(d.words, r.word[:1])
	})
}

// steer takes the keys that move among the replies or scroll the subject.
func (a *approval) steer(msg tea.Msg, emptyDraft bool) bool {
	switch key := widget.Key(msg); {
	case emptyDraft && (key == "right" || key == "tab"):
		a.at = (a.at + 1) % len(a.replies)
	case emptyDraft && key == "left":
		a.at = (a.at + len(a.replies) - 1) % len(a.replies)
	case emptyDraft && (key == "up" || key == "down"):
		a.body.Update(msg)
	case a.scrolls && (key == "pgup" || key == "pgdown" || widget.Wheel(msg) != 0):
		a.body.Update(msg)
	default:
		return false
	}
	return true
}

// subject is everything that the user is asked to agree to, with nothing cut or hidden.
func (a *approval) subject(c widget.Canvas) []string {
	var lines []string
	if reason := a.call.Approval.RequestReason; reason != "" {
		lines = strings.Split(ansi.Wrap(exact(reason), c.Width, ""), "\n")
	}
	if diff := a.call.Approval.Diff; diff != "" {
		return append(lines, transcript.Diff(*c.Theme, diff, c.Width)...)
	}
	for line := range strings.SplitSeq(ansi.Hardwrap(exact(describeInput(a.call)), c.Width, true), "\n") {
		lines = append(lines, c.Code.Render(line))
	}
	return lines
}

func exact(text string) string { return strings.ReplaceAll(plain.Exact(text), "\t", "    ") }

// describeInput is a shell call's command, or any other call's arguments.
func describeInput(call wire.Part) string {
	var shell struct {
		Command string `json:"command"`
	}
	if call.Tool() == "shell" && wire.Unmarshal(call.Input, &shell) == nil && shell.Command != "" {
		return "$ " + shell.Command
	}
	var indented bytes.Buffer
	_ = json.Indent(&indented, call.Input, "", "  ") // it came out of a JSON document
	return cmp.Or(indented.String(), call.Title)
}

func (a *approval) view(c widget.Canvas, d draft) widget.Frame {
	in := c.Inside()
	lines, where := a.body.View(in.Sized(in.Width, in.Height-2))
	if a.scrolls = where != ""; a.scrolls {
		where = c.Warn.Render(where + " · pgup pgdn")
	}
	buttons := make([]string, len(a.replies))
	for i, r := range a.replies {
		switch {
		case !a.armed:
			buttons[i] = c.Dim.Render("  " + r.word + "  ")
		case i == a.chosen(d):
			buttons[i] = c.Selected.Render("[ " + r.word + " ]")
		default:
			buttons[i] = "  " + r.word + "  "
		}
	}
	return c.Box(c.Warn, "Approve "+plain.Line(a.call.Tool()), where, widget.Frame{Lines: append(lines, "", strings.Join(buttons, " "))})
}

func (a *approval) hints(d draft) []widget.Hint {
	stop := widget.Hint{Key: "esc", Does: "stop"}
	switch chosen := a.chosen(d); {
	case chosen < 0:
		return []widget.Hint{{Key: "enter", Does: "say no and send this"}, stop}
	case a.replies[chosen].answer.Always:
		return []widget.Hint{{Key: "enter", Does: "never ask again for this, in this project"}, {Key: "←→", Does: "choose"}, stop}
	}
	return []widget.Hint{{Key: "enter", Does: "answer"}, {Key: "←→", Does: "choose"}, {Key: "type", Does: "to say what to do instead"}, stop}
}
