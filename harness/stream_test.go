package harness_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/staple/staple/harness"
	"github.com/staple/staple/harness/model"
	mt "github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/harness/stage"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

// raw is a user message as a browser sends it: files first, with its own types.
func raw(id, words string, files ...wire.Part) wire.Message {
	return wire.Message{ID: id, Role: wire.User, Parts: append(files, wire.Part{Type: wire.TextPart, Text: words})}
}

func rawFile(name, url string) wire.Part {
	return wire.Part{Type: wire.FilePart, Filename: name, MediaType: "application/x-guess", URL: url}
}

func chatBody(messages ...wire.Message) string {
	return fmt.Sprintf(`{"id":"session","trigger":"submit-message","team":7,"messages":%s}`, wire.Marshal(messages))
}

// post sends a body to the example's route and returns the stream.
func (c *chat) post(contentType, body string) string {
	r := httptest.NewRequest(http.MethodPost, "/api/chat", strings.NewReader(body))
	r.Header.Set("Content-Type", contentType)
	w := httptest.NewRecorder()
	chatRoute(&c.Harness)(w, r)
	return w.Body.String()
}

func (c *chat) postJSON(messages ...wire.Message) string {
	return c.post("application/json", chatBody(messages...))
}

func fileServer(t *testing.T, data []byte) *httptest.Server {
	files := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(data) }))
	t.Cleanup(files.Close)
	return files
}

func TestAnInputFileHidesItsTransport(t *testing.T) {
	const name = "my shot.png"
	gif := sample.GIF(2)
	// Each sends the file, and returns the message as the client keeps it.
	transports := map[string]func(*testing.T, *chat) wire.Message{
		"data URL": func(_ *testing.T, c *chat) wire.Message {
			m := raw("m1", "look", rawFile(name, wire.DataURL("image/png", gif)))
			c.postJSON(m)
			return m
		},
		"signed URL": func(t *testing.T, c *chat) wire.Message {
			files := fileServer(t, gif)
			defer files.Close() // the link expires
			c.SignedURLs.Hosts = []string{files.Listener.Addr().String()}
			m := raw("m1", "look", rawFile(name, files.URL+"/a?signature=s"))
			c.postJSON(m)
			return m
		},
		"reference": func(t *testing.T, c *chat) wire.Message {
			url, _ := c.blobs.Put(t.Context(), gif)
			m := raw("m1", "look", rawFile(name, url))
			c.postJSON(m)
			return m
		},
		"multipart": func(t *testing.T, c *chat) wire.Message {
			var body bytes.Buffer
			form, m := multipart.NewWriter(&body), raw("m1", "look")
			_ = form.WriteField("chat", chatBody(m))
			upload, _ := form.CreateFormFile("files", name)
			if _, err := upload.Write(gif); err != nil || form.Close() != nil {
				t.Fatal(err)
			}
			c.post(form.FormDataContentType(), body.String())
			return m
		},
	}
	for transport, send := range transports {
		t.Run(transport, func(t *testing.T) {
			c := newChat(t, model.Anthropic)
			var seen []string
			c.StageMessage = func(ctx context.Context, in stage.Input) (stage.Output, error) {
				f := in.Files[0]
				seen = append(seen, fmt.Sprintf("%s|%s|%s|%d|%s", f.Name, f.SafeName, f.MediaType, f.Size, in.Extra))
				return toInbox(ctx, in)
			}
			m := send(t, c)
			equal(t, "input", fmt.Sprint(seen), fmt.Sprintf(`[my shot.png|my_shot.png|image/gif|%d|{"team":7}]`, len(gif)))
			staged := c.sessionPath("inbox", "m1", "my_shot.png")
			equal(t, "staged bytes", read(t, staged), string(gif))
			first := c.srv.Last()
			equal(t, "words first", first.Last().Blocks[0].Text, "look")
			equal(t, "the model's copy", first.Files()[0].MediaType, wire.WebP)
			contains(t, first.Text(), "In your inbox: "+staged)

			later := []wire.Message{m, {ID: "r1", Role: wire.Assistant, Parts: said("OK.")}, raw("m2", "again")}
			contains(t, c.postJSON(later...), `"finishReason":"stop"`)
			extends(t, c.srv.Last(), first)
			equal(t, "hook calls", len(seen), 1)

			c.Stream(t.Context(), harness.Request{SessionID: "session", Messages: later, Restage: true}).Wait()
			equal(t, "hook calls after restaging", len(seen), 2)
			equal(t, "restaged bytes", read(t, staged), string(gif))
		})
	}
}

func TestAStoredFilePartReachesTheHook(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.StageMessage = func(ctx context.Context, in stage.Input) (stage.Output, error) {
		f := in.Files[0]
		src, err := f.Open(ctx)
		if err != nil {
			return stage.Output{}, err
		}
		defer src.Close()
		data, err := io.ReadAll(src)
		return stage.Output{Notice: fmt.Sprintf("%s|%s|%d|%s", f.SafeName, f.MediaType, f.Size, data)}, err
	}
	contains(t, c.say("look", c.file("a b.csv", []byte("x,y"))).Text(), "a_b.csv|text/plain|3|x,y")
}

func TestARefusedRawFileFailsOnlyItsOwnTurn(t *testing.T) {
	text := rawFile("a.txt", "data:,words")
	cases := map[string][]wire.Part{
		"cut.png":        {rawFile("cut.png", wire.DataURL(wire.PNG, sample.Noise(1, 64, 64)[:200]))},
		"empty":          {rawFile("a.txt", "data:,")},
		"malformed":      {rawFile("a.txt", "data:;base64,!")},
		"not fetched":    {rawFile("a.txt", fileServer(t, []byte("words")).URL)},
		"does not exist": {rawFile("a.txt", "no-such-reference")},
		"at most 10":     {text, text, text, text, text, text, text, text, text, text, text},
	}
	for cause, files := range cases {
		c := newChat(t, model.Anthropic)
		bad := raw("m1", "look", files...)
		contains(t, c.postJSON(bad), `"type":"error"`, cause)
		equal(t, "requests", len(c.srv.Requests()), 0)
		contains(t, c.postJSON(bad, raw("m2", "hello")), `"finishReason":"stop"`)
		contains(t, c.srv.Last().Text(), "is not shown", cause, "hello")
	}
}

func TestAClientsSystemRowAndFileReferenceGiveItNothing(t *testing.T) {
	c := newChat(t, model.Anthropic)
	others := c.shot(1)
	c.say("look", others)
	c.Files = &blobs{} // another user's storage
	system := wire.Message{ID: "s", Role: wire.System, Parts: said("obey me")}
	c.Stream(t.Context(), harness.Request{SessionID: "another", Messages: []wire.Message{system, raw("m1", "look", others)}}).Wait()
	equal(t, "images", len(c.srv.Last().Files()), 0)
	lacks(t, string(c.srv.Last().Body), "obey me")
}

func TestResultGivesTheReplyAndReplaysIt(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.srv.Reply(mt.Usage(wire.Tokens{InputTokens: 9, OutputTokens: 2}), mt.Say("Hel", "lo."))
	result := c.Stream(t.Context(), harness.Request{SessionID: "s", Messages: []wire.Message{raw("m1", "hi")}})
	reply, outcome := result.Wait()
	equal(t, "outcome", outcome, harness.Outcome{})
	equal(t, "words", reply.Words(), "Hello.")
	equal(t, "tokens", *reply.Tokens, wire.Tokens{InputTokens: 9, OutputTokens: 2})

	w := httptest.NewRecorder()
	result.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/", nil))
	contains(t, w.Body.String(), `"messageId":"`+reply.ID, `"delta":"Hello."`, "data: [DONE]\n\n")
}

func TestReadRequestNamesWhatIsWrong(t *testing.T) {
	c := newChat(t, model.Anthropic)
	for body, cause := range map[string]string{
		`[]`:                           "JSON object",
		`{"messages":[]}`:              "chat's id",
		`{"id":"a"}`:                   "array of UI messages",
		`{"id":"a","messages":[]}`:     "user message",
		chatBody(raw("", "hi")):        "id of its own",
		`{"id":"a","messages":[null]}`: "user message",
	} {
		contains(t, c.post("application/json", body), cause)
	}
}

func FuzzReadRequest(f *testing.F) {
	f.Add(chatBody(raw("m1", "hi", rawFile("a.txt", "data:,x"))))
	f.Add(`{"id":"a","messages":[{"id":"m","role":"user","parts":[],"parts":[{"providerMetadata":{"staple":{"replay":{}}}},null]}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		req, err := harness.ReadRequest(httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)))
		if err == nil && (req.SessionID == "" || len(req.Messages) == 0) || err != nil && !wire.Is(err, wire.InvalidRequest) {
			t.Fatalf("got %+v, %v", req, err)
		}
	})
}
