package store

import (
	"context"

	"github.com/staple/staple/wire"
)

// A Conversation is everything about one but its rows.
type Conversation struct {
	wire.Agent
	Account string `json:"account"`
	Family  string `json:"family"` // the conversation that it was first forked from, or itself

	Seq      int64 `json:"seq"`      // of the newest row
	Revision int64 `json:"revision"` // raised by each change in place
	Files    int   `json:"files"`
	RowBytes int64 `json:"rowBytes"` // about what its rows take, for the quota

	Turn      Turn          `json:"turn"`
	Failure   wire.Failure  `json:"failure,omitzero"`
	Usage     *wire.Usage   `json:"usage,omitzero"`
	TurnUsage *wire.Usage   `json:"turnUsage,omitzero"`
	Context   *wire.Context `json:"context,omitzero"`
}

// A Turn is the newest turn of a conversation. Agent.TurnID is its row's id.
type Turn struct {
	Phase Phase `json:"phase,omitzero"`
	// Run is raised each time a turn starts or carries on. Only the owner of
	// the current run may write to the row.
	Run       int64       `json:"run"`
	Seq       int64       `json:"seq"` // of its row
	StopAsked bool        `json:"stopAsked,omitzero"`
	Tokens    wire.Tokens `json:"tokens,omitzero"`
	Job       Job         `json:"job,omitzero"`
	// Batches counts the journal's writes, so that one whose commit was not
	// confirmed can be tried again without being stored twice.
	Batches int64 `json:"batches,omitzero"`
	// Deaths counts the owners that were lost while they ran it.
	Deaths int `json:"deaths,omitzero"`
}

// A Job is what a turn is for. The zero Job answers the user.
type Job struct {
	Compact bool   `json:"compact,omitzero"`
	Command string `json:"command,omitzero"`
}

// A Phase says whether a turn has an owner.
type Phase string

// The phases.
const (
	Resting Phase = ""        // it has ended, or there has been none
	Running Phase = "running" // a process owns it
	Asking  Phase = "asking"  // it waits for an approval, with no owner
)

// Conversation returns one of an account's conversations.
func (s *Store) Conversation(ctx context.Context, account, id string) (Conversation, error) {
	return s.fetch(ctx, func(q querier) (Conversation, error) { return conversation(q, account, id) })
}

const selectConversation = `SELECT body FROM conversations WHERE account = $1 AND id = $2`

func conversation(q querier, account, id string) (Conversation, error) {
	return document[Conversation](q, "conversation", selectConversation, account, id)
}

func lockConversation(q querier, account, id string) (Conversation, error) {
	return document[Conversation](q, "conversation", selectConversation+q.forUpdate(), account, id)
}

// Running lists every account's conversations whose turn has, or had, an owner.
func (s *Store) Running(ctx context.Context) ([]Conversation, error) {
	return s.fetch(ctx, func(q querier) ([]Conversation, error) {
		return documents[Conversation](q, `SELECT body FROM conversations WHERE running`)
	})
}

// Started returns the conversation that was created with this key.
func (s *Store) Started(ctx context.Context, account, key string) (Conversation, error) {
	return s.fetch(ctx, func(q querier) (Conversation, error) { return started(q, account, key) })
}

func started(q querier, account, key string) (Conversation, error) {
	return document[Conversation](q, "conversation", `SELECT body FROM conversations WHERE account = $1 AND start_key = $2`, account, key)
}

// Create stores c and lets fill add to it, in one Synced transaction. If the
// account has used the key before, it returns that conversation instead.
func (s *Store) Create(ctx context.Context, c Conversation, key string, fill func(*Tx) error) (Conversation, error) {
	err := s.db.write(ctx, Synced, func(q querier) error {
		inserted, err := column[string](q, `INSERT INTO conversations (id, account, plan_id, start_key, family, updated_at, archived, body)
			VALUES ($1, $2, $3, $4, $5, 0, FALSE, '{}') ON CONFLICT DO NOTHING RETURNING id`, c.ID, c.Account, c.PlanID, key, c.Family)
		if err != nil {
			return err
		}
		if len(inserted) == 0 {
			c, err = started(q, c.Account, key)
			return err
		}
		tx := &Tx{Conversation: &c, store: s, ctx: ctx, q: q}
		if err := fill(tx); err != nil {
			return err
		}
		return tx.save()
	})
	return c, err
}

// Update changes a conversation in one transaction; changes to one
// conversation never overlap. It returns the conversation as it then stands.
func (s *Store) Update(ctx context.Context, account, id string, d Durability, change func(*Tx) error) (c Conversation, err error) {
	changed, began := false, s.bell.now(id)
	tx := &Tx{Conversation: &c, store: s, ctx: ctx}
	var was Conversation
	err = s.db.write(ctx, d, func(q querier) error {
		if c, err = lockConversation(q, account, id); err != nil {
			return err
		}
		before := asJSON(c)
		was, tx.q = c, q
		if err := change(tx); err != nil {
			return err
		}
		if changed = asJSON(c) != before; !changed {
			return nil
		}
		return tx.save()
	})
	if !changed {
		return c, err
	}
	if err == nil && tx.onlyGrew(was) {
		s.bell.grew(began, c, tx.grown)
	} else {
		s.bell.ring(id)
	}
	s.db.announce(id)
	return c, err
}

// A Tx is a conversation that is being changed. Its fields may be set freely.
type Tx struct {
	*Conversation
	store *Store
	ctx   context.Context
	q     querier
	grown []wire.Delta
}

// onlyGrew reports whether one batch of deltas is all that readers have missed.
func (tx *Tx) onlyGrew(was Conversation) bool {
	return tx.grown != nil && tx.Revision == was.Revision+1 && tx.Seq == was.Seq && tx.Turn.Run == was.Turn.Run && tx.Turn.Phase == Running
}

// OthersRunning counts the account's other running turns. No other transaction
// gets an answer until this one has ended.
func (tx *Tx) OthersRunning() (n int, err error) {
	if err := tx.q.lock(exclusive, "turns of "+tx.Account); err != nil {
		return 0, err
	}
	err = tx.q.QueryRow(`SELECT count(*) FROM conversations WHERE account = $1 AND running AND id <> $2`, tx.Account, tx.ID).Scan(&n)
	return n, err
}

func (tx *Tx) save() error {
	return tx.exec(`UPDATE conversations SET updated_at = $2, archived = $3, running = $4, row_bytes = $5, body = $6 WHERE id = $1`,
		tx.UpdatedAt, tx.ArchivedAt != 0, tx.Turn.Phase == Running, tx.RowBytes, asJSON(tx.Conversation))
}

// exec runs a statement whose $1 is the conversation's id.
func (tx *Tx) exec(query string, args ...any) error {
	_, err := tx.q.Exec(query, append([]any{tx.ID}, args...)...)
	return err
}

// Rename sets the title; "" removes it.
func (tx *Tx) Rename(title string) error {
	tx.Title = nil
	if title != "" {
		tx.Title = &title
	}
	if err := tx.unindex(0); err != nil {
		return err
	}
	return tx.index(0, "", title)
}
