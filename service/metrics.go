package service

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"runtime"
	runtimemetrics "runtime/metrics"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/staple/staple/wire"
)

// metrics writes Prometheus's text format itself, since its client library would
// slow every launch of the chat screen. Each label is a constant of ours: a
// route's pattern, a status or an ending. None comes from a request.
type metrics struct {
	open, rescues atomic.Int64

	mu       sync.Mutex
	requests map[string]int64 // by labels, as are the others
	turns    map[string]int64
	seconds  map[string]*histogram
}

// A histogram's counts are cumulative, one for each of bounds.
type histogram struct {
	counts [len(bounds)]int64
	count  int64
	sum    float64
}

var bounds = [...]float64{.005, .01, .025, .05, .1, .25, 1, 5, 30}

func newMetrics() *metrics {
	return &metrics{requests: map[string]int64{}, turns: map[string]int64{}, seconds: map[string]*histogram{}}
}

func (m *metrics) request(route string, status int, took time.Duration) {
	m.mu.Lock()
	defer m.mu.Unlock()
	label := fmt.Sprintf("route=%q", route)
	m.requests[fmt.Sprintf(`%s,status="%d"`, label, status)]++
	h := cmp.Or(m.seconds[label], &histogram{})
	m.seconds[label], h.count, h.sum = h, h.count+1, h.sum+took.Seconds()
	for i, bound := range bounds {
		if took.Seconds() <= bound {
			h.counts[i]++
		}
	}
}

func (m *metrics) turn(ending string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.turns[fmt.Sprintf("ending=%q", ending)]++
}

func (m *metrics) text(running int) []byte {
	var out bytes.Buffer
	family := func(name, kind, help string, values map[string]int64) {
		fmt.Fprintf(&out, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
		for _, labels := range slices.Sorted(maps.Keys(values)) {
			fmt.Fprintf(&out, "%s{%s} %d\n", name, labels, values[labels])
		}
	}
	single := func(name, kind, help string, value int64) {
		family(name, kind, help, nil)
		fmt.Fprintf(&out, "%s %d\n", name, value)
	}
	memory := []runtimemetrics.Sample{{Name: "/memory/classes/total:bytes"}}
	runtimemetrics.Read(memory)
	single("go_goroutines", "gauge", "Goroutines that exist.", int64(runtime.NumGoroutine()))
	single("go_memstats_sys_bytes", "gauge", "Memory that the runtime has mapped.", int64(memory[0].Value.Uint64()))
	single("staple_open_requests", "gauge", "Requests being answered, streams included.", m.open.Load())
	single("staple_running_turns", "gauge", "Turns that this node owns.", int64(running))
	single("staple_expired_leases_total", "counter", "Turns that this node found without an owner.", m.rescues.Load())

	m.mu.Lock()
	defer m.mu.Unlock()
	family("staple_turns_total", "counter", "Runs of a turn that have ended on this node.", m.turns)
	family("staple_requests_total", "counter", "Requests answered.", m.requests)
	const name = "staple_request_seconds"
	family(name, "histogram", "Time to the end of an answer.", nil)
	for _, label := range slices.Sorted(maps.Keys(m.seconds)) {
		h := m.seconds[label]
		for i, bound := range bounds {
			fmt.Fprintf(&out, "%s_bucket{%s,le=\"%g\"} %d\n", name, label, bound, h.counts[i])
		}
		fmt.Fprintf(&out, "%s_bucket{%s,le=\"+Inf\"} %d\n%[1]s_sum{%[2]s} %[4]g\n%[1]s_count{%[2]s} %[3]d\n", name, label, h.count, h.sum)
	}
	return out.Bytes()
}

func (s *Service) serveMetrics(c *call) error {
	if c.account != Owner {
		return wire.Refuse(wire.NotFound, "metrics need a token of the account %s", Owner)
	}
	c.w.Header().Set("Content-Type", plainText+"; version=0.0.4")
	_, err := c.w.Write(s.metrics.text(s.runningTurns()))
	return err
}
