package service

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"net/http"
	"time"

	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

const (
	// holdFor is how long a reader waits for news before it is told there is none.
	holdFor = 20 * time.Second
	// patientPoll is how often a turn is looked at that may not change for hours:
	// one that waits for an approval, or that might have lost its owner.
	patientPoll = 500 * time.Millisecond
)

// follow yields a conversation's changes, beginning with r, until its turn has
// ended and an empty page has said so. While the turn runs it also yields an
// empty page after each quiet spell.
func (s *Service) follow(ctx context.Context, c store.Conversation, r store.Read, quiet time.Duration) iter.Seq2[store.Page, error] {
	return func(yield func(store.Page, error) bool) {
		watch := s.store.Watch(c.ID)
		defer watch.Close()
		var visited time.Time
		for told := time.Now(); ; {
			var err error
			if time.Since(visited) > patientPoll {
				_, err = s.revisit(ctx, c)
				visited = time.Now()
			}
			page, readErr := watch.Read(ctx, c.Account, r)
			if err = cmp.Or(readErr, err, ctx.Err()); err != nil {
				yield(page, err)
				return
			}
			c, r.After = page.Conversation, page.Cursor
			news, resting := !page.Empty(), c.Turn.Phase == store.Resting
			if news || resting || time.Since(told) >= quiet {
				if !yield(page, nil) || resting && !news {
					return
				}
				told, r.Growth = time.Now(), !page.Cut // so the first page holds only whole rows
			}
			if !page.Cut && !resting {
				_ = watch.Wait(ctx, s.pollFor(c)) // the next round reports a ctx that has ended
			}
		}
	}
}

func (s *Service) pollFor(c store.Conversation) time.Duration {
	if s.owners.suspect(c) { // another process writes it
		return pollEvery
	}
	return patientPoll
}

func (s *Service) readPage(c *call) (wire.Page, error) {
	withFiles := c.query.Get("files") != "reference"
	page, err := s.findPage(c, withFiles)
	answer := page.Wire()
	for i := 0; withFiles && i < len(answer.Messages) && err == nil; i++ {
		err = s.inline(c.ctx, c.account, answer.Messages[i].Parts)
	}
	if c.query.Has("before") && page.Cut {
		answer.Older = page.Messages[0].Seq
	}
	return answer, err
}

func (s *Service) findPage(c *call, withFiles bool) (store.Page, error) {
	if !c.query.Has("before") {
		for page, err := range s.follow(c.ctx, c.agent, store.Read{After: c.after, WithFiles: withFiles}, holdFor) {
			return page, err
		}
	}
	before, beforeErr := c.number("before")
	limit, limitErr := c.number("limit")
	_, err := s.revisit(c.ctx, c.agent)
	if err := cmp.Or(beforeErr, limitErr, err); err != nil {
		return store.Page{}, err
	}
	return s.store.Newest(c.ctx, c.account, c.id, before, int(min(cmp.Or(limit, wire.MaxPageRows), wire.MaxPageRows)), withFiles)
}

// stream sends files as references, and the running turn's row whole only once.
func (s *Service) stream(c *call) error {
	c.w.Header().Set("Content-Type", jsonLines)
	c.w.Header().Set("X-Accel-Buffering", "no")
	for page, err := range s.follow(c.ctx, c.agent, store.Read{After: c.after}, holdFor) {
		if err == nil {
			_, err = c.w.Write(page.Line())
			err = errors.Join(err, http.NewResponseController(c.w).Flush())
		}
		if err != nil {
			return err
		}
	}
	return nil
}
