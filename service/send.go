package service

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"strings"
	"uuid"

	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

var errArchived = &wire.Error{Word: wire.NotFound, Detail: "the conversation is archived; restore it from the history to carry on"}

func agentAnswer(c store.Conversation, err error) (wire.AgentAnswer, error) {
	return wire.AgentAnswer{Agent: c.Agent}, err
}

func (s *Service) start(c *call, start *wire.Start) (wire.AgentAnswer, error) {
	key := "start:" + start.IdempotencyKey
	if first, err := s.store.Started(c.ctx, c.account, key); !wire.Is(err, wire.NotFound) {
		c.status = http.StatusOK
		return agentAnswer(first, err)
	}
	if _, err := s.openPlan(c.ctx, c.account, c.id); err != nil {
		return wire.AgentAnswer{}, err
	}
	choice, err := s.choose(c.ctx, c.account, start.Choice)
	if err != nil {
		return wire.AgentAnswer{}, err
	}
	fresh := s.newConversation(c.account, c.id, choice, start.Approve)
	fill := func(*store.Tx) error { return nil }
	if start.Task != nil {
		fresh.Brief = "task"
		task, err := s.compose(c.ctx, fresh, *start.Task, start.Attachments)
		if err != nil {
			return wire.AgentAnswer{}, err
		}
		fill = func(tx *store.Tx) error { return deliver(tx, task, "") }
	}
	stored, err := s.create(c.ctx, fresh, key, fill)
	if stored.ID != fresh.ID { // a repeat has overtaken this request
		c.status = http.StatusOK
	}
	return agentAnswer(stored, err)
}

func (s *Service) newConversation(account, planID string, choice wire.Choice, mode wire.Mode) store.Conversation {
	id, now := uuid.NewV4().String(), store.Now()
	c := store.Conversation{
		Account: account, Family: id,
		ID: id, PlanID: planID, Status: wire.Completed, Approve: cmp.Or(mode, s.cfg.Approve, wire.ApproveAuto), CreatedAt: now, UpdatedAt: now,
	}
	c.Model, c.Effort, c.ContextWindow = choice.Model, choice.Effort, choice.ContextWindow
	return c
}

func (s *Service) send(c *call, send *wire.Send) (wire.AgentAnswer, error) {
	if _, repeat, err := s.store.Keyed(c.ctx, c.agent, send.ClientKey); repeat || err != nil {
		return agentAnswer(c.agent, err)
	}
	if err := s.writable(c.ctx, c.agent); err != nil {
		return wire.AgentAnswer{}, err
	}
	message, err := s.compose(c.ctx, c.agent, send.Text, send.Attachments)
	if err != nil {
		return wire.AgentAnswer{}, err
	}
	return agentAnswer(s.change(c.ctx, c.agent, store.Synced, func(tx *store.Tx) error {
		if _, repeat, err := tx.Keyed(send.ClientKey); repeat || err != nil {
			return err
		}
		return deliver(tx, message, send.ClientKey)
	}))
}

// writable fails unless a turn may start in the conversation.
func (s *Service) writable(ctx context.Context, c store.Conversation) error {
	if c.ArchivedAt != 0 {
		return errArchived
	}
	_, err := s.openPlan(ctx, c.Account, c.PlanID)
	return err
}

// compose checks and stores a message's files, and returns the row to journal.
func (s *Service) compose(ctx context.Context, c store.Conversation, words string, attachments []wire.Attachment) (wire.Message, error) {
	if err := s.store.Fits(ctx, c.Account, int64(len(words))); err != nil {
		return wire.Message{}, err
	}
	files, err := s.checkFiles(ctx, c.Account, attachments)
	if err != nil {
		return wire.Message{}, err
	}
	h, err := s.harness(ctx, c)
	if err == nil {
		h.Model, err = s.model(c.Model)
	}
	if err != nil {
		return wire.Message{}, err
	}
	if err := h.Accepts(ctx, files); err != nil {
		return wire.Message{}, wire.Invalid("%v", err)
	}
	err = s.keepFiles(ctx, c.Account, attachments, files)
	return wire.Message{
		ID: uuid.NewV4().String(), Role: wire.User, StartedAt: store.Now(),
		Parts:    append([]wire.Part{{Type: wire.TextPart, Text: words, State: wire.Done}}, files...),
		Metadata: json.RawMessage(`{"author":"developer","channel":"typed"}`),
	}, err
}

// titleFor is a message's first line, or failing that its first file's name.
func titleFor(m wire.Message) string {
	line, _, _ := strings.Cut(wire.Trim(m.Words()), "\n")
	if files := m.Files(); line == "" && len(files) > 0 {
		line = files[0].Filename
	}
	line = strings.Join(strings.Fields(line), " ")
	if wire.Length(line) > wire.MaxTitle {
		return wire.Trim(wire.Cut(line, wire.MaxTitle-1)) + "…"
	}
	return line
}
