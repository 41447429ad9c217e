package harness_test

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/staple/staple/harness"
	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

// stopwatch is a model that notes when it is called, and says nothing.
type stopwatch struct {
	model.Model
	called *time.Time
}

func (s stopwatch) Stream(context.Context, model.Request, func(model.Event)) (model.Outcome, error) {
	*s.called = time.Now()
	return model.Outcome{}, nil
}

// BenchmarkRunToRequest times a turn up to the moment that the model is called.
// The target is a few milliseconds, and growth only with the bytes sent.
func BenchmarkRunToRequest(b *testing.B) {
	for _, size := range []struct{ turns, images, attached int }{{0, 0, 0}, {0, 0, 1}, {100, 0, 0}, {1000, 0, 0}, {100, 100, 0}} {
		b.Run(fmt.Sprintf("%+v", size), func(b *testing.B) {
			c := newChat(b, model.Anthropic)
			var called time.Time
			c.Model = stopwatch{c.Model, &called}
			c.limit(func(l *model.Limits) { l.RequestBytes = 0 })
			for n := range size.turns {
				var files []wire.Part
				if n < size.images {
					files = append(files, c.file("a.png", sample.PadPNG(sample.PNG(2100+n, 40), 200_000)))
				}
				c.add(wire.User, false, said("A question of ordinary length, about some code.", files...)...)
				c.add(wire.Assistant, false, said("An answer of ordinary length, with a few words more.")...)
			}
			var files []wire.Part
			for range size.attached {
				files = append(files, c.file("shot.png", sample.Screenshot(1, 3840, 2160)))
			}
			var waited time.Duration
			turn := func(n int) {
				newest := wire.Message{ID: fmt.Sprint("new-", n), Role: wire.User, Parts: said("go", files...)}
				c.reply = wire.Grow(wire.Message{})
				start := time.Now()
				c.succeeded(c.Run(b.Context(), harness.Request{SessionID: "s", ReplyID: "r", Messages: append(slices.Clip(c.rows), newest)}, c))
				waited += called.Sub(start)
				for _, f := range files {
					_ = c.Copies.Remove(f.URL) // so that it is new every time
				}
			}
			turn(-1)
			waited = 0
			for n := 0; b.Loop(); n++ {
				turn(n)
			}
			b.ReportMetric(waited.Seconds()*1000/float64(b.N), "ms/request")
		})
	}
}

// BenchmarkStop times a stop while a tool ignores it. The target is 100 ms.
func BenchmarkStop(b *testing.B) {
	c := newChat(b, model.Anthropic)
	var waited time.Duration
	for b.Loop() {
		ctx, stop := context.WithCancel(b.Context())
		stopped := make(chan time.Time, 1)
		c.offer(tool{name: "hang", run: func(context.Context, tools.Call) (tools.Result, error) {
			stopped <- time.Now()
			stop()
			<-b.Context().Done()
			return tools.Result{}, nil
		}})
		c.srv.Reply(modeltest.Call("hang", `{}`))
		c.add(wire.User, false, said("go")...)
		c.run(ctx, harness.Request{})
		waited += time.Since(<-stopped)
		stop()
	}
	b.ReportMetric(waited.Seconds()*1000/float64(b.N), "ms/stop")
}
