package store

import (
	"context"
	"fmt"
)

// Delete removes a conversation's rows, and returns the account's other
// conversations that share its messages or files. Its bytes stay on disk until
// Sweep and Scrub.
func (s *Store) Delete(ctx context.Context, account, id string) (heldBy []string, err error) {
	err = s.db.write(ctx, Synced, func(q querier) error {
		c, err := lockConversation(q, account, id)
		if err != nil {
			return err
		}
		heldBy, err = column[string](q, `SELECT id FROM conversations WHERE account = $1 AND id <> $2 AND (family = $3 OR id IN (
			SELECT theirs.conversation_id FROM holds ours JOIN holds theirs ON theirs.hash = ours.hash WHERE ours.conversation_id = $2))
			ORDER BY updated_at DESC`, account, id, c.Family)
		if err != nil {
			return err
		}
		held, err := column[string](q, `SELECT hash FROM holds WHERE conversation_id = $1`, id)
		for i := 0; i < len(held) && err == nil; i++ {
			err = lockBlob(q, shared, held[i])
		}
		if err != nil {
			return err
		}
		// Expired pins of no account hand the blobs to Sweep, also after a crash.
		_, err = q.Exec(`INSERT INTO pins (hash, account, bytes, created_at)
			SELECT hash, '', bytes, 0 FROM holds WHERE conversation_id = $1 ON CONFLICT DO NOTHING`, id)
		if err != nil {
			return err
		}
		_, err = q.Exec(`DELETE FROM conversations WHERE id = $1`, id)
		return err
	})
	s.bell.ring(id)
	s.db.announce(id)
	return heldBy, err
}

// Scrub removes what deleted rows have left in free pages, the log and the
// search index. It takes time in line with the store's size. Postgres is left
// to its own vacuum.
func (s *Store) Scrub(ctx context.Context) error {
	if err := s.db.scrub(ctx); err != nil {
		return fmt.Errorf("the rows are deleted, but traces stay on disk until the next deletion: %w", err)
	}
	return nil
}
