package store

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/staple/staple/wire"
)

// maxPageBytes cuts a page short, so that a reader of many large rows needs
// only a few in memory. A page always holds at least one row.
const maxPageBytes = 16 << 20

// A Read says which rows a reader wants, and how they will reach it.
type Read struct {
	After wire.Cursor
	// Growth says that the reader holds the running turn's row exactly as it
	// was at After, and takes deltas for it.
	Growth bool
	// WithFiles counts the bytes of a row's files towards the page's size.
	WithFiles bool
}

// A Page is rows and their conversation, from one snapshot.
type Page struct {
	Conversation Conversation
	Messages     []wire.Message
	Growth       []wire.Growth
	Cursor       wire.Cursor
	Cut          bool // there are more rows to read

	line func() []byte // set where readers share the page
}

// Empty reports whether the page changes no row.
func (p Page) Empty() bool { return len(p.Messages)+len(p.Growth) == 0 }

// Wire is the page without the providers' replay data, which no client needs.
func (p Page) Wire() wire.Page {
	c := p.Conversation
	page := wire.Page{
		Cursor: p.Cursor.String(), Status: c.Status, Title: c.Title, RunStartedAt: c.RunStartedAt, FailureReason: c.Failure,
		Usage: c.Usage, TurnUsage: c.TurnUsage, Context: c.Context,
	}
	for _, m := range p.Messages {
		m.Parts = slices.Clone(m.Parts)
		for i := range m.Parts {
			m.Parts[i].Replay = nil
		}
		page.Messages = append(page.Messages, m)
	}
	for _, growth := range p.Growth {
		growth.Deltas = slices.Clone(growth.Deltas)
		for i, delta := range growth.Deltas {
			if delta.Part != nil {
				growth.Deltas[i].Part = new(*delta.Part)
				growth.Deltas[i].Part.Replay = nil
			}
		}
		page.Growth = append(page.Growth, growth)
	}
	return page
}

// Line is Wire as a line of JSON, made once however many readers share the page.
func (p Page) Line() []byte {
	if p.line != nil {
		return p.line()
	}
	return append(wire.Marshal(p.Wire()), '\n')
}

// Read returns the rows that are new or have changed since r.After.
//
// Changed rows are taken first, in the order in which they changed, then new
// ones in seq order. Wherever the page is cut, a cursor can name that place:
//
//	changed: rev 7, 8, 9 | new: seq 4, 5, 6
//	               ^ 3:8              ^ 5:9
func (s *Store) Read(ctx context.Context, account, id string, r Read) (Page, error) {
	return s.fetch(ctx, func(q querier) (page Page, err error) {
		c, err := conversation(q, account, id)
		if err != nil {
			return page, err
		}
		page = Page{Conversation: c, Cursor: r.After}
		rows, err := page.candidates(q, r)
		if err != nil {
			return page, err
		}
		taken, err := page.take(q, rows, wire.MaxPageRows, r.WithFiles)
		if page.Cut && rows[taken].seq <= r.After.Seq {
			page.Cursor.Revision = rows[taken-1].revision
		} else {
			page.Cursor.Revision = c.Revision
		}
		for _, m := range page.Messages {
			page.Cursor.Seq = max(page.Cursor.Seq, m.Seq)
		}
		return page, err
	})
}

// candidates lists the rows for Read, and fills in Growth.
func (p *Page) candidates(q querier, r Read) (rows []row, err error) {
	c := p.Conversation
	if c.Revision > r.After.Revision {
		// "seq + 0" steers the planner to the index on revision.
		rows, err = scanRows(q, c.ID, `AND revision > $2 AND seq + 0 <= $3 ORDER BY revision LIMIT $4`, r.After.Revision, r.After.Seq, wire.MaxPageRows+1)
		if err != nil {
			return nil, err
		}
		isReply := func(r row) bool { return r.seq == c.Turn.Seq }
		if c.Turn.Phase == Running && c.Turn.Seq <= r.After.Seq && !slices.ContainsFunc(rows, isReply) {
			if rows, err = p.addGrown(q, r, rows); err != nil {
				return nil, err
			}
		}
	}
	if c.Seq <= r.After.Seq {
		return rows, nil
	}
	fresh, err := scanRows(q, c.ID, `AND seq > $2 ORDER BY seq LIMIT $3`, r.After.Seq, wire.MaxPageRows+1)
	return append(rows, fresh...), err
}

// addGrown accounts for the running turn's deltas: as Growth, or as its whole
// row, which then counts as the newest change.
func (p *Page) addGrown(q querier, r Read, rows []row) ([]row, error) {
	c := p.Conversation
	deltas, err := deltasAfter(q, c.ID, r.After.Revision)
	if err != nil || len(deltas) == 0 {
		return rows, err
	}
	if r.Growth && len(rows) <= 1 { // one changed row cannot cut the page before these deltas
		p.Growth = []wire.Growth{{ID: *c.TurnID, Deltas: deltas}}
		return rows, nil
	}
	grown, err := scanRows(q, c.ID, `AND seq = $2`, c.Turn.Seq)
	for _, row := range grown {
		row.revision = c.Revision
		rows = append(rows, row)
	}
	return rows, err
}

// take decodes rows into the page until it is full, and says how many it took.
func (p *Page) take(q querier, rows []row, limit int, withFiles bool) (int, error) {
	var size int64
	for _, r := range rows {
		if p.Cut = len(p.Messages) == limit || size >= maxPageBytes; p.Cut {
			break
		}
		m, err := r.message(q, p.Conversation)
		if err != nil {
			return 0, err
		}
		p.Messages = append(p.Messages, m)
		size += int64(len(r.body))
		for _, part := range m.Parts {
			if withFiles && part.Route != wire.Staged {
				size += part.Bytes
			}
		}
	}
	slices.SortFunc(p.Messages, func(a, b wire.Message) int { return cmp.Compare(a.Seq, b.Seq) })
	return len(p.Messages), nil
}

// Newest returns up to limit rows before seq, or the last rows if before is 0.
// Its cursor is that of a reader who holds everything.
func (s *Store) Newest(ctx context.Context, account, id string, before int64, limit int, withFiles bool) (Page, error) {
	return s.fetch(ctx, func(q querier) (page Page, err error) {
		c, err := conversation(q, account, id)
		if err != nil {
			return page, err
		}
		page = Page{Conversation: c, Cursor: wire.Cursor{Seq: c.Seq, Revision: c.Revision}}
		rows, err := scanRows(q, id, `AND seq < $2 ORDER BY seq DESC LIMIT $3`, cmp.Or(before, math.MaxInt64), limit+1)
		if err == nil {
			_, err = page.take(q, rows, limit, withFiles)
		}
		return page, err
	})
}
