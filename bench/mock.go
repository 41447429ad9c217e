//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
)

// A mock is the model. Unlike modeltest's it judges nothing, so it takes any
// agent's requests and leaves the processor to the program being timed.
type mock struct {
	url   string
	next  atomic.Pointer[call]
	calls atomic.Int64
}

// A call is one answer that the mock holds ready, and then what became of it.
type call struct {
	text  string
	piece int // bytes in each delta; one goes every millisecond

	asked, answered chan struct{}
	askedAt, lastAt time.Time // when the request had all arrived; when the last delta went
	bytes, images   int       // of the request
}

func newMock() *mock {
	m := &mock{}
	mux := http.NewServeMux()
	mux.Handle("POST /v1/messages", m.speak(messagesEvents))
	mux.Handle("POST /v1/responses", m.speak(responsesEvents))
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"data":[{"id":%q}]}`, modelName)
	})
	m.url = httptest.NewServer(mux).URL
	return m
}

// expect makes text the next answer.
func (m *mock) expect(text string, piece int) *call {
	c := newCall(text, piece)
	m.next.Store(c)
	return c
}

func newCall(text string, piece int) *call {
	return &call{text: text, piece: piece, asked: make(chan struct{}), answered: make(chan struct{})}
}

func await(event <-chan struct{}) {
	select {
	case <-event:
	case <-time.After(patience):
		panic("the model was not called, or its answer was not read")
	}
}

func happened(event <-chan struct{}) bool {
	select {
	case <-event:
		return true
	default:
		return false
	}
}

func (m *mock) speak(events func(id int64, text string) script) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body := bytes.NewBuffer(make([]byte, 0, max(r.ContentLength, 0)+bytes.MinRead))
		_, _ = body.ReadFrom(r.Body) // a killed program needs no answer
		arrived := time.Now()

		c := newCall("Noted", len("Noted"))
		// A call for a title has no tools, or asks for a format.
		if fields := gjson.GetManyBytes(body.Bytes(), "tools.0", "text.format"); fields[0].Exists() && !fields[1].Exists() {
			if expected := m.next.Swap(nil); expected != nil {
				c = expected
			}
		}
		c.askedAt, c.bytes = arrived, body.Len()
		c.images = bytes.Count(body.Bytes(), []byte(`"image/`)) + bytes.Count(body.Bytes(), []byte(`"data:image/`))
		close(c.asked)
		c.play(w, events(m.calls.Add(1), c.text))
		close(c.answered)
	}
}

func (c *call) play(w http.ResponseWriter, s script) {
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(events ...string) {
		for _, event := range events {
			fmt.Fprintf(w, "event: %s\ndata: %s\n\n", gjson.Get(event, "type").Str, event)
		}
		_ = http.NewResponseController(w).Flush()
	}
	send(s.opening...)
	due := time.Now()
	for at := 0; at < len(c.text); at += c.piece {
		time.Sleep(time.Until(due))
		c.lastAt, due = time.Now(), due.Add(time.Millisecond)
		send(strings.Replace(s.delta, "TEXT", quote(c.text[at:min(at+c.piece, len(c.text))]), 1))
	}
	send(s.closing...)
}

// A script is one API's events round the deltas of an answer.
type script struct {
	opening, closing []string
	delta            string // with TEXT for its text
}

func quote(text string) string { return string(must(json.Marshal(text))) }

func messagesEvents(id int64, _ string) script {
	return script{
		opening: []string{
			fmt.Sprintf(`{"type":"message_start","message":{"id":"msg_%d","type":"message","role":"assistant","content":[],"usage":{"input_tokens":500,"output_tokens":1}}}`, id),
			`{"type":"content_block_start","index":0,"content_block":{"type":"text","text":""}}`,
		},
		delta: `{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":TEXT}}`,
		closing: []string{
			`{"type":"content_block_stop","index":0}`,
			`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":50}}`,
			`{"type":"message_stop"}`,
		},
	}
}

func responsesEvents(id int64, text string) script {
	item := func(content string) string {
		return fmt.Sprintf(`{"type":"message","id":"msg_%d","role":"assistant","content":[%s]}`, id, content)
	}
	return script{
		opening: []string{
			fmt.Sprintf(`{"type":"response.created","response":{"id":"resp_%d"}}`, id),
			`{"type":"response.output_item.added","output_index":0,"item":` + item("") + `}`,
		},
		delta: fmt.Sprintf(`{"type":"response.output_text.delta","item_id":"msg_%d","output_index":0,"content_index":0,"delta":TEXT}`, id),
		closing: []string{
			`{"type":"response.output_item.done","output_index":0,"item":` + item(`{"type":"output_text","text":`+quote(text)+`}`) + `}`,
			fmt.Sprintf(`{"type":"response.completed","response":{"id":"resp_%d","usage":{"input_tokens":500,"output_tokens":50,"total_tokens":550}}}`, id),
		},
	}
}
