package modeltest

import (
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/wire"
)

// A Step is one thing that the server does in a reply. A reply whose steps run
// out finishes as its API does.
type Step func(*answer)

// Say streams text, a delta for each piece. Text that follows text, with or
// without a wait between, is the same block.
func Say(pieces ...string) Step { return SaySlowly(0, pieces...) }

// SaySlowly is Say with a pause after each piece.
func SaySlowly(gap time.Duration, pieces ...string) Step {
	return func(a *answer) {
		if a.block == nil || a.block.Kind != model.Text {
			a.begin(model.Block{Kind: model.Text})
		}
		for _, piece := range pieces {
			a.add(piece)
			Pause(gap)(a)
		}
	}
}

// Think streams a block of reasoning. It is signed when the next block begins
// or the reply finishes, so a Cut straight after it leaves it unsigned.
func Think(pieces ...string) Step {
	return func(a *answer) {
		a.begin(model.Block{Kind: model.Reasoning})
		for _, piece := range pieces {
			a.add(piece)
		}
	}
}

// Call calls a tool, with arguments that need not be sound. Like Think, it
// ends only with what follows it.
func Call(name, arguments string) Step {
	return func(a *answer) {
		a.begin(model.Block{Kind: model.Call, Name: name})
		runes := []rune(arguments)
		a.add(string(runes[:len(runes)/2]))
		a.add(string(runes[len(runes)/2:]))
	}
}

// Do runs f, to tell a test how far the reply has come.
func Do(f func()) Step { return func(*answer) { f() } }

// Wait holds the reply until ch yields or is closed.
func Wait(ch <-chan struct{}) Step { return func(a *answer) { await(a, ch) } }

// Pause holds the reply for a while.
func Pause(d time.Duration) Step {
	return func(a *answer) {
		if d > 0 && !a.over {
			await(a, time.After(d))
		}
	}
}

// Stall holds the reply until the client gives up.
func Stall() Step { return Wait(nil) }

func await[T any](a *answer, ch <-chan T) {
	select {
	case <-ch:
	case <-a.gone:
		a.over = true
	case <-a.server.closed:
		a.over = true
	}
}

// Fail ends the reply with an error: an HTTP status with headers, given as
// names and values, or an error event if the reply has begun.
func Fail(status int, message string, headers ...string) Step {
	return func(a *answer) {
		for i := 0; i+1 < len(headers); i += 2 {
			a.w.Header().Set(headers[i], headers[i+1])
		}
		a.fail(status, "", message)
	}
}

// NoCredit fails with the 429 that must not be retried.
func NoCredit() Step {
	return func(a *answer) {
		a.fail(http.StatusTooManyRequests, "insufficient_quota", "You exceeded your current quota.")
	}
}

// Overflow fails as the API does when the prompt outgrows the window.
func Overflow() Step {
	return func(a *answer) {
		a.fail(http.StatusBadRequest, "", fmt.Sprintf(vendors[a.request.API].overflow, a.request.Tokens, a.request.Tokens-1))
	}
}

// Cut ends the response cleanly, but with no finish event.
func Cut() Step {
	return func(a *answer) {
		a.start()
		a.over = true
	}
}

// Reset drops the connection.
func Reset() Step { return func(*answer) { panic(http.ErrAbortHandler) } }

// Raw writes text into the event stream as it is.
func Raw(text string) Step {
	return func(a *answer) {
		a.start()
		_, _ = io.WriteString(a.w, text) // the client may have gone
		a.flush()
	}
}

// Usage sets the counts that the reply reports, in place of the server's own.
// On Anthropic Messages it must come first.
func Usage(t wire.Tokens) Step { return func(a *answer) { a.usage = &t } }

// End finishes the reply for this reason. Steps after it keep the stream open.
func End(stop model.Stop) Step { return func(a *answer) { a.finish(stop) } }
