package model

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/tidwall/gjson"
	"pgregory.net/rapid"

	"github.com/staple/staple/wire"
)

// Nothing in this file makes a connection, so it may name real hosts.

func TestBaseURLsAsPeopleWriteThem(t *testing.T) {
	for _, c := range []struct {
		api         API
		given, want string
	}{
		{Anthropic, "", "https://api.anthropic.com/v1"},
		{Responses, "", "https://api.openai.com/v1"},
		{Anthropic, "http://h:1/v1/", "http://h:1/v1"},
		{Anthropic, "https://h/v1/account/anthropic", "https://h/v1/account/anthropic/v1"},
		{Chat, " localhost:11434 ", "http://localhost:11434/v1"},
		{Chat, "192.168.1.9:8080/v1", "http://192.168.1.9:8080/v1"},
		{Chat, "example.com/api", "https://example.com/api/v1"},
		{Chat, "http://h/v1/chat/completions", "http://h/v1"},
		{Chat, "https://h/v1beta/openai/", "https://h/v1beta/openai"},
	} {
		if s := (Provider{API: c.api, BaseURL: c.given, Key: "k\n", Cleartext: true}).server(); s.err != nil || s.base.String() != c.want {
			t.Errorf("%q: got %s, %v; want %s", c.given, s.base, s.err, c.want)
		}
	}
	for p, want := range map[*Provider]Fault{
		{API: Chat}: Fatal, {API: Chat, BaseURL: "ftp://h"}: Fatal, {API: "other"}: Fatal,
		{API: Anthropic}: BadKey, {API: Responses, Key: "a\nb"}: BadKey,
	} {
		if failure, ok := errors.AsType[*Error](p.server().err); !ok || failure.Fault != want {
			t.Errorf("%+v: got %v", p, failure)
		}
	}
}

func TestAKeyCrossesNoNetworkInTheClear(t *testing.T) {
	for _, api := range []API{Anthropic, Responses, Chat} {
		for address, safe := range map[string]bool{"https://h": true, "localhost:1": true, "http://[::1]:1": true, "http://h": false, "192.168.1.9": false} {
			if err := (Provider{API: api, BaseURL: address, Key: "k"}).server().err; (err == nil) != safe {
				t.Errorf("%s at %s: got %v", api, address, err)
			}
			if err := (Provider{API: api, BaseURL: address}).server().err; err != nil {
				t.Errorf("%s at %s with no key: got %v", api, address, err)
			}
		}
	}
}

func TestOnlyAnthropicItselfIsToldToDropStaleThinking(t *testing.T) {
	for address, want := range map[string]string{"": "drop_block", "https://gateway.example": ""} {
		m := &remote{server: Provider{API: Anthropic, BaseURL: address}.server(), name: "claude-opus-5-5"}
		call := m.anthropicCall(Request{}, m.lookUp(m.name), nil)
		b, err := call.encode()
		if err != nil {
			t.Fatal(err)
		}
		if got := gjson.GetBytes(b[0].json, "thinking.block_binding.prefix_mismatch_behavior").Str; got != want || (call.beta == "") != (want == "") {
			t.Errorf("%q: got %q with beta %q", address, got, call.beta)
		}
	}
}

func TestABodyIsTheJSONOfItsRequest(t *testing.T) {
	type item[F any] struct {
		Text string `json:"text"`
		File F      `json:"file"`
	}
	rapid.Check(t, func(t *rapid.T) {
		var ours []item[inline]
		var want []item[[]byte]
		for range rapid.IntRange(1, 4).Draw(t, "files") {
			text := rapid.String().Draw(t, "text")
			data := bytes.Repeat([]byte{251, 7, 0, 99}, encodeChunk)[:rapid.IntRange(0, 3*encodeChunk).Draw(t, "size")]
			ours, want = append(ours, item[inline]{text, inline{data: data}}), append(want, item[[]byte]{text, data})
		}
		b, err := newBody(ours)
		if err != nil {
			t.Fatal(err)
		}
		for range 2 { // a redirect reads it again
			got, _ := io.ReadAll(iotest.HalfReader(b.open()))
			if !bytes.Equal(got, wire.Marshal(want)) || int64(len(got)) != b.size() {
				t.Fatalf("got %d bytes of %d: %.200s", len(got), b.size(), got)
			}
		}
	})
}

// FuzzEvents feeds each API's reader one event a line.
func FuzzEvents(f *testing.F) {
	f.Add(`{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"a","name":"x"}}
{"type":"content_block_delta","index":0,"delta":{"partial_json":"{\"a\":1}"}}
{"type":"message_stop"}`)
	f.Add(`{"type":"response.output_item.added","output_index":0,"item":{"type":"reasoning","id":"r"}}
{"type":"response.output_item.done","item":{"type":"function_call","arguments":"{}"}}
{"type":"response.completed","response":{"output":[{"type":"message"}]}}`)
	f.Add(`{"choices":[{"delta":{"reasoning_details":[{"type":"t","text":"a"}],"tool_calls":[{"extra_content":{},"function":{"name":"x"}}]}}]}
{"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}]}
{"error":{"code":400,"message":"no","metadata":{"raw":"{}"}}}`)
	f.Fuzz(func(t *testing.T, lines string) {
		for _, api := range []API{Anthropic, Responses, Chat} {
			var done []bool
			r := newReply("", nil, func(e Event) {
				if e.Index == len(done) {
					done = append(done, false)
				}
				if done[e.Index] || e.Done && e.Block.Kind == Call && (!json.Valid(e.Block.Input) || e.Block.CallID == "") {
					t.Fatalf("%s: bad event %+v", api, e)
				}
				done[e.Index] = e.Done
			})
			event := map[API]func([]byte) error{
				Anthropic: (&anthropicStream{reply: r}).event, Responses: (&responsesStream{reply: r}).event, Chat: (&chatStream{reply: r}).event,
			}[api]
			for line := range strings.Lines(lines) {
				if event([]byte(line)) != nil || r.closed {
					break
				}
			}
			for index, is := range done {
				if r.finished && !is {
					t.Fatalf("%s: block %d is open after the finish", api, index)
				}
			}
		}
	})
}
