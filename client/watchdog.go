package client

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"time"
)

// answerWait is well over the 20 s for which a service may hold a request.
const answerWait = 45 * time.Second

var errSilent = errors.New("it stopped answering")

// A watchdog ends a request in which no byte has moved for answerWait.
type watchdog struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	timer  *time.Timer // nil for a service in this process
}

func newWatchdog(ctx context.Context, armed bool) *watchdog {
	w := &watchdog{}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	if armed {
		w.timer = time.AfterFunc(answerWait, func() { w.cancel(unreachable{errSilent}) })
	}
	return w
}

func (w *watchdog) stop() {
	w.cancel(nil)
	if w.timer != nil {
		w.timer.Stop()
	}
}

// explain tells a broken connection from a cancelled call and from faults that
// waiting will not mend, such as a bad certificate.
func (w *watchdog) explain(err error) error {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if errors.As(err, new(*net.OpError)) || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = unreachable{err}
	}
	return cmp.Or(context.Cause(w.ctx), err)
}

// A watched body tells the watchdog that bytes are moving.
type watched struct {
	io.ReadCloser
	watch *watchdog
}

func (b watched) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.watch.timer != nil {
		b.watch.timer.Reset(answerWait)
	}
	return n, err
}

type answerBody struct{ watched }

func (b answerBody) Read(p []byte) (int, error) {
	n, err := b.watched.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = cmp.Or[error](context.Cause(b.watch.ctx), unreachable{err})
	}
	return n, err
}

func (b answerBody) Close() error {
	defer b.watch.stop()
	return b.watched.Close()
}
