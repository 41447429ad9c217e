package modeltest

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/wire"
)

// A voice writes the events of one API.
type voice interface {
	start()
	begin()
	add(piece string)
	end()
	finish(stop model.Stop)
}

// An answer is a reply being written.
type answer struct {
	server  *Server
	request Request
	number  int // of the request, which makes ids unique
	w       http.ResponseWriter
	gone    <-chan struct{}
	voice   voice

	index   int          // of the open block
	block   *model.Block // nil between blocks
	text    strings.Builder
	written int
	called  bool
	usage   *wire.Tokens

	started, finished, over bool
}

func newAnswer(s *Server, w http.ResponseWriter, r *http.Request, request Request, number int) *answer {
	a := &answer{server: s, request: request, number: number, w: w, gone: r.Context().Done()}
	switch request.API {
	case model.Anthropic:
		a.voice = &anthropicVoice{answer: a}
	case model.Responses:
		a.voice = &responsesVoice{answer: a}
	default:
		a.voice = &chatVoice{answer: a}
	}
	return a
}

func (a *answer) play(steps []Step) {
	for _, step := range append(steps[:len(steps):len(steps)], End(model.Finished)) {
		if !a.over {
			step(a)
		}
	}
}

func (a *answer) start() {
	if !a.started {
		a.started = true
		a.w.Header().Set("Content-Type", "text/event-stream")
		a.voice.start()
	}
}

func (a *answer) begin(b model.Block) {
	a.start()
	a.end()
	a.block, a.called = &b, a.called || b.Kind == model.Call
	a.voice.begin()
}

func (a *answer) add(piece string) {
	a.text.WriteString(piece)
	a.written += len(piece)
	a.voice.add(piece)
}

func (a *answer) end() {
	if a.block != nil {
		a.voice.end()
		a.block, a.index = nil, a.index+1
		a.text.Reset()
	}
}

func (a *answer) finish(stop model.Stop) {
	if !a.finished {
		a.finished = true
		a.start()
		a.end()
		a.voice.finish(stop)
	}
}

func (a *answer) fail(status int, kind, message string) {
	a.over = true
	body := errorBody(status, kind, message)
	switch {
	case !a.started:
		writeJSON(a.w, status, body)
	case a.request.API == model.Anthropic:
		a.send("error", body)
	case a.request.API == model.Responses:
		a.send("response.failed", object{"response": object{"status": "failed", "error": body["error"]}})
	default:
		a.send("", object{"error": object{"code": status, "type": kind, "message": message}})
	}
}

// id names the open block.
func (a *answer) id(prefix string) string {
	return fmt.Sprintf("%s_%s_%d_%d", prefix, a.server.secret[:4], a.number, a.index)
}

func (a *answer) tokens() wire.Tokens {
	if a.usage != nil {
		return *a.usage
	}
	return wire.Tokens{InputTokens: int64(a.request.Tokens), OutputTokens: int64(a.written/4 + 1)}
}

func (a *answer) send(event string, v object) {
	if event != "" {
		v["type"] = event
		fmt.Fprintf(a.w, "event: %s\n", event)
	}
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	fmt.Fprintf(a.w, "data: %s\n\n", data)
	a.flush()
}

func (a *answer) flush() { _ = http.NewResponseController(a.w).Flush() }

// sign makes a signature that only this server gives for these words.
func (s *Server) sign(words ...string) string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%s%q", s.secret, words)))
}
