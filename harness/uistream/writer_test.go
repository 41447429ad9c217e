package uistream_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/staple/staple/harness/uistream"
	"github.com/staple/staple/wire"
)

type parts = []wire.Part

func text(s string, state wire.State) wire.Part {
	return wire.Part{Type: wire.TextPart, Text: s, State: state}
}

func call(state wire.State, approved ...bool) wire.Part {
	p := wire.Part{Type: "tool-shell", ToolCallID: "c", State: state, Input: []byte(`{}`)}
	if state == wire.ApprovalRequested || approved != nil {
		p.Approval = &wire.Approval{ID: "a"}
	}
	if approved != nil {
		p.Approval.Approved = &approved[0]
	}
	return p
}

// stream writes snapshots of a reply, the last as its end, and returns the chunks.
func stream(t *testing.T, held parts, ending wire.Ending, snapshots ...parts) []string {
	t.Helper()
	w := httptest.NewRecorder()
	s := uistream.New(w, held)
	reply := wire.Message{ID: "r", Ending: ending}
	for _, reply.Parts = range snapshots {
		if s.Update(reply) != nil || s.KeepAlive() != nil {
			t.Fatal("the write failed")
		}
	}
	if err := s.Finish(reply); err != nil || w.Header().Get("x-vercel-ai-ui-message-stream") != "v1" {
		t.Fatal(err, w.Header())
	}
	body, done := strings.CutSuffix(strings.ReplaceAll(w.Body.String(), ": keep-alive\n\n", ""), "\n\ndata: [DONE]\n\n")
	if !done {
		t.Fatalf("the stream does not end: %q", body)
	}
	return strings.Split(strings.TrimPrefix(body, "data: "), "\n\ndata: ")
}

func TestOnlyChangesAreSent(t *testing.T) {
	step := wire.Part{Type: wire.StepPart}
	progress := call(wire.OutputAvailable)
	progress.Preliminary, progress.Output = true, []byte(`"so far"`)
	answered := call(wire.ApprovalResponded, true)
	answered.Input = []byte(`{ }`)
	for name, c := range map[string]struct {
		held      parts
		ending    wire.Ending
		snapshots []parts
		want      string
	}{
		"growing text": {
			snapshots: []parts{{step, text("", wire.Streaming)}, {step, text("a", wire.Streaming)}, {step, text("ab", wire.Done), step}},
			want:      "start-step text-start text-delta:a text-delta:b text-end finish-step start-step finish-step finish:stop",
		},
		"a retry between two snapshots": {
			snapshots: []parts{{step, text("ab", wire.Streaming)}, {step, text("x", wire.Done)}},
			want:      "start-step text-start text-delta:ab reset-step text-start text-delta:x text-end finish-step finish:stop",
		},
		"a retry with a countdown": {
			snapshots: []parts{{step, call(wire.InputAvailable)}, {step, wire.Note{}.Part(wire.RetryPart)}, {step}},
			want:      "start-step tool-input-available reset-step data-retry reset-step finish-step finish:stop",
		},
		"a question after progress": {
			snapshots: []parts{{step, progress}, {step, call(wire.ApprovalRequested)}},
			want:      "start-step tool-input-available tool-output-available tool-input-available tool-approval-request finish-step finish:tool-calls",
		},
		"going on after an answer": {
			held:      parts{step, text("a", wire.Done), answered},
			snapshots: []parts{{step, text("a", wire.Done), call(wire.OutputAvailable, true), step}},
			want:      "tool-output-available start-step finish-step finish:stop",
		},
		"replaying a denial": {
			ending:    wire.EndedStopped,
			snapshots: []parts{{call(wire.OutputDenied, false)}},
			want:      "tool-input-available tool-approval-request tool-approval-response:false tool-output-denied finish:interrupted",
		},
		"a failure": {
			ending:    wire.EndedFailed,
			snapshots: []parts{{wire.Note{Text: "why"}.Part(wire.ErrorPart)}},
			want:      "data-error error:why finish:error",
		},
	} {
		var got []string
		for _, chunk := range stream(t, c.held, c.ending, c.snapshots...) {
			var fields []string
			for _, field := range gjson.Get(chunk, "[type,delta,finishReason,approved,errorText]").Array() {
				fields = append(fields, field.String())
			}
			got = append(got, strings.Join(fields, ":"))
		}
		if strings.Join(got, " ") != "start "+c.want {
			t.Errorf("%s:\n got %s\nwant start %s", name, strings.Join(got, " "), c.want)
		}
	}
}

func TestSignedReasoningComesBackFromTheClient(t *testing.T) {
	signed := wire.Part{Type: wire.ReasoningPart, State: wire.Done, Replay: &wire.Replay{Origin: "o", Data: "signature"}, Data: []byte(`"stamp"`)}
	metadata := gjson.Get(stream(t, nil, "", parts{signed})[2], "providerMetadata").Raw
	messages, err := uistream.ReadMessages([]byte(`[{"parts":[{"type":"reasoning","state":"done","providerMetadata":` + metadata + `}]}]`))
	if err != nil || string(wire.Marshal(messages[0].Parts[0])) != string(wire.Marshal(signed)) {
		t.Fatalf("got %s, %v", wire.Marshal(messages), err)
	}
}
