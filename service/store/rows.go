package store

import (
	"context"
	"database/sql"
	"errors"

	"github.com/staple/staple/wire"
)

// Add appends a row, whose files must have been Put by the same account. key
// may be empty; see Keyed.
func (tx *Tx) Add(m wire.Message, key string) error {
	tx.Seq++
	tx.UpdatedAt = Now()
	m.Seq = tx.Seq
	body := tx.q.pack(m)
	tx.RowBytes += int64(len(body))
	err := tx.exec(`INSERT INTO messages (conversation_id, seq, id, revision, queued, client_key, body) VALUES ($1, $2, $3, 0, $4, $5, $6)`,
		m.Seq, m.ID, m.Queued, sql.NullString{String: key, Valid: key != ""}, body)
	if err != nil {
		return err
	}
	for _, file := range m.Files() {
		if err := tx.Hold(file.URL); err != nil {
			return err
		}
		if m.Role == wire.User {
			if err := tx.attach(m, file); err != nil {
				return err
			}
		}
	}
	return tx.indexMessage(m)
}

// attach counts a user's file, and hangs it in the gallery if it is an image.
func (tx *Tx) attach(m wire.Message, file wire.Part) error {
	tx.Files++
	if !wire.IsImage(file.MediaType) || file.Route != wire.Native {
		return nil
	}
	image := wire.Image{AgentID: tx.ID, MessageID: m.ID, CreatedAt: m.StartedAt, File: file}
	return tx.exec(`INSERT INTO images (conversation_id, seq, body) VALUES ($1, $2, $3)`, m.Seq, asJSON(image))
}

// Keyed returns the row that was added with this key, if there is one.
func (tx *Tx) Keyed(key string) (wire.Message, bool, error) {
	return keyed(tx.q, *tx.Conversation, key)
}

// Keyed is Tx.Keyed, outside a transaction.
func (s *Store) Keyed(ctx context.Context, c Conversation, key string) (m wire.Message, found bool, err error) {
	err = s.db.read(ctx, func(q querier) (err error) {
		m, found, err = keyed(q, c, key)
		return err
	})
	return m, found, err
}

func keyed(q querier, c Conversation, key string) (wire.Message, bool, error) {
	rows, err := selectRows(q, c, `AND client_key = $2`, key)
	if len(rows) == 0 {
		return wire.Message{}, false, err
	}
	return rows[0], true, err
}

// Replace changes a row in place. For the turn's row, the deltas are spent.
func (tx *Tx) Replace(m wire.Message) error {
	tx.Revision++
	body := tx.q.pack(m)
	if m.FinishedAt != 0 { // a reply is counted once it is whole
		tx.RowBytes += int64(len(body))
	}
	err := tx.exec(`UPDATE messages SET revision = $3, queued = $4, body = $5 WHERE conversation_id = $1 AND seq = $2`,
		m.Seq, tx.Revision, m.Queued, body)
	if err != nil || m.Seq != tx.Turn.Seq {
		return err
	}
	if err := tx.exec(`DELETE FROM deltas WHERE conversation_id = $1`); err != nil {
		return err
	}
	if err := tx.unindex(m.Seq); err != nil {
		return err
	}
	return tx.indexMessage(m)
}

// Grow appends to the turn's row, at a cost that does not depend on its size.
func (tx *Tx) Grow(deltas []wire.Delta) error {
	if len(deltas) == 0 {
		return nil
	}
	tx.Revision++
	tx.grown = deltas
	return tx.exec(`INSERT INTO deltas (conversation_id, revision, body) VALUES ($1, $2, $3)`, tx.Revision, asJSON(deltas))
}

// Reply returns the turn's row as it has grown.
func (tx *Tx) Reply() (wire.Message, error) { return reply(tx.q, *tx.Conversation) }

func reply(q querier, c Conversation) (wire.Message, error) {
	rows, err := selectRows(q, c, `AND seq = $2`, c.Turn.Seq)
	if err != nil || len(rows) == 0 {
		return wire.Message{}, errors.Join(err, errors.New("the turn's row cannot be read"))
	}
	return rows[0], nil
}

// Messages returns every row, in order.
func (tx *Tx) Messages() ([]wire.Message, error) {
	return selectRows(tx.q, *tx.Conversation, `ORDER BY seq`)
}

// Queued returns the user rows that no turn has taken, oldest first.
func (tx *Tx) Queued() ([]wire.Message, error) { return queued(tx.q, *tx.Conversation) }

// Queued is Tx.Queued, outside a transaction.
func (s *Store) Queued(ctx context.Context, c Conversation) ([]wire.Message, error) {
	return s.fetch(ctx, func(q querier) ([]wire.Message, error) { return queued(q, c) })
}

func queued(q querier, c Conversation) ([]wire.Message, error) {
	return selectRows(q, c, `AND queued ORDER BY seq`)
}

// Truncate removes the rows from seq on. No turn may be running.
func (tx *Tx) Truncate(seq int64) error {
	gone, err := selectRows(tx.q, *tx.Conversation, `AND seq >= $2`, seq)
	if err != nil {
		return err
	}
	for _, m := range gone {
		tx.RowBytes = max(0, tx.RowBytes-int64(len(tx.q.pack(m))))
		if m.Role == wire.User {
			tx.Files -= len(m.Files())
		}
	}
	tx.Revision++
	for _, table := range []string{"messages", "images", "texts"} {
		if err := tx.exec(`DELETE FROM `+table+` WHERE conversation_id = $1 AND seq >= $2`, seq); err != nil {
			return err
		}
	}
	return nil
}

// Messages returns every row of a conversation, in order.
func (s *Store) Messages(ctx context.Context, account, id string) ([]wire.Message, error) {
	return s.fetch(ctx, func(q querier) ([]wire.Message, error) {
		c, err := conversation(q, account, id)
		if err != nil {
			return nil, err
		}
		return selectRows(q, c, `ORDER BY seq`)
	})
}

// A row is a stored message, not yet decoded.
type row struct {
	seq, revision int64
	id            string
	body          []byte
}

// scanRows runs a query on one conversation's rows, which is $1 in rest.
func scanRows(q querier, id, rest string, args ...any) ([]row, error) {
	cursor, err := q.Query(`SELECT seq, revision, id, body FROM messages WHERE conversation_id = $1 `+rest, append([]any{id}, args...)...)
	if err != nil {
		return nil, err
	}
	defer cursor.Close()
	var rows []row
	for cursor.Next() {
		var r row
		if err := cursor.Scan(&r.seq, &r.revision, &r.id, &r.body); err != nil {
			return nil, err
		}
		rows = append(rows, r)
	}
	return rows, cursor.Err()
}

func selectRows(q querier, c Conversation, rest string, args ...any) ([]wire.Message, error) {
	rows, err := scanRows(q, c.ID, rest, args...)
	messages := make([]wire.Message, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		messages[i], err = rows[i].message(q, c)
	}
	return messages, err
}

// message decodes r, with its deltas if it is the running turn's. A damaged row
// becomes a notice, so that it costs nothing but itself.
func (r row) message(q querier, c Conversation) (wire.Message, error) {
	m, err := q.unpack(r.body)
	if err != nil {
		notice := wire.Note{Text: "This message is damaged on disk and was skipped."}.Part(wire.NoticePart)
		m = wire.Message{ID: r.id, Seq: r.seq, Role: wire.System, Parts: []wire.Part{notice}}
	}
	if r.seq != c.Turn.Seq || c.Turn.Phase != Running {
		return m, nil
	}
	deltas, err := deltasAfter(q, c.ID, 0)
	grown := wire.Grow(m)
	for _, delta := range deltas {
		grown.Apply(delta)
	}
	return grown.Message, err
}

func deltasAfter(q querier, id string, revision int64) ([]wire.Delta, error) {
	bodies, err := column[[]byte](q, `SELECT body FROM deltas WHERE conversation_id = $1 AND revision > $2 ORDER BY revision`, id, revision)
	var deltas []wire.Delta
	for _, body := range bodies {
		var batch []wire.Delta
		if wire.Unmarshal(body, &batch) == nil { // a damaged batch must not block the turn from ever ending
			deltas = append(deltas, batch...)
		}
	}
	return deltas, err
}
