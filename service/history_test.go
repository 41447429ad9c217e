package service_test

import (
	"errors"
	"io/fs"
	"path"
	"strings"
	"testing"

	"github.com/staple/staple/client"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

func TestSearchFindsWordsAnswersNamesAndAttachedText(t *testing.T) {
	r := newRig(t)
	r.finish(r.start("something else entirely"))
	r.model.Reply(modeltest.Say("Die Größe von parseConfig, в Москве 🎉"))
	id := r.start("東京都の天気は? Café", text("Quarterly-Report.md", "secret\x01ingredient 请修复这个错误 สวัสดีครับ"))
	messages := r.finish(id)
	must(r.Patch(t.Context(), id, wire.AgentPatch{Title: new("Renamed")}))(t)
	question, answer := messages[0].ID, messages[1].ID
	for words, want := range map[string]string{
		"京都": question, "天": question, "東京都の天気": question, "CAFE": question, "quart": question, "report.md": question,
		"ingredient secret": question, "修复": question, "สวัสดี": question, `"café" *`: question,
		"grösse": answer, "config": answer, "parseConfig": answer, "москв": answer, "🎉": answer, "renam": "",
	} {
		found := must(r.Search(t.Context(), client.Query{Words: words, ProjectID: r.project.ID}))(t)
		if len(found) != 1 || found[0].ID != id || found[0].MessageID != want || found[0].Snippet == "" || found[0].Files != 1 {
			t.Errorf("%q found %s", words, wire.Marshal(found))
		}
	}
	for _, words := range []string{`"`, "a AND (", "NEAR(x", "*", "-", "terms:x", "\x00", "\xff", "京東", "'; DROP TABLE texts", "§"} {
		if found := must(r.Search(t.Context(), client.Query{Words: words}))(t); len(found) != 0 {
			t.Errorf("%q found %s", words, wire.Marshal(found))
		}
	}
	must(r.Patch(t.Context(), id, wire.AgentPatch{Archived: new(true)}))(t)
	for archived, want := range map[bool]int{false: 0, true: 1} {
		if found := must(r.Search(t.Context(), client.Query{Words: "cafe", Archived: archived}))(t); len(found) != want {
			t.Errorf("with archived %v, found %d", archived, len(found))
		}
	}
}

func TestDeletionLeavesNothingOnDiskUnlessAForkHoldsIt(t *testing.T) {
	r := newRig(t)
	const marker = "zebrafinch"
	kept := r.start("keep me", text("kept.txt", "kept text"))
	r.finish(kept)
	image := sample.PNG(2400, 100) // wide enough for the model to get a copy
	r.model.Reply(modeltest.Say(marker), modeltest.Call("write", `{"path":"made.txt","content":"`+marker+`"}`))
	id := r.start(marker, text(marker+".txt", marker), wire.Attachment{Name: "a.png", MediaType: wire.PNG, Data: image})
	messages := r.finish(id)
	modelCopy := r.model.Last().Files()[0].Data
	if gallery := must(r.Images(t.Context(), "", 0))(t).Images; len(gallery) != 1 || gallery[0].MessageID != messages[0].ID {
		t.Errorf("the gallery is %+v", gallery)
	}

	fork := must(r.Fork(t.Context(), id, messages[0].ID))(t).ID
	if deleted := must(r.Delete(t.Context(), id))(t); strings.Join(deleted.HeldBy, " ") != fork {
		t.Errorf("held by %q, want the fork", deleted.HeldBy)
	}
	r.send(fork, "go on")
	if r.wantScript(r.finish(fork), "user: "+marker+" | user: go on | assistant: OK."); len(r.model.Last().Files()) != 1 {
		t.Error("the fork lost its image")
	}

	must(r.Delete(t.Context(), fork))(t)
	for _, content := range [][]byte{[]byte(marker), []byte(marker[1:]), image, modelCopy} {
		if left := holding(t, r.data, content); len(left) > 0 {
			t.Errorf("%.10q is left in %q", content, left)
		}
	}
	if _, err := r.place.OpenBlobs(t).Open(t.Context(), path.Base(messages[0].Files()[1].URL)); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("opening the image's blob gave %v", err)
	}
	if got := must(r.Fetch(t.Context(), r.finish(kept)[0].Files()[0]))(t); string(got) != "kept text" {
		t.Errorf("another conversation's file holds %q", got)
	}
}
