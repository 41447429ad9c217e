package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/staple/staple/wire"
)

// A postgresTx gets round what Postgres will not store. Neither text nor jsonb
// can hold a NUL, so U+0001 is an escape in both:
//
//	NUL → U+0001 "0"        U+0001 → U+0001 "1"
type postgresTx struct{ tx *sql.Tx }

func (q postgresTx) Exec(query string, args ...any) (sql.Result, error) {
	return q.tx.Exec(query, storable(args)...)
}

func (q postgresTx) Query(query string, args ...any) (*sql.Rows, error) {
	return q.tx.Query(query, storable(args)...)
}

func (q postgresTx) QueryRow(query string, args ...any) *sql.Row {
	return q.tx.QueryRow(query, storable(args)...)
}

// storable escapes the text among args. It is never undone: keys are only
// compared, and JSON has no bare control characters.
func storable(args []any) []any {
	escape := func(s string) string {
		return strings.ToValidUTF8(strings.ReplaceAll(strings.ReplaceAll(s, "\x01", "\x011"), "\x00", "\x010"), "\uFFFD")
	}
	args = slices.Clone(args)
	for i, arg := range args {
		switch text := arg.(type) {
		case string:
			args[i] = escape(text)
		case sql.NullString:
			args[i] = sql.NullString{String: escape(text.String), Valid: text.Valid}
		}
	}
	return args
}

func (postgresTx) forUpdate() string { return ` FOR NO KEY UPDATE` }

func (q postgresTx) lock(mode lockMode, name string) error {
	function := "pg_advisory_xact_lock"
	if mode == shared {
		function += "_shared"
	}
	_, err := q.Exec(`SELECT `+function+`(hashtextextended($1, 0))`, name)
	return err
}

// pack keeps a message's raw JSON in strings. As jsonb its keys would be sorted
// and its numbers rewritten, and the model would be sent other bytes than last turn.
func (postgresTx) pack(m wire.Message) string {
	m.Parts = slices.Clone(m.Parts)
	for _, raw := range rawFields(&m) {
		*raw = wire.Marshal(asJSON(*raw))
	}
	return swapEscapes(asJSON(m), `\u0000`, `\u00010`, `\u0001`, `\u00011`)
}

func (postgresTx) unpack(body []byte) (m wire.Message, err error) {
	err = wire.Unmarshal([]byte(swapEscapes(string(body), `\u00010`, `\u0000`, `\u00011`, `\u0001`)), &m)
	for _, raw := range rawFields(&m) {
		var text string
		err = errors.Join(err, wire.Unmarshal(*raw, &text))
		*raw = json.RawMessage(text)
	}
	return m, err
}

func rawFields(m *wire.Message) []*json.RawMessage {
	fields := []*json.RawMessage{&m.Metadata}
	for i := range m.Parts {
		fields = append(fields, &m.Parts[i].Input, &m.Parts[i].Output, &m.Parts[i].Data)
	}
	return slices.DeleteFunc(fields, func(raw *json.RawMessage) bool { return len(*raw) == 0 })
}

// swapEscapes replaces escapes in JSON, stepping over escaped backslashes.
func swapEscapes(text string, oldNew ...string) string {
	if !strings.Contains(text, `\u000`) {
		return text
	}
	return strings.NewReplacer(append(oldNew, `\\`, `\\`)...).Replace(text)
}
