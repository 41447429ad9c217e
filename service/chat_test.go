package service_test

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/staple/staple/client"
	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

func TestTheAISDKsOwnClientChats(t *testing.T) {
	if _, err := os.Stat("testdata/aisdk/node_modules/ai"); err != nil {
		t.Skip("needs Node.js and `npm install --prefix service/testdata/aisdk`")
	}
	r := newRig(t)
	outside, release := t.TempDir(), make(chan struct{})
	r.model.Script(func(req modeltest.Request) []modeltest.Step {
		switch words := req.Last().Text(); {
		case req.Last().Blocks[0].Kind == model.Result:
			return []modeltest.Step{modeltest.Say("Done.")}
		case strings.HasPrefix(words, "write "): // outside the project, so it asks
			return []modeltest.Step{modeltest.Call("write", fmt.Sprintf(`{"path":%q,"content":"as asked"}`, filepath.Join(outside, words)))}
		case words == "slowly":
			return []modeltest.Step{modeltest.Say("First half. "), modeltest.Wait(release), modeltest.Say("Second half.")}
		case words == "release":
			close(release)
		}
		return []modeltest.Step{modeltest.Think("Counting."), modeltest.Say(fmt.Sprintf("I see %d file.", len(req.Files())))}
	})
	screenshot := filepath.Join(t.TempDir(), "shot.png")
	ok(t, os.WriteFile(screenshot, sample.PadPNG(sample.Screenshot(1, 2560, 1440), 6_000_000), 0o600))
	if out, err := exec.CommandContext(t.Context(), "node", "testdata/aisdk/chat.mjs", r.server.URL, token, screenshot).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%.3000s", err, out)
	}

	if written := holding(t, outside, nil); len(written) != 1 || filepath.Base(written[0]) != "write true" || len(holding(t, outside, []byte("as asked"))) != 1 {
		t.Errorf("wrote %q, want only the approved call, as the model made it", written)
	}
	found := must(r.Search(t.Context(), client.Query{Words: "mended"}))(t)
	if len(found) != 1 || found[0].Name() != "shot.png" {
		t.Fatalf("the history has %s", wire.Marshal(found))
	}
	r.wantScript(r.finish(found[0].ID), "user:  | assistant: I see 1 file. | user: mended | assistant: I see 1 file."+
		" | user: write false | assistant: Done. | user: write true | assistant: Done.")
}

func TestAChatStagesOncePerMessageAndRefusesOtherURLs(t *testing.T) {
	r := newRig(t)
	chat := func(trigger, url string) (int, []byte) {
		return r.do(http.MethodPost, "/api/chat", token, fmt.Appendf(nil,
			`{"id":"c","trigger":%q,"messages":[{"id":"m","role":"user","parts":[{"type":"file","mediaType":"text/csv","url":%q}]}]}`, trigger, url))
	}
	if status, answer := chat(wire.Submit, r.model.URL); status != http.StatusBadRequest || !bytes.Contains(answer, []byte("file-0: a file must come as a data: URL")) {
		t.Errorf("got %d %s", status, answer)
	}
	_, first := chat(wire.Submit, "data:text/csv,city%2Ccount")
	staged := holding(t, filepath.Join(r.data, "sessions"), []byte("city,count"))
	if len(staged) != 1 {
		t.Fatalf("staged %q", staged)
	}
	ok(t, os.WriteFile(staged[0], []byte("a tool's change"), 0o600))
	if _, repeat := chat(wire.Submit, "data:text/csv,city%2Ccount"); len(r.model.Requests()) != 1 || !bytes.HasPrefix(repeat, first[:70]) {
		t.Errorf("a repeat gave %s after %s", repeat, first)
	}
	chat(wire.Regenerate, "data:text/csv,city%2Ccount")
	if again := holding(t, filepath.Join(r.data, "sessions"), []byte("city,count")); len(again) != 0 || len(r.model.Requests()) != 2 {
		t.Errorf("regenerating staged %q", again)
	}
	if status, _ := r.do(http.MethodGet, "/api/chat/c/stream", token, nil); status != http.StatusNoContent {
		t.Errorf("resuming an idle chat gave %d", status)
	}
}
