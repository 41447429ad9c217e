package client

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"net/http"
	"net/url"
	"strconv"

	"github.com/staple/staple/wire"
)

// Read returns what changed after a cursor; "" is the beginning. While a turn
// runs and nothing has changed, the service holds the call for up to 20 s.
// Files come as references where the service has them; see Open.
func (c *Client) Read(ctx context.Context, id, cursor string) (wire.Page, error) {
	return c.page(ctx, id, url.Values{"after": {cmp.Or(cursor, "0:0")}})
}

// Newest returns at once with the last rows before seq, or with the very last
// when before is 0. Page.Older leads further back. Only the first such page
// has a cursor to Follow from.
//
// A service that cannot page backwards gives its first rows instead, and
// Follow brings the rest.
func (c *Client) Newest(ctx context.Context, id string, before int64, rows int) (wire.Page, error) {
	can, err := c.Can(ctx, wire.CanPageBack)
	if err != nil {
		return wire.Page{}, err
	}
	if !can {
		return c.Read(ctx, id, "")
	}
	return c.page(ctx, id, url.Values{"before": {strconv.FormatInt(before, 10)}, "limit": {strconv.Itoa(rows)}})
}

func (c *Client) page(ctx context.Context, id string, query url.Values) (wire.Page, error) {
	byReference, err := c.Can(ctx, wire.CanReference)
	if err != nil {
		return wire.Page{}, err
	}
	if byReference {
		query.Set("files", "reference")
	}
	return c.get[wire.Page](ctx, agentPath(id, "/messages"), query)
}

// Messages returns a whole conversation as it stands, without waiting for a
// running turn where the service allows that.
func (c *Client) Messages(ctx context.Context, id string) ([]wire.Message, error) {
	var log Log
	can, err := c.Can(ctx, wire.CanPageBack)
	if err != nil {
		return nil, err
	}
	for before, cursor := int64(0), ""; ; {
		var page wire.Page
		if can {
			page, err = c.Newest(ctx, id, before, wire.MaxPageRows)
		} else {
			page, err = c.Read(ctx, id, cursor)
		}
		if err != nil {
			return nil, err
		}
		log.Apply(page)
		before, cursor = page.Older, page.Cursor
		if can && before == 0 || !can && len(page.Messages) < wire.MaxPageRows {
			return log.Messages(), nil
		}
	}
}

// Follow yields each change after a cursor until the turn has ended; call it
// again, from the last page's cursor, after the next Send. It reconnects by
// itself, with no row lost or doubled: a Passing error is yielded for the
// caller to show and is followed by more, while any other is the last.
func (c *Client) Follow(ctx context.Context, id, cursor string) iter.Seq2[wire.Page, error] {
	return func(yield func(wire.Page, error) bool) {
		pauses := newPauses()
		for {
			from := cursor
			for page, err := range c.connect(ctx, id, cursor) {
				// The service in this process breaks off a stream only on a fault, which it names when asked again.
				ask := c.embedded && cursor != from && errors.As(err, new(unreachable))
				if !ask && (!yield(page, err) || err != nil && (!Passing(err) || c.embedded)) {
					return
				}
				if err != nil {
					sleep(ctx, pauses.NextBackOff()) // the next request reports a cancelled ctx
					break
				}
				if page.Empty() && page.Status.Ended() {
					return
				}
				cursor = page.Cursor
				pauses.Reset()
			}
		}
	}
}

// connect yields the pages of one request: many from a stream, or one from a
// long poll.
func (c *Client) connect(ctx context.Context, id, cursor string) iter.Seq2[wire.Page, error] {
	return func(yield func(wire.Page, error) bool) {
		streams, err := c.Can(ctx, wire.CanStream)
		if err == nil && !streams {
			yield(c.Read(ctx, id, cursor))
			return
		}
		if err == nil {
			err = c.stream(ctx, id, cursor, yield)
		}
		if err != nil {
			yield(wire.Page{}, err)
		}
	}
}

// stream returns nil only when yield has had enough.
func (c *Client) stream(ctx context.Context, id, cursor string, yield func(wire.Page, error) bool) error {
	query := url.Values{"after": {cmp.Or(cursor, "0:0")}}
	body, err := c.open(ctx, http.MethodGet, agentPath(id, "/stream?"+query.Encode()), "", nil)
	if err != nil {
		return err
	}
	defer body.Close()
	for pages := newAnswers(body); ; {
		page, err := pages.next[wire.Page]()
		if err != nil || !yield(page, nil) {
			return err
		}
	}
}
