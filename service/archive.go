package service

import (
	"context"
	"errors"

	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

func (s *Service) export(c *call) (archive wire.Archive, err error) {
	_, err = s.change(c.ctx, c.agent, store.Quick, func(tx *store.Tx) (err error) {
		if tx.Turn.Phase != store.Resting {
			return errBusy
		}
		archive = wire.Archive{Agent: tx.Agent, Family: tx.Family, Failure: tx.Failure, Usage: tx.Usage, TurnUsage: tx.TurnUsage, Context: tx.Context}
		archive.Messages, err = tx.Messages()
		return err
	})
	return archive, err
}

// restore stores an archive under its own id, in one transaction. If the
// conversation is here already, it adds only the messages that come after.
func (s *Service) restore(c *call, archive *wire.Archive) (wire.AgentAnswer, error) {
	if _, err := s.openPlan(c.ctx, c.account, c.id); err != nil {
		return wire.AgentAnswer{}, err
	}
	if !isID(archive.Agent.ID) {
		return wire.AgentAnswer{}, wire.Invalid("the conversation's id must be a UUID in lower case")
	}
	if err := s.checkArchived(c.ctx, c.account, archive.Messages); err != nil {
		return wire.AgentAnswer{}, err
	}
	target := store.Conversation{Account: c.account, Family: archive.Family, ID: archive.Agent.ID, PlanID: c.id}
	stored, err := s.change(c.ctx, target, store.Synced, func(tx *store.Tx) error { return extend(tx, archive) })
	if wire.Is(err, wire.NotFound) {
		stored, err = s.create(c.ctx, target, "archive:"+target.ID, func(tx *store.Tx) error { return adopt(tx, archive, archive.Messages) })
	}
	if wire.Is(err, wire.NotFound) {
		err = wire.Invalid("this account cannot use that conversation's id; fork the conversation, and move the fork")
	}
	return agentAnswer(stored, err)
}

// checkArchived sees that the account has room for the rows, and has stored
// each file at the size that its part claims.
func (s *Service) checkArchived(ctx context.Context, account string, messages []wire.Message) error {
	for _, m := range messages {
		for _, file := range m.Files() {
			hash, ok := wire.FileHash(file.URL)
			if !ok {
				continue
			}
			if size, err := s.store.Size(ctx, account, hash); wire.Is(err, wire.NotFound) || err == nil && size != file.Bytes {
				return wire.Invalid("%s: there is no such upload; upload the file first", file.Filename)
			} else if err != nil {
				return err
			}
		}
	}
	return s.store.Fits(ctx, account, int64(len(wire.Marshal(messages))))
}

func extend(tx *store.Tx, archive *wire.Archive) error {
	held, err := tx.Messages()
	if err != nil {
		return err
	}
	for i := range min(len(held), len(archive.Messages)) {
		if held[i].ID != archive.Messages[i].ID {
			return wire.Invalid("the conversation has gone on differently here; fork yours, and move the fork")
		}
	}
	switch {
	case len(held) >= len(archive.Messages):
		return nil
	case tx.Turn.Phase != store.Resting:
		return errBusy
	}
	return adopt(tx, archive, archive.Messages[len(held):])
}

// adopt adds messages, and takes everything else from the archive too.
func adopt(tx *store.Tx, archive *wire.Archive, messages []wire.Message) (err error) {
	agent := archive.Agent
	agent.PlanID, agent.TurnID, agent.RunStartedAt = tx.PlanID, tx.TurnID, 0
	for i := 0; i < len(messages) && err == nil; i++ {
		if err = tx.Add(messages[i], ""); messages[i].Role == wire.Assistant {
			agent.TurnID, tx.Turn.Seq = &messages[i].ID, tx.Seq
		}
	}
	tx.Agent, tx.Failure, tx.Usage, tx.TurnUsage, tx.Context = agent, archive.Failure, archive.Usage, archive.TurnUsage, archive.Context
	if agent.Title != nil {
		err = errors.Join(err, tx.Rename(*agent.Title))
	}
	return err
}
