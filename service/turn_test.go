package service_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/staple/staple/client"
	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

func TestAStreamSendsEachWordOnce(t *testing.T) {
	r := newRig(t)
	next := make(chan struct{})
	r.model.Reply(modeltest.Say(strings.Repeat("long ", 10_000)), modeltest.Wait(next), modeltest.Say("more"), modeltest.Wait(next))
	id := r.start("hi")
	var log client.Log
	stage := 0
	for page, err := range r.Follow(t.Context(), id, "") {
		ok(t, err)
		log.Apply(page)
		switch words := script(log.Messages()); {
		case stage == 0 && strings.Count(words, "long") == 10_000:
			stage++
			next <- struct{}{}
		case stage == 1 && strings.HasSuffix(words, "more"):
			if size := len(wire.Marshal(page)); size > 1000 {
				t.Errorf("one more word took a page of %d bytes", size)
			}
			stage++
			close(next)
		}
	}
	if reply := log.Messages()[1]; stage != 2 || reply.FinishedAt == 0 || reply.Tokens.OutputTokens == 0 {
		t.Errorf("at stage %d the reply ended as %+v", stage, reply.Tokens)
	}
}

func TestALongPollWaitsForNewsAndSendsTheRowWhole(t *testing.T) {
	r := newRig(t)
	next := make(chan struct{})
	r.model.Reply(modeltest.Say("one "), modeltest.Wait(next), modeltest.Say("two"), modeltest.Stall())
	id := r.start("hi")
	_, page := r.until(id, says("one"))
	close(next)
	page = r.page("/api/agents/" + id + "/messages?after=" + page.Cursor)
	if script(page.Messages) != "assistant: one two" || page.Status != wire.Running || page.Growth != nil {
		t.Errorf("got %s", wire.Marshal(page))
	}
}

func TestFollowReconnectsWithNothingLostOrDoubled(t *testing.T) {
	r := newRig(t)
	next := make(chan struct{})
	r.model.Reply(modeltest.Say("a"), modeltest.Wait(next), modeltest.Say("b"), modeltest.Wait(next), modeltest.Say("c"))
	id := r.start("hi")
	var log client.Log
	cuts, faults := []string{"assistant: a", "assistant: ab"}, 0
	for page, err := range r.Follow(t.Context(), id, "") {
		if err != nil {
			if faults++; !client.Passing(err) {
				t.Fatal(err)
			}
			next <- struct{}{} // the answer grows while nobody listens
		}
		if log.Apply(page); len(cuts) > 0 && strings.HasSuffix(script(log.Messages()), cuts[0]) {
			cuts = cuts[1:]
			r.server.CloseClientConnections()
		}
	}
	if r.wantScript(log.Messages(), "user: hi | assistant: abc"); faults != 2 {
		t.Errorf("saw %d faults, want 2", faults)
	}
}

func TestMessagesSentDuringATurnAreSeenOnceAtItsNextStep(t *testing.T) {
	r := newRig(t)
	next := make(chan struct{})
	r.model.Reply(modeltest.Say("working"), modeltest.Wait(next))
	id := r.start("begin")
	r.until(id, says("working"))
	r.send(id, "same")
	r.second().send(id, "same", wire.Attachment{Name: "a.png", MediaType: wire.PNG, Data: sample.PNG(30, 30)})
	if waiting := must(r.Messages(t.Context(), id))(t); !waiting[2].Queued || !waiting[3].Queued {
		t.Errorf("they are not queued: %s", wire.Marshal(waiting))
	}
	close(next)
	messages := r.finish(id)
	r.wantScript(messages, "user: begin | assistant: working\n\nOK. | user: same | user: same")
	if messages[2].Queued || messages[2].TurnID != messages[1].ID || messages[3].TurnID != messages[1].ID {
		t.Errorf("they were not claimed: %s", wire.Marshal(messages))
	}
	r.send(id, "later")
	r.finish(id)
	if last := r.model.Last(); strings.Count(last.Text(), "same") != 2 || len(last.Files()) != 1 || len(r.model.Requests()) != 3 {
		t.Errorf("the model saw %q", last.Text())
	}
}

func TestStopKeepsTheWordsAndStartsNothing(t *testing.T) {
	r := newRig(t)
	for _, stopper := range []*rig{r, r.second()} {
		r.model.Reply(modeltest.Say("half"), modeltest.Stall())
		id := r.start("hi")
		stopper.until(id, says("half"))
		stopper.send(id, "queued")
		if agent := must(stopper.Stop(t.Context(), id))(t); agent.Status != wire.Cancelled {
			t.Errorf("the status is %s", agent.Status)
		}
		messages, last := stopper.until(id, nil)
		r.wantScript(messages, "user: hi | assistant: half | user: queued")
		if messages[1].Ending != wire.EndedStopped || messages[2].Queued || last.Status != wire.Cancelled {
			t.Errorf("got %s, %s", wire.Marshal(messages), last.Status)
		}
		stopper.send(id, "go on")
		if stopper.finish(id); !strings.Contains(r.model.Last().Last().Text(), "queued\n") {
			t.Errorf("the next turn read %q", r.model.Last().Text())
		}
	}
}

func TestQuittingInterruptsTheTurnOrHandsItOver(t *testing.T) {
	r := newRig(t)
	r.model.Reply(modeltest.Say("half"), modeltest.Stall())
	id := r.start("hi")
	r.until(id, says("half"))
	r.send(id, "queued")
	ok(t, r.service.Close())
	messages, last := r.second().until(id, nil)
	if r.store.Shared() { // another node makes the model call again
		r.wantScript(messages, "user: hi | assistant: OK. | user: queued")
		return
	}
	r.wantScript(messages, "user: hi | assistant: half | user: queued")
	if messages[1].Ending != wire.EndedAbandoned || last.FailureReason != wire.FailedAbandoned || len(r.model.Requests()) != 1 {
		t.Errorf("got %s, %s", wire.Marshal(messages), last.FailureReason)
	}
}

func (r *rig) startAsking() (id, approvalID, path string) {
	r.t.Helper()
	r.model.Reply(modeltest.Call("write", `{"path":"new.txt","content":"made"}`))
	start := wire.Start{IdempotencyKey: "k", Task: new("make it"), Approve: wire.ApproveAsk}
	id = must(r.Start(r.t.Context(), r.project.ID, start))(r.t).ID
	return id, r.approval(id), filepath.Join(r.project.Directory, "new.txt")
}

func TestAnApprovalSurvivesARestartAndAnUndoTakesItBack(t *testing.T) {
	r := newRig(t)
	id, approvalID, path := r.startAsking()
	ok(t, r.service.Close())
	r = r.second()
	if _, err := os.Stat(path); err == nil {
		t.Fatal("it ran before the answer")
	}
	for _, approved := range []bool{true, false} { // the first answer stands
		must(r.Answer(t.Context(), id, approvalID, wire.Answer{Approved: approved}))(t)
	}
	r.wantScript(r.finish(id), "user: make it | assistant: OK.")
	if data, _ := os.ReadFile(path); string(data) != "made" || !strings.Contains(must(r.Changes(t.Context(), id, ""))(t).Diff, "+made") {
		t.Fatalf("the file holds %q", data)
	}
	must(r.Undo(t.Context(), id, ""))(t)
	r.send(id, "and now?")
	r.finish(id)
	if _, err := os.Stat(path); err == nil || !strings.Contains(r.model.Last().Text(), "took back the changes to new.txt") {
		t.Errorf("after the undo the model read %q", r.model.Last().Text())
	}
}

func TestAMessageInsteadOfAnAnswerDeniesAndSteers(t *testing.T) {
	r := newRig(t)
	id, _, path := r.startAsking()
	r.until(id, func([]wire.Message) bool { return true })
	r.send(id, "call it other.txt")
	r.finish(id)
	if _, err := os.Stat(path); err == nil || !strings.Contains(r.model.Last().Last().Text(), "call it other.txt") {
		t.Errorf("the model read %q", r.model.Last().Text())
	}
}

func TestCommandsCompactionAndDropsChangeTheModelsView(t *testing.T) {
	r := newRig(t)
	id := r.start("look", wire.Attachment{Name: "a.png", MediaType: wire.PNG, Data: sample.PNG(30, 30)})
	must(r.Drop(t.Context(), id, r.finish(id)[0].Files()[0].URL))(t)
	must(r.Shell(t.Context(), id, wire.Shell{Command: "echo $((6*7))", ClientKey: "k"}))(t)
	r.finish(id)
	r.send(id, "well?")
	r.finish(id)
	if last := r.model.Last(); len(last.Files()) != 0 || !strings.Contains(last.Text(), "42") {
		t.Errorf("the model saw %d files and %q", len(last.Files()), last.Text())
	}
	r.model.Reply(modeltest.Say("The summary."))
	must(r.Compact(t.Context(), id))(t)
	r.finish(id)
	r.send(id, "go on")
	if r.finish(id); strings.Contains(r.model.Last().Text(), "well?") || !strings.Contains(r.model.Last().Text(), "The summary.") {
		t.Errorf("after compaction the model saw %q", r.model.Last().Text())
	}
}
