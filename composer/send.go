package composer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/composer/drafts"
	"github.com/staple/staple/wire"
)

// A message is the content of the box, taken out of it.
type message struct {
	id    string
	words []drafts.Span
	tray  *tray

	stage       stage
	status      string
	done, total int64
}

type stage int

const (
	queued  stage = iota // it goes once its files are ready
	held                 // a closed terminal left it, so it waits for Enter
	leaving              // its SendMsg is on its way to the owner
	sending              // the owner has it
	failed               // it goes back in the box once those after it are settled
)

func (msg *message) draft() drafts.Draft {
	return drafts.Draft{ID: msg.id, Words: msg.words, Files: msg.tray.files()}
}

func (msg *message) away() bool { return msg.stage == leaving || msg.stage == sending }

func (m *Model) messageOf(draft drafts.Draft) *message {
	return &message{id: draft.ID, words: draft.Words, tray: m.trayOf(draft.Files)}
}

// errNoWords is the one reason that needs no more than the box's edge to say it.
var errNoWords = errors.New("add a few words")

// blocked says why the box cannot be sent: briefly, and in full.
func (m *Model) blocked() (string, error) {
	d := m.desk
	words := compose(d.words.Spans())
	over, extra := wire.Length(words)-wire.MaxWords, len(d.tray.chips)-wire.MaxFiles
	switch {
	case over > 0 && m.run == nil: // a paste that is still arriving will become a file
		return fmt.Sprintf("cut %d characters", over),
			fmt.Errorf("the words are %d characters over the limit of %d; shorten them, or select a paste with tab and make it a file", over, wire.MaxWords)
	case extra > 0:
		return "too many files", fmt.Errorf("a message holds %d files; remove %d", wire.MaxFiles, extra)
	case words == "":
		return errNoWords.Error(), errNoWords
	}
	if err := m.obstacle(d.tray); err != nil {
		return "remove a file", fmt.Errorf("%w; tab selects it", err)
	}
	return "", nil
}

// Submit is Enter: it frees the box at once, and a SendMsg follows when the
// files are ready. If the box cannot be sent it says why.
func (m *Model) Submit() tea.Cmd {
	m.burst.doubt = nil
	m.finishInput()
	m.submit()
	return m.advance()
}

func (m *Model) submit() {
	d := m.desk
	_, err := m.blocked()
	if err != nil && !d.empty() {
		if errors.Is(err, errNoWords) {
			m.remark("A message needs words: add a few.")
		} else {
			m.complain("Not sent: " + err.Error())
		}
		return
	}
	m.notices, m.selected = nil, noChip
	for _, msg := range d.outbox {
		if msg.stage == held {
			msg.stage = queued
		}
	}
	if err == nil {
		d.outbox = append(d.outbox, m.take(d))
	}
}

// prepare works on a desk's files, and returns to its box what cannot go.
func (m *Model) prepare(d *desk) {
	for _, msg := range d.outbox {
		if msg.away() || msg.stage == failed {
			continue
		}
		if refused := m.work(msg.tray); refused {
			msg.stage = failed
		} else if err := m.obstacle(msg.tray); err != nil {
			msg.stage = failed
			m.complain("Not sent: " + err.Error())
		}
	}
	// Those behind a failed message may make no sense without it.
	first := slices.IndexFunc(d.outbox, func(msg *message) bool { return msg.stage == failed })
	if first >= 0 && !slices.ContainsFunc(d.outbox[first:], (*message).away) {
		back := slices.Clone(d.outbox[first:])
		d.outbox, d.stale = d.outbox[:first], true
		m.putBack(d, back...)
	}
	m.work(d.tray)
}

// dispatch hands over the next message. Commands run in any order, so it waits
// until the one before has arrived.
func (m *Model) dispatch() {
	outbox := m.desk.outbox
	next := slices.IndexFunc(outbox, func(msg *message) bool { return msg.stage != sending && msg.stage != held })
	if next < 0 || outbox[next].stage != queued || !outbox[next].tray.ready() {
		return
	}
	msg := outbox[next]
	msg.stage = leaving
	send := SendMsg{Key: msg.id, Words: compose(msg.words), Files: msg.tray.shared}
	arrived := result(func() {
		if msg.stage == leaving {
			msg.stage = sending
		}
	})
	m.start(tea.Sequence(func() tea.Msg { return send }, func() tea.Msg { return arrived }))
}

func (m *Model) outgoing(key string) (*desk, *message) {
	for _, d := range m.desks {
		for _, msg := range d.outbox {
			if msg.id == key && msg.away() {
				return d, msg
			}
		}
	}
	return nil, nil
}

// Sending shows how a message is getting on, such as "uploading trace.har" or
// "waiting for the server". A total above 0 adds a progress bar.
func (m *Model) Sending(key, status string, done, total int64) {
	if _, msg := m.outgoing(key); msg != nil {
		msg.status, msg.done, msg.total, m.frame.lines = status, done, total, nil
	}
}

// Sent moves an acknowledged message into the recall.
func (m *Model) Sent(key string) tea.Cmd {
	if d, msg := m.outgoing(key); msg != nil {
		d.outbox, d.stale = slices.DeleteFunc(d.outbox, func(other *message) bool { return other == msg }), true
		m.fileSent(d, msg)
	}
	return m.advance()
}

// Failed puts a message back in the box, ahead of what was typed since. Sent
// again unchanged, it has the same key.
func (m *Model) Failed(key string, err error) tea.Cmd {
	if _, msg := m.outgoing(key); msg != nil {
		if msg.stage = failed; !errors.Is(err, context.Canceled) {
			m.complain("Not sent: " + err.Error())
		}
	}
	return m.advance()
}

// Waiting counts the conversation's messages that have not been acknowledged.
func (m *Model) Waiting() int { return len(m.desk.outbox) }
