package service

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"uuid"

	"github.com/staple/staple/harness/stage"
	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

func (s *Service) listPlans(c *call) (wire.PlanList, error) {
	plans, err := s.store.Plans(c.ctx, c.account)
	hidden := func(p wire.Plan) bool { return p.ArchivedAt != 0 && !c.withArchived() }
	return wire.PlanList{Plans: slices.DeleteFunc(plans, hidden)}, err
}

func (s *Service) getPlan(c *call) (wire.PlanAnswer, error) {
	plan, err := s.store.Plan(c.ctx, c.account, c.id)
	return wire.PlanAnswer{Plan: plan}, err
}

func (s *Service) createPlan(c *call, asked *wire.NewPlan) (wire.PlanAnswer, error) {
	plan, err := s.addPlan(c.ctx, c.account, *asked)
	return wire.PlanAnswer{Plan: plan}, err
}

func (s *Service) addPlan(ctx context.Context, account string, asked wire.NewPlan) (plan wire.Plan, err error) {
	now := store.Now()
	plan = wire.Plan{ID: uuid.NewV4().String(), Name: asked.Name, Repository: asked.Repository, CreatedAt: now, UpdatedAt: now}
	if asked.Directory == "" {
		asked.Directory, err = s.makeFolder(account, stage.SafeNames([]string{plan.Name})[0]+"-"+plan.ID[:8])
	}
	if err == nil {
		plan.Directory, err = s.directory(ctx, account, asked.Directory)
	}
	if err != nil {
		return plan, err
	}
	return s.store.AddPlan(ctx, account, plan)
}

func (s *Service) makeFolder(account, name string) (string, error) {
	folder := filepath.Join(s.folder(account), name)
	return folder, os.MkdirAll(folder, 0o700)
}

// directory resolves what a client names, a relative path from its account's
// folder. It gives one answer for all that it refuses, so that a remote client
// learns nothing about the server's other folders.
func (s *Service) directory(ctx context.Context, account, asked string) (string, error) {
	confined, err := s.confined(ctx)
	if err != nil {
		return "", err
	}
	if !filepath.IsAbs(asked) {
		asked = filepath.Join(s.folder(account), asked)
	}
	dir, err := filepath.EvalSymlinks(asked)
	if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() || !s.mayWorkIn(account, dir, confined) {
		return "", wire.Invalid("directory must be a folder that exists: on a server, under its --root, and with several accounts, directly in the account's own")
	}
	return dir, nil
}

func (s *Service) patchPlan(c *call, patch *wire.PlanPatch) (wire.PlanAnswer, error) {
	plan, err := s.store.UpdatePlan(c.ctx, c.account, c.id, func(p *wire.Plan) {
		if patch.Name != nil {
			p.Name = *patch.Name
		}
		if repository, given := patch.NewRepository(); given {
			p.Repository = repository
		}
		stamp(&p.PinnedAt, patch.Pinned)
		stamp(&p.ArchivedAt, patch.Archived)
	})
	return wire.PlanAnswer{Plan: plan}, err
}

// stamp sets or clears a time such as ArchivedAt. A nil switch leaves it alone.
func stamp(at *int64, on *bool) {
	switch {
	case on == nil:
	case *on:
		*at = cmp.Or(*at, store.Now())
	default:
		*at = 0
	}
}

// openPlan returns a project that may be worked in.
func (s *Service) openPlan(ctx context.Context, account, id string) (wire.Plan, error) {
	plan, err := s.store.Plan(ctx, account, id)
	if plan.ArchivedAt != 0 {
		return plan, wire.Refuse(wire.PlanArchived, "the project is archived")
	}
	return plan, err
}
