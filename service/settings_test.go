package service_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/wire"
)

func TestAChoiceOrModeAppliesFromTheNextStep(t *testing.T) {
	r := newRig(t)
	next := make(chan struct{})
	r.model.Reply(modeltest.Say("writing"), modeltest.Wait(next), modeltest.Call("write", `{"path":"new.txt","content":"made"}`))
	id := r.start("hi")
	r.until(id, says("writing"))
	must(r.Patch(t.Context(), id, wire.AgentPatch{Model: "anthropic/claude-opus-5-5", Effort: "high"}))(t)
	must(r.Patch(t.Context(), id, wire.AgentPatch{Approve: wire.ApprovePlan}))(t)
	close(next)
	r.finish(id)
	if _, err := os.Stat(filepath.Join(r.project.Directory, "new.txt")); err == nil {
		t.Error("it wrote in read-only mode")
	}
	if last := r.model.Last(); last.Model != "claude-opus-5-5" || last.Effort != "high" {
		t.Errorf("the next step went to %s at %q", last.Model, last.Effort)
	}
}
