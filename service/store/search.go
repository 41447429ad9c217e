package store

import (
	"cmp"
	"context"
	"encoding/hex"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/staple/staple/wire"
)

// imagesPerPage is about three screens of the gallery.
const imagesPerPage = 60

// A Query picks an account's conversations. An empty field picks all.
type Query struct {
	Account, PlanID, IDPrefix, Words string
	Archived                         bool // include archived conversations
	Limit                            int
}

// A Hit is a conversation that a Query picked.
type Hit struct {
	Conversation
	Project            string
	MessageID, Snippet string
}

// Search lists conversations, most recently used first. With Words, a limit
// keeps those whose matches are newest.
func (s *Store) Search(ctx context.Context, query Query) ([]Hit, error) {
	query.Limit = cmp.Or(query.Limit, math.MaxInt32)
	return s.fetch(ctx, func(q querier) (hits []Hit, err error) {
		if strings.TrimSpace(query.Words) == "" {
			hits, err = list(q, query)
		} else {
			hits, err = s.match(q, query)
		}
		projects := map[string]string{}
		for i := 0; i < len(hits) && err == nil; i++ {
			id := hits[i].PlanID
			if _, ok := projects[id]; !ok {
				var p wire.Plan
				p, err = plan(q, query.Account, id)
				projects[id] = p.Directory
			}
			hits[i].Project = projects[id]
		}
		return hits, err
	})
}

func list(q querier, query Query) ([]Hit, error) {
	scope := `$2 = ''`
	if query.PlanID != "" {
		scope = `plan_id = $2`
	}
	conversations, err := documents[Conversation](q, `SELECT body FROM conversations
		WHERE account = $1 AND `+scope+` AND substr(id, 1, $3) = $4 AND ($5 OR NOT archived) ORDER BY updated_at DESC LIMIT $6`,
		query.Account, query.PlanID, len(query.IDPrefix), query.IDPrefix, query.Archived, query.Limit)
	hits := make([]Hit, len(conversations))
	for i, c := range conversations {
		hits[i].Conversation = c
	}
	return hits, err
}

// scopeTerm lets the index itself narrow a search to an account or a project.
// No query can match it: "§" is in no term.
func scopeTerm(id string) string {
	return "§" + hex.EncodeToString([]byte(id[:min(len(id), maxTermBytes)]))
}

func (s *Store) match(q querier, query Query) ([]Hit, error) {
	prefixes := queryTerms(query.Words)
	if len(prefixes) == 0 {
		return nil, nil
	}
	matches, err := s.newestMatches(q, query, prefixes)
	if err != nil {
		return nil, err
	}
	var hits []Hit
	for id, textID := range matches {
		var hit Hit
		if hit.Conversation, err = conversation(q, query.Account, id); wire.Is(err, wire.NotFound) {
			continue // the project named is another account's
		} else if err != nil {
			return nil, err
		}
		if err := q.QueryRow(`SELECT message_id, body FROM texts WHERE id = $1`, textID).Scan(&hit.MessageID, &hit.Snippet); err != nil {
			return nil, err
		}
		hit.Snippet = snippet(hit.Snippet, prefixes[0])
		hits = append(hits, hit)
	}
	slices.SortFunc(hits, func(a, b Hit) int { return cmp.Or(cmp.Compare(b.UpdatedAt, a.UpdatedAt), cmp.Compare(a.ID, b.ID)) })
	return hits, nil
}

// newestMatches maps conversations to their newest matching text. It stops at
// the limit, so a word that is in every message costs no more than a rare one.
func (s *Store) newestMatches(q querier, query Query, prefixes []string) (map[string]int64, error) {
	archived, err := column[string](q, `SELECT id FROM conversations WHERE NOT $2 AND account = $1 AND archived`, query.Account, query.Archived)
	if err != nil {
		return nil, err
	}
	slices.Sort(archived)
	rows, err := s.db.match(q, []string{scopeTerm(cmp.Or(query.PlanID, query.Account))}, prefixes)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	matches := map[string]int64{}
	for len(matches) < query.Limit && rows.Next() {
		var textID int64
		var id string
		if err := rows.Scan(&textID, &id); err != nil {
			return nil, err
		}
		if _, hidden := slices.BinarySearch(archived, id); !hidden && matches[id] == 0 && strings.HasPrefix(id, query.IDPrefix) {
			matches[id] = textID
		}
	}
	return matches, rows.Err()
}

// indexMessage makes a row findable by its words, its files' names and the
// text of its inlined files.
func (tx *Tx) indexMessage(m wire.Message) error {
	pieces := []string{m.Words()}
	for _, file := range m.Files() {
		pieces = append(pieces, file.Filename)
		if hash, ok := wire.FileHash(file.URL); ok && file.Route == wire.Inline {
			pieces = append(pieces, tx.attachedText(hash))
		}
	}
	return tx.index(m.Seq, m.ID, strings.Join(pieces, "\n"))
}

// attachedText is empty for a blob that is lost, which must not stop a fork.
func (tx *Tx) attachedText(hash string) string {
	blob, err := tx.store.openBlob(tx.ctx, hash)
	if err != nil {
		return ""
	}
	defer blob.Close()
	text, _ := io.ReadAll(io.LimitReader(blob, wire.MaxTextBytes))
	return string(text)
}

func (tx *Tx) unindex(seq int64) error {
	return tx.exec(`DELETE FROM texts WHERE conversation_id = $1 AND seq = $2`, seq)
}

// index uses neither DELETE nor RETURNING. Each makes SQLite write out the terms
// that it has gathered, which a fork or an import would pay for at every row.
func (tx *Tx) index(seq int64, messageID, text string) error {
	if text == "" {
		return nil
	}
	err := tx.exec(`INSERT INTO texts (conversation_id, seq, message_id, body) VALUES ($1, $2, $3, $4)`,
		seq, messageID, strings.NewReplacer("\x00", " ", "\x01", " ").Replace(text))
	if err != nil {
		return err
	}
	var textID int64
	if err := tx.q.QueryRow(`SELECT id FROM texts WHERE conversation_id = $1 AND seq = $2`, tx.ID, seq).Scan(&textID); err != nil {
		return err
	}
	return tx.store.db.index(tx.q, textID, append([]string{scopeTerm(tx.Account), scopeTerm(tx.PlanID)}, terms(text)...))
}

// Images returns a page of the gallery, for one project or with "" for all.
func (s *Store) Images(ctx context.Context, account, planID string, before int64) (wire.ImageList, error) {
	return s.fetch(ctx, func(q querier) (list wire.ImageList, err error) {
		const from = ` FROM images JOIN conversations ON conversations.id = conversation_id
			WHERE account = $1 AND $2 IN ('', plan_id) AND images.id < $3 ORDER BY images.id DESC LIMIT $4`
		before = cmp.Or(before, math.MaxInt64)
		ids, err := column[int64](q, `SELECT images.id`+from, account, planID, before, imagesPerPage+1)
		if err != nil {
			return list, err
		}
		if len(ids) > imagesPerPage {
			list.Older = ids[imagesPerPage-1]
		}
		list.Images, err = documents[wire.Image](q, `SELECT images.body`+from, account, planID, before, imagesPerPage)
		return list, err
	})
}
