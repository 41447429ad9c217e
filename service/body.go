package service

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/staple/staple/wire"
)

// body is the request's body, which fails with a refusal past limit bytes, or
// when its sender stalls.
func (c *call) body(limit int64) io.Reader {
	limit = min(limit, cmp.Or(c.limits.BodyBytes, limit))
	return cappedBody{c, http.MaxBytesReader(c.w, c.r.Body, limit), limit}
}

func (c *call) readBody(limit int64) ([]byte, error) {
	// A length that is only claimed gets no more memory than a message's.
	buf := bytes.NewBuffer(make([]byte, 0, max(0, min(c.r.ContentLength, limit, wire.MaxSendBody))+bytes.MinRead))
	_, err := buf.ReadFrom(c.body(limit))
	return buf.Bytes(), err
}

// awaitBody gives the sender Limits.BodyWait from now.
func (c *call) awaitBody() {
	if c.limits.BodyWait > 0 && c.r.ContentLength != 0 {
		_ = http.NewResponseController(c.w).SetReadDeadline(time.Now().Add(c.limits.BodyWait)) // every network connection can
	}
}

type cappedBody struct {
	call  *call
	body  io.Reader
	limit int64
}

func (b cappedBody) Read(p []byte) (n int, err error) {
	b.call.awaitBody()
	if b.call.r.ContentLength > b.limit {
		err = &http.MaxBytesError{}
	} else if err = b.call.ctx.Err(); err == nil {
		n, err = b.body.Read(p)
	}
	switch {
	case err == nil:
	case errors.Is(err, io.EOF): // the answer may take as long as it likes
		_ = http.NewResponseController(b.call.w).SetReadDeadline(time.Time{})
	case errors.As(err, new(*http.MaxBytesError)):
		err = wire.Refuse(wire.RequestTooLarge, "the body is over the limit of %d bytes", b.limit)
	case errors.Is(err, os.ErrDeadlineExceeded):
		err = wire.Invalid("the body stalled for more than %v", b.call.limits.BodyWait)
	default:
		err = wire.Invalid("the body was cut off")
	}
	return n, err
}
