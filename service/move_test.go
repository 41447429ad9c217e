package service_test

import (
	"bytes"
	"path"
	"strings"
	"testing"

	"github.com/staple/staple/client"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/service/store/storetest"
	"github.com/staple/staple/wire"
)

func TestAConversationMovesWholeAndOnlyOnce(t *testing.T) {
	server := newRig(t)
	laptop := new(*server)
	laptop.data, laptop.root, laptop.place = t.TempDir(), t.TempDir(), storetest.Place{Dir: t.TempDir()}
	laptop.open()
	laptop.project = must(laptop.Project(t.Context(), "/home/shop"))(t)
	ada, _ := server.as("ada")

	server.model.Reply(modeltest.Think("pondering"), modeltest.Call("write", `{"path":"a","content":"b\u0000"}`))
	id := laptop.start("look", wire.Attachment{Name: "a.png", MediaType: wire.PNG, Data: sample.PNG(9, 9)}, text("a.txt", "heliotrope"), text("lost.txt", "lost"))
	files := laptop.finish(id)[0].Files()
	ok(t, laptop.place.OpenBlobs(t).Remove(t.Context(), path.Base(files[2].URL)))
	move := func() client.Moved { return must(laptop.Move(t.Context(), id, ada.Client, ada.project.ID))(t) }
	if first, again := move(), move(); !first.Changed || strings.Join(first.Lost, " ") != "lost.txt" || again.Changed {
		t.Errorf("got %+v, then %+v", first, again)
	}
	laptop.send(id, "more")
	laptop.finish(id)
	must(laptop.Patch(t.Context(), id, wire.AgentPatch{Title: new("Renamed")}))(t)
	here := must(laptop.Patch(t.Context(), id, wire.AgentPatch{Archived: new(true)}))(t)
	move()
	found := must(ada.Search(t.Context(), client.Query{Words: "heliotrope", Archived: true}))(t)
	if here.PlanID = ada.project.ID; len(found) != 1 || !bytes.Equal(wire.Marshal(found[0].Agent), wire.Marshal(here)) || found[0].Files != 3 {
		t.Fatalf("got %s, want %s", wire.Marshal(found), wire.Marshal(here))
	}

	must(ada.Patch(t.Context(), id, wire.AgentPatch{Archived: new(false)}))(t)
	ada.send(id, "go on")
	ada.wantScript(ada.finish(id), "user: look | assistant: OK. | user: more | assistant: OK. | user: go on | assistant: OK.")
	thought := must(ada.Export(t.Context(), id))(t).Messages[1].Parts[1]
	if len(server.model.Last().Files()) != 1 || thought.Replay == nil || move().Changed {
		t.Errorf("the model saw %d files, and the thought is %+v", len(server.model.Last().Files()), thought)
	}
	must(laptop.Patch(t.Context(), id, wire.AgentPatch{Archived: new(false)}))(t)
	laptop.send(id, "another way")
	laptop.finish(id)
	if _, err := laptop.Move(t.Context(), id, ada.Client, ada.project.ID); err == nil || !strings.Contains(err.Error(), "differently") {
		t.Errorf("got %v", err)
	}
}
