package wire_test

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/staple/staple/wire"
)

func TestDecodeIsStrict(t *testing.T) {
	file := func(data string) string {
		return `{"text":"a","clientKey":"k","attachments":[{"name":"n","mediaType":"text/plain","data":"` + data + `"}]}`
	}
	for body, cause := range map[string]string{
		`{"text":"a","clientKey":"k","extra":1}`:          `"extra" is not a known key`,
		`{"Text":"a","clientKey":"k"}`:                    `"Text" is not a known key`,
		`{"text":"a","text":"b","clientKey":"k"}`:         "each key once",
		`{"text":"a","clientKey":"k","attachments":null}`: "must not be null",
		`{"text":1,"clientKey":"k"}`:                      "wrong type",
		"{\"text\":\"\xff\",\"clientKey\":\"k\"}":         "UTF-8",
		`{"text":"a","clientKey":"k"} {}`:                 "not valid JSON",
		`{"text":"a"}`:                                    "clientKey is missing",
		`{"text":"\ufeff ","clientKey":"k"}`:              "needs words",
		`null`:                                            "must not be null",
		file(`YWJj\nYWJj`):                                "bare base64",
		file(`YQ`):                                        "bare base64",
		file(`data:text/plain;base64,YQ==`):               "bare base64",
		file(`-_-_`):                                      "bare base64",
		file(``):                                          "empty",
		strings.Repeat("[", 100_000):                      "",
	} {
		err := wire.Decode([]byte(body), &wire.Send{})
		if !wire.Is(err, wire.InvalidRequest) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%.80s: got %v, want a refusal that says %q", body, err, cause)
		}
	}
}

func TestOnlyARepositoryMayBeNull(t *testing.T) {
	var patch wire.PlanPatch
	if err := wire.Decode([]byte(`{"repository":null}`), &patch); err != nil {
		t.Fatal(err)
	}
	if repository, given := patch.NewRepository(); repository != nil || !given {
		t.Errorf("got %v, %v; want it cleared", repository, given)
	}
	if err := wire.Decode([]byte(`{"pinned":true}`), &wire.PlanPatch{}); err != nil {
		t.Errorf("with no repository: %v", err)
	}
	for _, body := range []string{`{}`, `{"name":null}`, `{"repository":"a--b/c"}`, `{"repository":"a/.."}`, `{"repository":3}`} {
		if wire.Decode([]byte(body), &wire.PlanPatch{}) == nil {
			t.Errorf("%s was accepted", body)
		}
	}
}

func TestWordsAreTrimmedAndCountedAsInJavaScript(t *testing.T) {
	if got := wire.Trim("\ufeff\u00a0 \u0085a\u0085\u2028\n"); got != "\u0085a\u0085" {
		t.Errorf("trimmed to %q", got)
	}
	atLimit := strings.Repeat("😀", wire.MaxWords/2)
	if send := (wire.Send{Text: " " + atLimit + "\n", ClientKey: "k"}); send.Validate() != nil || send.Text != atLimit {
		t.Error("words at the limit were refused, or not trimmed")
	}
	over := atLimit + "a"
	if err := (&wire.Send{Text: over, ClientKey: "k"}).Validate(); !wire.Is(err, wire.MessageTooLong) {
		t.Errorf("a message: got %v", err)
	}
	if err := (&wire.Start{Task: &over, IdempotencyKey: "k"}).Validate(); !wire.Is(err, wire.InvalidRequest) {
		t.Errorf("a task: got %v", err)
	}
}

func TestPatchTakesExactlyOneThing(t *testing.T) {
	for body, ok := range map[string]bool{
		`{"title":""}`: true, `{"archived":false}`: true, `{"approve":"plan"}`: true, `{"model":"a/b","effort":"low"}`: true,
		`{}`: false, `{"title":"a","archived":true}`: false, `{"model":"a/b"}`: false, `{"approve":"yes"}`: false, `{"contextWindow":"long"}`: false,
	} {
		if err := wire.Decode([]byte(body), &wire.AgentPatch{}); (err == nil) != ok {
			t.Errorf("%s: got %v", body, err)
		}
	}
}

func TestEmptyValuesThatClientsRequireAreWritten(t *testing.T) {
	m := wire.Message{ID: "m", Role: wire.User, Parts: []wire.Part{{Type: wire.TextPart}, {Type: wire.FilePart, MediaType: wire.PNG}, {Type: wire.StepPart}}}
	want := `{"id":"m","role":"user","parts":[{"type":"text","text":""},{"type":"file","mediaType":"image/png","url":""},{"type":"step-start"}]}`
	standard, _ := json.Marshal(m)
	if got := string(wire.Marshal(m)); got != want || string(standard) != want {
		t.Errorf("got %s\nand %s", got, standard)
	}
	if got := string(wire.Marshal(wire.Page{})); !strings.Contains(got, `"messages":[]`) || !strings.Contains(got, `"title":null`) {
		t.Errorf("got %s", got)
	}
}

func TestResultReadsAnyServicesOutput(t *testing.T) {
	for output, want := range map[string]string{`{"text":"ok","exitCode":1}`: "ok", `"plain"`: "plain", `{"stdout":"x"}`: `{"stdout":"x"}`} {
		if got := (wire.Part{Output: json.RawMessage(output)}).Result().Text; got != want {
			t.Errorf("%s read as %q", output, got)
		}
	}
}

func TestGrowingAgreesWithPlainAppendingAndKeepsItsSnapshots(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, want := wire.Grow(wire.Message{}), []string{}
		var snapshots []wire.Message
		var wanted [][]string
		for range rapid.IntRange(1, 40).Draw(t, "deltas") {
			i, text := rapid.IntRange(0, len(want)).Draw(t, "index"), rapid.StringN(1, 3, -1).Draw(t, "text")
			switch kind := rapid.IntRange(0, 9).Draw(t, "kind"); {
			case kind == 0:
				g.Apply(wire.Delta{Index: i, Cut: true})
				want = want[:i]
			case i == len(want):
				g.Apply(wire.Delta{Index: i, Part: &wire.Part{Text: text}})
				want = append(want, text)
			default:
				g.Apply(wire.Delta{Index: i, Text: text})
				want[i] += text
			}
			snapshots, wanted = append(snapshots, g.Snapshot()), append(wanted, append([]string{}, want...))
		}
		for i, snapshot := range snapshots {
			got := []string{}
			for _, p := range snapshot.Parts {
				got = append(got, p.Text)
			}
			if diff := cmp.Diff(wanted[i], got); diff != "" {
				t.Fatal(diff)
			}
		}
	})
}

func TestADeltaDoesNotCopyTheTextSoFar(t *testing.T) {
	g := wire.Grow(wire.Message{Parts: []wire.Part{{Text: strings.Repeat("a", 1<<20)}}})
	if allocations := testing.AllocsPerRun(1000, func() { g.Apply(wire.Delta{Text: "word"}) }); allocations != 0 {
		t.Errorf("each delta allocates %v times", allocations)
	}
}

func FuzzRequests(f *testing.F) {
	f.Add([]byte(`{"text":"a","clientKey":"k","attachments":[{"name":"n","mediaType":"text/plain","data":"YQ=="}]}`))
	f.Add([]byte(`{"idempotencyKey":"k","task":"t","model":"a/b","effort":"low"}`))
	f.Add([]byte(`{"id":"c","trigger":"submit-message","messages":[{"id":"m","role":"user","parts":[{"type":"text","text":"a"}]}]}`))
	f.Add([]byte(`{"name":"n","repository":null}`))
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, fresh := range []func() wire.Request{
			func() wire.Request { return &wire.Send{} }, func() wire.Request { return &wire.Start{} },
			func() wire.Request { return &wire.AgentPatch{} }, func() wire.Request { return &wire.PlanPatch{} },
		} {
			first, second := fresh(), fresh()
			if err := wire.Decode(body, first); err != nil {
				if !wire.Is(err, wire.InvalidRequest) && !wire.Is(err, wire.MessageTooLong) {
					t.Fatalf("not a refusal: %v", err)
				}
			} else if err := wire.Decode(wire.Marshal(first), second); err != nil || !bytes.Equal(wire.Marshal(first), wire.Marshal(second)) {
				t.Fatalf("what was accepted does not survive a round trip: %v", err)
			}
		}
		if chat, err := wire.ReadChat(bytes.NewReader(body)); err == nil {
			wire.Marshal(chat.Last.Message)
		}
		if cursor, err := wire.ParseCursor(string(body)); err == nil && (cursor.Seq < 0 || cursor.Revision < 0) {
			t.Fatalf("read the cursor %v", cursor)
		}
	})
}

func TestOnlyRealNestingCountsTowardsTheDepth(t *testing.T) {
	nested := func(depth int) string { return strings.Repeat("[", depth) + strings.Repeat("]", depth) }
	for text, sound := range map[string]bool{
		nested(200):                                  true,
		nested(201):                                  false,
		`"` + nested(999) + `"`:                      true,
		"[" + strings.Repeat("[],", 999) + "1]":      true,
		"{\"a\":\"\xff\",\"a\":" + nested(999) + "}": false,
	} {
		if err := wire.CheckDepth([]byte(text)); (err == nil) != sound {
			t.Errorf("%.20q: %v", text, err)
		}
	}
}
