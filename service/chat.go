package service

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/harness/uistream"
	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

// chatFolder, in an account's folder, is the project of chats that name none.
const chatFolder = "chat"

func chatKey(id string) string { return "chat:" + id }

// chat maps an AI SDK chat to a conversation, and a user message's id to the
// key of its row. The turn it starts outlives the connection.
func (s *Service) chat(c *call) error {
	chat, err := wire.ReadChat(c.body(wire.MaxChatBody))
	if err != nil {
		return err
	}
	if c.agent, err = s.store.Started(c.ctx, c.account, chatKey(chat.ID)); err != nil && !wire.Is(err, wire.NotFound) {
		return err
	}
	switch {
	case chat.Last.Role == wire.User:
		turnID, err := s.takeChatTurn(c, chat)
		if err != nil {
			return err
		}
		return s.streamReply(c, turnID, nil)
	case chat.Last.Role == wire.Assistant && c.agent.TurnID != nil && *c.agent.TurnID == chat.Last.ID:
		return s.continueChat(c, chat.Last.Message)
	}
	return wire.Invalid("the last message must be the user's, or the newest reply with its approvals answered")
}

// takeChatTurn returns the reply to the chat's last message: a new one, unless
// the request is a repeat.
func (s *Service) takeChatTurn(c *call, chat wire.Chat) (turnID string, err error) {
	key := chat.Last.ID
	stored, known, err := s.store.Keyed(c.ctx, c.agent, key)
	regenerate, edit := known && chat.Trigger == wire.Regenerate, chat.MessageID == key
	if err != nil || known && !regenerate && !edit {
		return stored.TurnID, err
	}
	fresh := c.agent.ID == ""
	if fresh {
		c.agent, err = s.newChat(c.ctx, c.account, chat.PlanID)
	}
	if err == nil {
		err = s.writable(c.ctx, c.agent)
	}
	message := stored
	if err == nil && !regenerate {
		message, err = s.composeChat(c.ctx, c.agent, chat.Last.Message)
	}
	if err != nil {
		return "", err
	}
	submit := func(tx *store.Tx) error {
		if tx.Turn.Phase != store.Resting {
			return errBusy
		}
		if known { // a regenerated message keeps its row's id, so its files are not staged again
			if err := tx.Truncate(stored.Seq); err != nil {
				return err
			}
		}
		return deliver(tx, message, key)
	}
	if fresh {
		c.agent, err = s.create(c.ctx, c.agent, chatKey(chat.ID), submit)
	} else if err = s.rest(c.ctx, c.agent); err == nil { // the client's own stop only closes its connection
		c.agent, err = s.change(c.ctx, c.agent, store.Synced, submit)
	}
	if err != nil {
		return "", err
	}
	return *c.agent.TurnID, nil
}

// newChat returns a conversation that is not stored yet.
func (s *Service) newChat(ctx context.Context, account, planID string) (store.Conversation, error) {
	choice, err := s.choose(ctx, account, wire.Choice{})
	if err != nil || planID != "" {
		return s.newConversation(account, strings.ToLower(planID), choice, ""), err
	}
	folder, err := s.makeFolder(account, chatFolder)
	if err != nil {
		return store.Conversation{}, err
	}
	plan, err := s.addPlan(ctx, account, wire.NewPlan{Name: chatFolder, Directory: folder})
	return s.newConversation(account, plan.ID, choice, ""), err
}

// composeChat does for a browser's message what the composer does in a terminal.
func (s *Service) composeChat(ctx context.Context, c store.Conversation, m wire.Message) (wire.Message, error) {
	var inputs []encode.Input
	for i, part := range m.Parts {
		if part.Type != wire.FilePart {
			continue
		}
		name := cmp.Or(part.Filename, fmt.Sprintf("file-%d", i))
		data, err := wire.ReadDataURL(part.URL)
		if err != nil || len(data) == 0 {
			return m, wire.Invalid("%s: a file must come as a data: URL that is not empty", name)
		}
		inputs = append(inputs, encode.Input{Name: name, Data: data})
	}
	words := m.Words()
	if err := wire.ValidateWords(&words); err != nil && (words != "" || len(inputs) == 0) { // files alone will do
		return m, err
	}
	files, err := encode.FitAll(ctx, inputs)
	if err != nil {
		return m, wire.Invalid("%v", err)
	}
	attachments := make([]wire.Attachment, len(files))
	for i, file := range files {
		if attachments[i] = file.Attachment(); file.Route == wire.Staged {
			upload, err := s.store.Put(ctx, c.Account, bytes.NewReader(inputs[i].Data))
			if err != nil {
				return m, err
			}
			attachments[i].Upload = upload.ID
		}
	}
	return s.compose(ctx, c, words, attachments)
}

// continueChat takes nothing from the client's copy of the reply but its answers.
func (s *Service) continueChat(c *call, claimed wire.Message) error {
	page, err := s.store.Newest(c.ctx, c.account, c.agent.ID, c.agent.Turn.Seq+1, 1, false)
	if err != nil || len(page.Messages) == 0 {
		return cmp.Or(err, wire.Invalid("the reply is gone"))
	}
	answered := false
	for _, part := range claimed.Parts {
		if a := part.Approval; part.State == wire.ApprovalResponded && a != nil && a.Approved != nil {
			answer := wire.Answer{Approved: *a.Approved, Reason: a.Reason}
			if err = answer.Validate(); err == nil {
				c.agent, err = s.approve(c.ctx, c.agent, a.ID, answer)
			}
			if answered = true; err != nil {
				return err
			}
		}
	}
	if !answered {
		return wire.Invalid("the reply holds no answered approval")
	}
	return s.streamReply(c, claimed.ID, page.Messages[0].Parts)
}

func (s *Service) resumeChat(c *call) (err error) {
	if c.agent, err = s.store.Started(c.ctx, c.account, chatKey(c.r.PathValue("chat"))); err == nil {
		c.agent, err = s.revisit(c.ctx, c.agent)
	}
	if err != nil && !wire.Is(err, wire.NotFound) {
		return err
	}
	if c.agent.Turn.Phase != store.Running {
		c.w.WriteHeader(http.StatusNoContent)
		return nil
	}
	return s.streamReply(c, *c.agent.TurnID, nil)
}

// streamReply follows one reply, of which the client holds some parts, until it
// ends or waits for an approval.
func (s *Service) streamReply(c *call, turnID string, held []wire.Part) error {
	from := wire.Cursor{Seq: c.agent.Turn.Seq - 1, Revision: c.agent.Revision}
	if turnID != *c.agent.TurnID { // a late repeat: its reply is further up
		from.Seq = 0
	}
	out := uistream.New(c.w, held)
	var reply *wire.Growing
	for page, err := range s.follow(c.ctx, c.agent, store.Read{After: from}, uistream.KeepAliveEvery) {
		if err != nil {
			return err
		}
		news := page.Wire()
		for _, m := range news.Messages {
			if m.ID == turnID {
				reply = wire.Grow(m)
			}
		}
		for _, growth := range news.Growth {
			for i := 0; growth.ID == turnID && i < len(growth.Deltas); i++ {
				reply.Apply(growth.Deltas[i])
			}
		}
		switch {
		case reply == nil:
		case reply.FinishedAt != 0 || page.Conversation.Turn.Phase == store.Asking:
			return out.Finish(reply.Message)
		case news.Empty():
			err = out.KeepAlive()
		default:
			err = out.Update(reply.Message)
		}
		if err != nil {
			return err
		}
	}
	return wire.Refuse(wire.NotFound, "the reply is gone")
}
