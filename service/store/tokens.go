package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"

	"github.com/staple/staple/wire"
)

// idLength is enough of a token's hash to name it by.
const idLength = 12

// A Token is what is known of a bearer token, which is not the token itself.
type Token struct {
	ID        string `json:"id"`
	Account   string `json:"account"`
	CreatedAt int64  `json:"createdAt"`
	RevokedAt int64  `json:"revokedAt,omitzero"`
}

// hashToken needs no salt or stretching, since a token is 130 random bits.
func hashToken(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

// CreateToken returns a new token for an account, which it creates if need be.
func (s *Store) CreateToken(ctx context.Context, account string) (secret string, token Token, err error) {
	// The name becomes a folder's, on file systems that may ignore case.
	if valid, _ := regexp.MatchString(`^[a-z0-9][a-z0-9_-]{0,31}$`, account); !valid {
		return "", token, fmt.Errorf("%q cannot name an account; use up to 32 lower-case letters, digits, - and _", account)
	}
	secret = "staple_" + rand.Text()
	hash := hashToken(secret)
	token = Token{ID: hash[:idLength], Account: account, CreatedAt: Now()}
	return secret, token, s.db.write(ctx, Synced, func(q querier) error {
		_, err := q.Exec(`INSERT INTO tokens (hash, account, created_at, revoked_at) VALUES ($1, $2, $3, 0)`, hash, account, token.CreatedAt)
		return err
	})
}

// Token returns the token with this secret. One that is revoked is not found.
func (s *Store) Token(ctx context.Context, secret string) (Token, error) {
	found, err := s.fetch(ctx, func(q querier) ([]Token, error) {
		return tokens(q, `SELECT `+tokenColumns+` FROM tokens WHERE hash = $1 AND revoked_at = 0`, hashToken(secret))
	})
	if err != nil {
		return Token{}, err
	} else if len(found) == 0 {
		return Token{}, wire.Refuse(wire.NotFound, "no such token")
	}
	return found[0], nil
}

// Tokens lists every token that there has been, oldest first.
func (s *Store) Tokens(ctx context.Context) ([]Token, error) {
	return s.fetch(ctx, func(q querier) ([]Token, error) {
		return tokens(q, `SELECT `+tokenColumns+` FROM tokens ORDER BY created_at, hash`)
	})
}

// RevokeTokens revokes the token with this id, or all of the account with this
// name, and returns those that worked until now.
func (s *Store) RevokeTokens(ctx context.Context, idOrAccount string) (revoked []Token, err error) {
	err = s.db.write(ctx, Synced, func(q querier) error {
		revoked, err = tokens(q, `UPDATE tokens SET revoked_at = $1 WHERE revoked_at = 0 AND $2 IN (account, substr(hash, 1, $3))
			RETURNING `+tokenColumns, Now(), idOrAccount, idLength)
		return err
	})
	return revoked, err
}

const tokenColumns = `hash, account, created_at, revoked_at`

func tokens(q querier, query string, args ...any) ([]Token, error) {
	rows, err := q.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var found []Token
	for rows.Next() {
		var t Token
		if err := rows.Scan(&t.ID, &t.Account, &t.CreatedAt, &t.RevokedAt); err != nil {
			return nil, err
		}
		t.ID = t.ID[:idLength]
		found = append(found, t)
	}
	return found, rows.Err()
}
