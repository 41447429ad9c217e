package service

import (
	"cmp"
	"context"
	"errors"
	"math"
	"os"
	"slices"

	"github.com/staple/staple/harness"
	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

// find is store.Search, with no turn shown as running that has lost its owner.
func (s *Service) find(ctx context.Context, query store.Query) ([]store.Hit, error) {
	hits, err := s.store.Search(ctx, query)
	for i := range hits {
		if now, err := s.revisit(ctx, hits[i].Conversation); err == nil { // a full disk must not hide the history
			hits[i].Conversation = now
		}
	}
	return hits, err
}

func (s *Service) search(c *call) (list wire.FoundList, err error) {
	limit, err := c.number("limit")
	if err != nil {
		return list, err
	}
	hits, err := s.find(c.ctx, store.Query{
		Account: c.account, PlanID: c.query.Get("plan"), IDPrefix: c.query.Get("id"), Words: c.query.Get("q"),
		Archived: c.withArchived(), Limit: int(min(limit, math.MaxInt32)),
	})
	for _, hit := range hits {
		list.Agents = append(list.Agents, wire.Found{Agent: hit.Agent, Project: hit.Project, Files: hit.Files, MessageID: hit.MessageID, Snippet: hit.Snippet})
	}
	return list, err
}

func (s *Service) listAgents(c *call) (list wire.AgentList, err error) {
	if _, err := s.store.Plan(c.ctx, c.account, c.id); err != nil {
		return list, err
	}
	hits, err := s.find(c.ctx, store.Query{Account: c.account, PlanID: c.id, Archived: c.withArchived()})
	for _, hit := range slices.Backward(hits) {
		list.Agents = append(list.Agents, hit.Agent)
	}
	slices.SortStableFunc(list.Agents, func(a, b wire.Agent) int { return cmp.Compare(a.CreatedAt, b.CreatedAt) })
	return list, err
}

func (s *Service) images(c *call) (wire.ImageList, error) {
	before, err := c.number("before")
	if err != nil {
		return wire.ImageList{}, err
	}
	return s.store.Images(c.ctx, c.account, c.query.Get("plan"), before)
}

func (s *Service) fork(c *call, through *wire.Point) (wire.AgentAnswer, error) {
	messages, err := s.store.Messages(c.ctx, c.account, c.id)
	last := len(messages) - 1
	if err == nil && through.MessageID != "" {
		last, err = indexOf(messages, through.MessageID)
	}
	if err = cmp.Or(err, s.store.Fits(c.ctx, c.account, c.agent.RowBytes)); err != nil {
		return wire.AgentAnswer{}, err
	}
	source := c.agent
	copied := s.newConversation(c.account, source.PlanID, wire.Choice{Model: source.Model, Effort: source.Effort, ContextWindow: source.ContextWindow}, source.Approve)
	copied.Family, copied.Brief = source.Family, source.Brief
	return agentAnswer(s.create(c.ctx, copied, "fork:"+copied.ID, func(tx *store.Tx) error {
		for i, m := range messages {
			steered := m.TurnID != "" && last >= 0 && m.TurnID == messages[last].ID // it stands after the turn that read it
			if i > last && !steered {
				continue
			}
			if err := tx.Add(atRest(m), ""); err != nil {
				return err
			}
		}
		const suffix = " (fork)"
		return tx.Rename(wire.Cut(source.Name(), wire.MaxTitle-len(suffix)) + suffix)
	}))
}

// atRest is a row as a conversation with no running turn would hold it.
func atRest(m wire.Message) wire.Message {
	row := wire.Grow(m)
	row.Queued = false
	if m.Role == wire.Assistant && m.FinishedAt == 0 {
		for _, delta := range harness.Interrupt(m) {
			row.Apply(delta)
		}
		row.Ending, row.FinishedAt = wire.EndedStopped, store.Now()
	}
	return row.Message
}

func (s *Service) deleteAgent(c *call) (wire.Deleted, error) {
	heldBy, err := s.remove(c.ctx, c.agent)
	if err != nil {
		return wire.Deleted{}, err
	}
	return wire.Deleted{Deleted: true, HeldBy: heldBy}, s.scrub(c.ctx)
}

func (s *Service) deletePlan(c *call) (wire.Deleted, error) {
	_, err := s.store.Plan(c.ctx, c.account, c.id)
	if err != nil {
		return wire.Deleted{}, err
	}
	hits, err := s.store.Search(c.ctx, store.Query{Account: c.account, PlanID: c.id, Archived: true})
	for i := 0; i < len(hits) && err == nil; i++ {
		_, err = s.remove(c.ctx, hits[i].Conversation)
	}
	if err != nil {
		return wire.Deleted{}, err
	}
	err = errors.Join(s.store.DeletePlan(c.ctx, c.account, c.id), os.RemoveAll(s.path(rulesFolder, c.id)), s.scrub(c.ctx))
	return wire.Deleted{Deleted: true}, err
}

// remove deletes the rows last, so that a deletion that fails can be asked for again.
func (s *Service) remove(ctx context.Context, c store.Conversation) (heldBy []string, err error) {
	if err := s.rest(ctx, c); err != nil {
		return nil, err
	}
	host, err := s.host(ctx, c)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(host.Remove(c.ID), os.RemoveAll(s.path(locksFolder, c.ID))); err != nil {
		return nil, err
	}
	return s.store.Delete(ctx, c.Account, c.ID)
}

func (s *Service) scrub(ctx context.Context) error {
	return errors.Join(s.sweep(ctx), s.store.Scrub(ctx))
}
