package service_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/prometheus/common/expfmt"
	prometheus "github.com/prometheus/common/model"

	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/wire"
)

// refusedAfter repeats a request until it gets a 429.
func (r *rig) refusedAfter(bearer string) (tries int) {
	for ; tries < 200; tries++ {
		if status, _ := r.do(http.MethodGet, "/api/capabilities", bearer, nil); status == http.StatusTooManyRequests {
			return tries
		}
	}
	r.t.Fatal("it was never refused")
	return tries
}

func TestTheRateIsEachAccountsOwnAndTheClientWaitsItOut(t *testing.T) {
	r := newRig(t, func(r *rig) { r.limits.Rate = 3 })
	ada, adas := r.as("ada")
	r.refusedAfter(adas)
	if status, _ := r.do(http.MethodGet, "/api/plans", token, nil); status != http.StatusOK {
		t.Errorf("another account got %d", status)
	}
	must(ada.Projects(t.Context()))(t)
}

func TestGuessingIsSlowedWithoutLockingAnyoneOut(t *testing.T) {
	r := newRig(t, func(r *rig) { r.limits.Rate = 1000 })
	if tries := r.refusedAfter("wrong"); tries < 20 {
		t.Errorf("refused after %d tries", tries)
	}
	if status, _ := r.do(http.MethodGet, "/api/plans", token, nil); status != http.StatusOK {
		t.Errorf("a token that had been right got %d", status)
	}
}

func TestTurnsAreLimitedAcrossNodes(t *testing.T) {
	r := newRig(t, func(r *rig) { r.limits.Turns = 2 })
	r.model.Script(func(modeltest.Request) []modeltest.Step { return []modeltest.Step{modeltest.Stall()} })
	nodes := []*rig{r, r.second()}
	var started atomic.Int32
	var asking sync.WaitGroup
	for i := range 8 {
		asking.Go(func() {
			if _, err := nodes[i%2].Start(t.Context(), r.project.ID, wire.Start{IdempotencyKey: fmt.Sprint(i), Task: new("go")}); err == nil {
				started.Add(1)
			} else if !wire.Is(err, wire.QuotaExhausted) {
				t.Error(err)
			}
		})
	}
	if asking.Wait(); started.Load() != 2 {
		t.Fatalf("%d turns started", started.Load())
	}
	id := must(r.Latest(t.Context(), r.project.ID))(t).ID
	r.send(id, "a steer is no new turn")
	must(r.Stop(t.Context(), id))(t)
	r.finish(id)
	r.start("now there is room")
}

func TestStorageIsLimitedAndDeletingMakesRoom(t *testing.T) {
	r := newRig(t, func(r *rig) { r.quota = 100_000 })
	id := r.start("keep", text("a.txt", strings.Repeat("a ", 35_000)))
	r.finish(id)
	upload := func(by *rig) error {
		_, err := by.Upload(t.Context(), bytes.NewReader(make([]byte, 40_000)))
		return err
	}
	if err := upload(r); !wire.Is(err, wire.QuotaExhausted) || !strings.Contains(err.Error(), "100 kB") {
		t.Errorf("got %v", err)
	}
	ada, _ := r.as("ada")
	ok(t, upload(ada))
	must(r.Delete(t.Context(), id))(t)
	ok(t, upload(r))

	var err error
	id = r.start("")
	for i := 0; i < 10 && err == nil; i++ { // words count too
		_, err = r.Send(t.Context(), id, wire.Send{Text: strings.Repeat("w ", 7000), ClientKey: fmt.Sprint(i)})
	}
	if !wire.Is(err, wire.QuotaExhausted) {
		t.Errorf("got %v", err)
	}
}

func TestALargeOrStalledBodyIsRefused(t *testing.T) {
	r := newRig(t, func(r *rig) { r.limits.BodyBytes, r.limits.BodyWait = 1000, time.Second })
	if _, err := r.Upload(t.Context(), bytes.NewReader(make([]byte, 1001))); !wire.Is(err, wire.RequestTooLarge) {
		t.Errorf("got %v", err)
	}
	stalled, sender := io.Pipe()
	defer sender.Close()
	if _, err := r.Upload(t.Context(), io.MultiReader(strings.NewReader("begun"), stalled)); err == nil || !strings.Contains(err.Error(), "stalled") {
		t.Errorf("got %v", err)
	}
	r.model.Reply(modeltest.Pause(1500*time.Millisecond), modeltest.Say("slow")) // the wait is not the answer's
	chat := `{"id":"c","trigger":"submit-message","messages":[{"id":"m","role":"user","parts":[{"type":"text","text":"hi"}]}]}`
	if _, body := r.do(http.MethodPost, "/api/chat", token, []byte(chat)); !bytes.Contains(body, []byte("slow")) {
		t.Errorf("got %s", body)
	}
}

func TestPrometheusReadsTheMetrics(t *testing.T) {
	r := newRig(t)
	r.model.Reply(modeltest.Say("half"), modeltest.Stall())
	r.until(r.start("hi"), says("half"))
	_, body := r.do(http.MethodGet, "/metrics", token, nil)
	parser := expfmt.NewTextParser(prometheus.LegacyValidation)
	families := must(parser.TextToMetricFamilies(bytes.NewReader(body)))(t)
	running := families["staple_running_turns"].GetMetric()[0].GetGauge().GetValue()
	times := families["staple_request_seconds"].GetMetric()[0].GetHistogram()
	if running != 1 || times.GetSampleCount() != 1 || times.GetSampleSum() == 0 || len(times.GetBucket()) != 10 {
		t.Errorf("got %s", body)
	}
}
