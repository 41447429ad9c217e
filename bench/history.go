//go:build linux

package main

import (
	"bytes"
	"context"
	"path/filepath"
	"uuid"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/service"
	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

// A history is a Staple with past conversations, written straight to its store.
type history struct {
	*agent
	id, end string // the latest conversation, and its last word
}

// A shape is the size of a conversation.
type shape struct{ turns, answerBytes, screenshots int }

// smallHistory is one conversation of 100 plain turns.
func (b *bench) smallHistory() *history {
	if b.small == nil {
		b.small = b.newHistory(shape{turns: 100, answerBytes: 4000})
	}
	return b.small
}

// largeHistory is 100,000 messages in 2,000 conversations. The latest has 10,000, with 500 screenshots.
func (b *bench) largeHistory() *history {
	if b.large == nil {
		shapes := make([]shape, 2000)
		for i := range shapes {
			shapes[i] = shape{turns: 22 + i%2, answerBytes: 400}
		}
		shapes[0].turns += 23 // to make up the total
		shapes[len(shapes)-1] = shape{turns: 5000, answerBytes: 4000, screenshots: 500}
		b.large = b.newHistory(shapes...)
	}
	return b.large
}

func (b *bench) newHistory(shapes ...shape) *history {
	ctx, h := context.Background(), &history{agent: b.newStaple()}
	rows := must(store.Open(ctx, filepath.Join(h.data(), "store")))
	defer rows.Close()
	plan := must(rows.AddPlan(ctx, service.Owner, wire.Plan{ID: uuid.NewV4().String(), Name: "project", Directory: h.project}))
	w, shot := newWriter(b.seed), b.fitted()
	for _, s := range shapes {
		files := make([]wire.Part, s.screenshots)
		for i := range files {
			files[i] = filePart(shot, must(rows.Put(ctx, service.Owner, bytes.NewReader(numbered(shot.Data, i)))))
		}
		h.id = uuid.NewV4().String()
		c := store.Conversation{
			Account: service.Owner, Family: h.id,
			ID: h.id, PlanID: plan.ID, Model: "anthropic/" + modelName, Effort: wire.DefaultEffort,
			Status: wire.Completed, Approve: wire.ApproveAuto, CreatedAt: store.Now(),
		}
		must(rows.Create(ctx, c, h.id, func(tx *store.Tx) error {
			var messages []wire.Message
			messages, h.end = w.conversation(s, files)
			for _, m := range messages {
				check(tx.Add(m, ""))
			}
			return tx.Rename(w.sentence(4))
		}))
	}
	return h
}

func filePart(f encode.File, stored wire.Upload) wire.Part {
	return wire.Part{
		Type: wire.FilePart, Filename: f.Name, MediaType: f.MediaType, Route: f.Route,
		Width: f.Width, Height: f.Height, URL: wire.FileURL(stored.ID), Bytes: stored.Bytes,
	}
}

// conversation spreads files evenly over the turns, the last one included.
func (w writer) conversation(s shape, files []wire.Part) (messages []wire.Message, end string) {
	say := func(role wire.Role, words string) wire.Message {
		return wire.Message{
			ID: uuid.NewV4().String(), Role: role, Seq: int64(len(messages) + 1), StartedAt: store.Now(), FinishedAt: store.Now(),
			Parts: []wire.Part{{Type: wire.TextPart, State: wire.Done, Text: words}},
		}
	}
	for turn := range s.turns {
		question := say(wire.User, w.question())
		question.Parts = append(question.Parts, files[turn*len(files)/s.turns:(turn+1)*len(files)/s.turns]...)
		messages = append(messages, question)
		var answer string
		answer, end = w.ended(w.markdown(s.answerBytes))
		messages = append(messages, say(wire.Assistant, answer))
	}
	return messages, end
}
