package store

import (
	"context"

	"github.com/staple/staple/wire"
)

// Plans lists an account's projects, newest first, archived ones included.
func (s *Store) Plans(ctx context.Context, account string) ([]wire.Plan, error) {
	return s.fetch(ctx, func(q querier) ([]wire.Plan, error) { return plans(q, account) })
}

func plans(q querier, account string) ([]wire.Plan, error) {
	return documents[wire.Plan](q, `SELECT body FROM plans WHERE account = $1 ORDER BY created_at DESC, id`, account)
}

// Plan returns one project.
func (s *Store) Plan(ctx context.Context, account, id string) (wire.Plan, error) {
	return s.fetch(ctx, func(q querier) (wire.Plan, error) { return plan(q, account, id) })
}

const selectPlan = `SELECT body FROM plans WHERE account = $1 AND id = $2`

func plan(q querier, account, id string) (wire.Plan, error) {
	return document[wire.Plan](q, "project", selectPlan, account, id)
}

// AddPlan stores p, unless the account has a project in that directory. It
// returns the one that is stored.
func (s *Store) AddPlan(ctx context.Context, account string, p wire.Plan) (wire.Plan, error) {
	existing := func(q querier) (wire.Plan, error) {
		return document[wire.Plan](q, "project", `SELECT body FROM plans WHERE account = $1 AND directory = $2`, account, p.Directory)
	}
	if stored, err := s.fetch(ctx, existing); !wire.Is(err, wire.NotFound) {
		return stored, err
	}
	err := s.db.write(ctx, Synced, func(q querier) error {
		_, err := q.Exec(`INSERT INTO plans (id, account, directory, created_at, body) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
			p.ID, account, p.Directory, p.CreatedAt, asJSON(p))
		return err
	})
	if err != nil {
		return wire.Plan{}, err
	}
	return s.fetch(ctx, existing)
}

// UpdatePlan applies change to a project.
func (s *Store) UpdatePlan(ctx context.Context, account, id string, change func(*wire.Plan)) (p wire.Plan, err error) {
	err = s.db.write(ctx, Synced, func(q querier) error {
		if p, err = document[wire.Plan](q, "project", selectPlan+q.forUpdate(), account, id); err != nil {
			return err
		}
		change(&p)
		p.UpdatedAt = Now()
		_, err := q.Exec(`UPDATE plans SET body = $1 WHERE id = $2`, asJSON(p), id)
		return err
	})
	return p, err
}

// DeletePlan removes a project that has no conversations left. Its directory stays.
func (s *Store) DeletePlan(ctx context.Context, account, id string) error {
	return s.db.write(ctx, Synced, func(q querier) error {
		_, err := q.Exec(`DELETE FROM plans WHERE account = $1 AND id = $2`, account, id)
		return err
	})
}

// Choice returns the account's default model, or the zero Choice.
func (s *Store) Choice(ctx context.Context, account string) (wire.Choice, error) {
	choice, err := s.fetch(ctx, func(q querier) (wire.Choice, error) {
		return document[wire.Choice](q, "choice", `SELECT body FROM preferences WHERE account = $1`, account)
	})
	if wire.Is(err, wire.NotFound) {
		return wire.Choice{}, nil
	}
	return choice, err
}

// SetChoice changes the account's default model.
func (s *Store) SetChoice(ctx context.Context, account string, choice wire.Choice) error {
	return s.db.write(ctx, Synced, func(q querier) error {
		_, err := q.Exec(`INSERT INTO preferences (account, body) VALUES ($1, $2) ON CONFLICT (account) DO UPDATE SET body = $2`, account, asJSON(choice))
		return err
	})
}
