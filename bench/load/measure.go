package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/staple/staple/client"
	"github.com/staple/staple/wire"
)

type result struct {
	sends, deliveries []time.Duration
	peakBytes         int64
	cpu               time.Duration
}

// A load is one measurement. Each delta of its model is "@N ", where N is the
// nanoseconds since began, so a reader can tell how long it was on its way.
type load struct {
	options
	began    time.Time
	streamed chan struct{} // closed once every reader is connected
	web      *http.Client
}

func measure(ctx context.Context, opts options, kind setup) (r result, err error) {
	l := &load{options: opts, began: time.Now(), streamed: make(chan struct{}), web: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: opts.turns}}}
	model := httptest.NewServer(http.HandlerFunc(l.answer))
	defer model.Close()
	s, err := startServer(ctx, opts.binary, kind, model.URL)
	if err != nil {
		return r, err
	}
	defer func() { err = errors.Join(err, s.stop(&r)) }()
	c, ids, err := l.startTurns(ctx, s)
	if err != nil {
		return r, err
	}

	group, ctx := errgroup.WithContext(ctx)
	var connected sync.WaitGroup
	deliveries := make([][]time.Duration, opts.readers)
	for i := range deliveries {
		connected.Add(1)
		group.Go(func() (err error) {
			deliveries[i], err = l.read(ctx, s.urls[i/len(ids)%len(s.urls)]+"/api/agents/"+ids[i%len(ids)]+"/stream", s.token, sync.OnceFunc(connected.Done))
			return err
		})
	}
	connected.Wait()
	close(l.streamed)
	r.sends = make([]time.Duration, max(1, l.count(opts.sends)))
	due := time.Now()
	for i := range r.sends { // on a schedule, so that a slow answer delays no other send
		due = due.Add(time.Second / time.Duration(opts.sends))
		time.Sleep(time.Until(due))
		group.Go(func() error {
			sent := time.Now()
			_, err := c.Send(ctx, ids[i%len(ids)], wire.Send{Text: "One more thing to keep in mind.", ClientKey: strconv.Itoa(i)})
			r.sends[i] = time.Since(sent)
			return err
		})
	}
	err = group.Wait()
	r.deliveries = slices.Concat(deliveries...)
	return r, err
}

func (l *load) count(perSecond int) int { return max(1, int(l.duration.Seconds()*float64(perSecond))) }

func (l *load) startTurns(ctx context.Context, s *server) (c *client.Client, ids []string, err error) {
	if c, err = client.New(s.urls[0], s.token, client.Options{Transport: l.web.Transport}); err != nil {
		return nil, nil, err
	}
	project, err := c.Project(ctx, "load")
	for i := 0; i < l.turns && err == nil; i++ {
		var agent wire.Agent
		agent, err = c.Start(ctx, project.ID, wire.Start{IdempotencyKey: strconv.Itoa(i), Task: new("Talk.")})
		ids = append(ids, agent.ID)
	}
	return c, ids, err
}

// answer is a model on Chat Completions that never finishes.
func (l *load) answer(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != "/v1/chat/completions" {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	say := func(text string) {
		fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":{\"content\":%q}}]}\n\n", text)
		w.(http.Flusher).Flush()
	}
	say(greeting)
	select {
	case <-l.streamed:
	case <-r.Context().Done():
		return
	}
	gap := time.Second / time.Duration(l.deltas)
	due := time.Now().Add(rand.N(gap)) // real turns are not in step
	for range l.count(l.deltas) {
		due = due.Add(gap)
		time.Sleep(time.Until(due))
		say(fmt.Sprintf("@%d ", time.Since(l.began).Nanoseconds()))
	}
	<-r.Context().Done()
}

const greeting = "Hello. "

// read times each delta of one stream, and fails unless it gets them all. It
// scans the lines, since decoding them would take the cores from the node.
func (l *load) read(ctx context.Context, url, token string, connected func()) (times []time.Duration, err error) {
	defer connected()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+token)
	resp, err := l.web.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	var newest int64
	lines := bufio.NewScanner(resp.Body)
	lines.Buffer(nil, 16<<20)
	for lines.Scan() {
		now := time.Since(l.began)
		if bytes.Contains(lines.Bytes(), []byte(greeting)) {
			connected()
		}
		for _, rest := range bytes.Split(lines.Bytes(), []byte("@"))[1:] {
			digits, _, _ := bytes.Cut(rest, []byte(" "))
			if sent, _ := strconv.ParseInt(string(digits), 10, 64); sent > newest { // a whole row repeats its deltas
				newest, times = sent, append(times, now-time.Duration(sent))
			}
		}
		if len(times) == l.count(l.deltas) {
			return times, nil
		}
	}
	return nil, errors.Join(fmt.Errorf("a stream (%s) ended after %d deltas", resp.Status, len(times)), lines.Err())
}
