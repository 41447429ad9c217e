package harness_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/staple/staple/harness"
	"github.com/staple/staple/harness/model"
	mt "github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/harness/prompt"
	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

const (
	histories = 20
	events    = 25 // in each
)

func TestNoHistoryIsEverRefused(t *testing.T) {
	wander(t, func(w *wanderer) {
		for range events {
			w.event()
			w.neverRefused()
		}
		w.hello()
		w.neverRefused()
	})
}

func TestHelloWorksWhateverAProviderRefuses(t *testing.T) {
	wander(t, func(w *wanderer) {
		for range events / 2 {
			unlucky := w.rand.IntN(7)
			w.srv.RefuseFile(func(f model.Block) bool { return len(f.Data)%7 == unlucky })
			w.srv.SetLimits(pick(w, mt.Limits{Images: 2}, mt.Limits{RequestBytes: 100_000}, mt.Limits{Window: 7000}, mt.Limits{Pages: 2}))
			w.event()
		}
		w.hello()
	})
}

func wander(t *testing.T, test func(*wanderer)) {
	first := newChat(t, model.Anthropic)
	files := []wire.Part{
		first.shot(1), first.shot(2), first.file("wide.png", sample.PNG(2100, 40)), first.file("a.gif", sample.GIF(2)),
		first.file("heavy.png", sample.PadPNG(sample.PNG(20, 20), 90_000)), first.file("tall.png", sample.PNG(100, 4200)),
		first.file("a.pdf", pdfOf("alpha", 3)), first.file("scan.pdf", sample.PDF("words", "")),
		first.file("a.txt", []byte("``` text\r\n")), first.file("blank.txt", []byte(" \n")),
		first.file("long.txt", []byte(strings.Repeat("word ", 19_000))), first.file("a.xlsx", sample.Workbook("Q1")),
	}
	for seed := range uint64(histories) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c := newChat(t, model.Anthropic)
			c.Files, c.dir = first.blobs, first.dir // copies are made once for all
			c.restart()
			w := &wanderer{chat: c, rand: rand.New(rand.NewPCG(seed, 1)), files: files}
			w.offer(
				gives("quiet", tools.Result{}),
				gives("loud", tools.Result{Text: strings.Repeat("line \xff\n", 4000)}),
				gives("look", tools.Result{Files: []wire.Attachment{
					{Name: "b.png", MediaType: wire.PNG, Data: sample.PNG(30, 30)}, {Name: "b.pdf", MediaType: wire.PDF, Data: pdfOf("beta", 2)},
				}}),
				tool{name: "ask", ask: &tools.Ask{Reason: "may I?"}, run: gives("", tools.Result{Text: "done"}).run},
			)
			w.srv.SetLimits(mt.Limits{Window: 40_000, Images: 12, Pages: 5, RequestBytes: 600_000})
			w.switchModel()
			w.srv.Script(w.nextReply)
			test(w)
		})
	}
}

// A wanderer does to a conversation, at random, all that can happen to one.
type wanderer struct {
	*chat
	rand    *rand.Rand
	files   []wire.Part
	replies [][]mt.Step
}

func (w *wanderer) nextReply(mt.Request) []mt.Step {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.replies) == 0 {
		return []mt.Step{mt.Say("OK.")}
	}
	reply := w.replies[0]
	w.replies = w.replies[1:]
	return reply
}

func (w *wanderer) script(replies [][]mt.Step) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.replies = replies
}

func (w *wanderer) hello() {
	w.script(nil)
	if queued, _ := w.Queued(w.Context()); len(queued) > 0 {
		w.run(w.Context(), harness.Request{}) // a steer's files may be handed back
	}
	contains(w, w.say("hello").Last().Text(), "hello")
}

func pick[T any](w *wanderer, from ...T) T { return from[w.rand.IntN(len(from))] }

func (w *wanderer) switchModel() {
	w.Model = w.srv.Model(pick(w, mt.APIs()...))
	window, sees := pick(w, 16_000, 40_000), w.rand.IntN(5) > 0
	w.limit(func(l *model.Limits) {
		l.Window, l.Images, l.Pages, l.RequestBytes = window, 12, 5, 600_000
		if !sees {
			blind(l)
		}
	})
}

func (w *wanderer) message() []wire.Part {
	parts := said(pick(w, "hello", "", " ", "日本語", strings.Repeat("word ", 1000)))
	for range pick(w, 0, 0, 1, 1, 2, 4) {
		parts = append(parts, pick(w, w.files...))
	}
	return parts
}

func (w *wanderer) event() {
	switch w.rand.IntN(14) {
	case 0, 1:
		w.switchModel()
	case 2:
		w.restart()
	case 3:
		w.run(w.Context(), harness.Request{Compact: true})
	case 4:
		w.add(wire.System, false, pick(w,
			wire.Note{URLs: []string{pick(w, w.files...).URL}}.Part(wire.DroppedPart), wire.Note{Text: "Restored a.go."}.Part(wire.UndoPart)))
	case 5:
		w.mode = pick(w, wire.ApprovePlan, wire.ApproveAuto)
	case 6:
		w.restart()
		if err := os.RemoveAll(w.local.Sessions); err != nil {
			w.Fatal(err)
		}
	default:
		w.turn()
	}
}

func (w *wanderer) turn() {
	var replies [][]mt.Step
	for range w.rand.IntN(4) {
		var steps []mt.Step
		for range w.rand.IntN(4) {
			steps = append(steps, pick(w,
				mt.Think("Hm", "."), mt.Think(), mt.Say("Some ", "words."), mt.Say(" "), mt.Call("quiet", `{"cut":`),
				mt.Call(pick(w, "quiet", "loud", "look", "ask", "no such tool"), `{}`)))
		}
		replies = append(replies, append(steps, pick(w, mt.Cut(), mt.End(model.TooLong), mt.End(model.Refused), mt.Fail(500, "oops"),
			mt.Call("look", `{}`), mt.Call("quiet", `{}`), mt.Say("Done."))))
	}
	w.script(replies)
	w.add(wire.User, false, w.message()...)

	ctx, stop := context.WithCancel(w.Context())
	defer stop()
	seen, stopAt, steerAt, steer := 0, pick(w, -1, -1, -1, w.rand.IntN(12)), pick(w, -1, w.rand.IntN(12)), w.message()
	w.onDelta = func(wire.Delta) {
		switch seen++; seen {
		case stopAt:
			stop()
		case steerAt:
			w.add(wire.User, true, steer...)
		}
	}
	outcome := w.run(ctx, harness.Request{})
	w.onDelta = nil
	if w.rand.IntN(5) == 0 {
		w.crash()
		return
	}
	for outcome.Asking && w.rand.IntN(4) > 0 {
		outcome = w.answer(pick(w, true, false), "")
	}
	if outcome.Failure == wire.FailedOther {
		w.Fatalf("the turn failed: %v", w.notes(wire.ErrorPart))
	}
}

// crash leaves the reply as it was part of the way through, perhaps unsettled.
func (w *wanderer) crash() {
	w.mu.Lock()
	defer w.mu.Unlock()
	lost := wire.Grow(wire.Message{ID: w.reply.ID, Role: wire.Assistant})
	for _, d := range slices.Clone(w.deltas[:w.rand.IntN(len(w.deltas)+1)]) {
		lost.Apply(d)
	}
	if pick(w, true, false) {
		for _, d := range harness.Interrupt(lost.Message) {
			lost.Apply(d)
		}
	}
	for _, id := range prompt.Received(w.reply.Message) {
		w.row(id).Queued = !slices.Contains(prompt.Received(lost.Message), id)
	}
	*w.row(lost.ID) = lost.Snapshot()
	w.restart()
}
