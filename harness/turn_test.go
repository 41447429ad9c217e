package harness_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/staple/staple/harness"
	"github.com/staple/staple/harness/model"
	mt "github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

func TestTurnRunsToolsUntilTheModelAnswers(t *testing.T) {
	eachAPI(t, func(t *testing.T, c *chat) {
		c.offer(gives("look", tools.Result{Text: "seen"}), gives("quiet", tools.Result{Text: " \n"}))
		c.srv.Reply(mt.Think("Let me ", "look."), mt.Call("look", `{}`), mt.Call("quiet", `{}`), mt.Call("nope", `{}`), mt.Call("look", `{"a":`))
		c.srv.Reply(mt.Say("All ", "done."))
		req := c.say("go")

		equal(t, "answer", c.reply.Words(), "All done.")
		equal(t, "title", c.calls()[0].Title, "title of look")
		results := req.Blocks(model.Result)
		equal(t, "results", len(results), 4)
		for i, want := range []string{"seen", "(no output)", `no tool "nope"`, "not a JSON object"} {
			contains(t, results[i].Text, want)
		}
		equal(t, "calls measured", len(c.contexts), 2)
		equal(t, "words alone are a plain string", req.Messages[0].Plain, true)
		c.neverRefused()
	})
}

func TestWordsThenTextThenMediaThenTheNotice(t *testing.T) {
	c := newChat(t, model.Anthropic)
	req := c.say("look",
		c.file("a.png", sample.PNG(40, 30)), c.file("a.md", []byte("\uFEFFx ```` y\r\n")),
		c.file("b.xlsx", sample.Workbook("Q1")), c.file("c.pdf", sample.PDF("one")))
	blocks := req.Last().Blocks
	equal(t, "blocks", len(blocks), 5)
	equal(t, "words", blocks[0].Text, "look")
	equal(t, "inlined", blocks[1].Text, "Attached file: a.md\n`````\nx ```` y\r\n\n`````")
	equal(t, "image", blocks[2].MediaType, wire.PNG)
	equal(t, "document", blocks[3].MediaType, wire.PDF)
	contains(t, blocks[4].Text, "/session/user-input/user-1/a.png", "/session/user-input/user-1/b.xlsx", "Q1", "1 page")
}

func TestEmptyMessagesAndRepliesAreNeverSent(t *testing.T) {
	eachAPI(t, func(t *testing.T, c *chat) {
		c.srv.Reply(mt.Think("Hm."))
		c.say("", c.file("a.png", sample.PNG(40, 30)))
		c.srv.Reply(mt.Say(" \n"))
		c.say(" ")
		equal(t, "messages", len(c.say("hello").Messages), 1)
		c.neverRefused()
	})
}

func TestSteersAreCoalescedAndSeenOnce(t *testing.T) {
	eachAPI(t, func(t *testing.T, c *chat) {
		c.offer(gives("look", tools.Result{Text: "seen"}))
		shot := c.file("a.png", sample.PNG(40, 30))
		c.srv.Reply(mt.Do(func() { c.steer("steer-a"); c.steer("steer-b") }), mt.Call("look", `{}`))
		c.srv.Reply(mt.Do(func() { c.steer("steer-c", shot) }), mt.Say("Done."))
		c.say("go")

		requests := c.srv.Requests()
		equal(t, "requests", len(requests), 3)
		lacks(t, requests[0].Text(), "steer")
		equal(t, "coalesced", requests[1].Last().Blocks[1].Text, "steer-a\n\nsteer-b")
		contains(t, requests[2].Last().Text(), "steer-c", "/user-input/user-5/a.png")
		equal(t, "receipts", len(c.notes(wire.ReceiptPart)), 2)
		equal(t, "the receipt is stored before the call", c.synced.Parts[len(c.synced.Parts)-1].Type, wire.ReceiptPart)

		later := c.say("next")
		for _, steer := range []string{"steer-a", "steer-b", "steer-c"} {
			equal(t, steer, strings.Count(later.Text(), steer), 1)
		}
		extends(t, later, requests[2])
		c.neverRefused()
	})
}

// extends checks that a request repeats an earlier one and only appends.
func extends(t testing.TB, later, earlier mt.Request) {
	t.Helper()
	equal(t, "system prompt", later.System, earlier.System)
	equal(t, "tools", string(wire.Marshal(later.Tools)), string(wire.Marshal(earlier.Tools)))
	for i, m := range earlier.Messages {
		equal(t, "message", string(wire.Marshal(later.Messages[i])), string(wire.Marshal(m)))
	}
}

func TestThePrefixSurvivesRestartsAndUpgrades(t *testing.T) {
	eachAPI(t, func(t *testing.T, c *chat) {
		look := gives("look", tools.Result{Text: "seen", Files: []wire.Attachment{{Name: "b.png", MediaType: wire.PNG, Data: sample.PNG(30, 30)}}})
		c.offer(look)
		c.srv.Reply(mt.Think("Hm."), mt.Call("look", `{ "z": "<\u00e9>",  "a": 1.0 }`))
		c.srv.Reply(mt.Think(), mt.Say("Seen."))
		first := c.say("go", c.file("wide.png", sample.PNG(2400, 60)), c.file("a.txt", []byte("text")))

		c.restart()
		c.System, look.description = "A new system prompt.", "A new description."
		c.offer(look)
		second := c.say("again")

		extends(t, second, first)
		if first.API != model.Chat {
			equal(t, "reasoning replayed", len(second.Blocks(model.Reasoning)), 2)
		}
		c.neverRefused()
	})
}

func TestMissingToolsAreExplainedOnce(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.Tools = func(context.Context) ([]tools.Tool, []string) { return nil, []string{"MCP server docs did not start"} }
	c.say("hi")
	c.note(wire.NoticePart, "docs did not start")
	c.say("again")
	equal(t, "notices in the next reply", len(c.notes(wire.NoticePart)), 0)
}

func TestANewToolIsAppended(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.srv.Reply(mt.Think("Hm."), mt.Say("Hi."))
	before := c.say("hi")
	c.offer(gives("late", tools.Result{}))
	after := c.say("again")
	equal(t, "tools", len(after.Tools), len(before.Tools)+1)
	equal(t, "reasoning bound to the old tools", len(after.Blocks(model.Reasoning)), 0)
	c.neverRefused()
}

func TestStopSettlesEverythingEvenIfAToolHangs(t *testing.T) {
	eachAPI(t, func(t *testing.T, c *chat) {
		ctx, stop := context.WithCancel(t.Context())
		release, returned := make(chan struct{}), make(chan struct{})
		c.offer(tool{name: "hang", run: func(_ context.Context, call tools.Call) (tools.Result, error) {
			defer close(returned)
			call.Progress("so far")
			stop()
			<-release
			call.Progress("too late")
			return tools.Result{Text: "too late"}, nil
		}})
		c.srv.Reply(mt.Call("hang", `{}`), mt.Call("hang", `{}`))
		c.add(wire.User, false, said("go")...)
		equal(t, "ending", c.run(ctx, harness.Request{}).Ending, wire.EndedStopped)
		close(release)
		<-returned

		req := c.say("hello")
		equal(t, "results", len(req.Blocks(model.Result)), 2)
		contains(t, req.Text(), "so far", "Interrupted", "hello")
		lacks(t, string(wire.Marshal(c.rows)), "too late")
		c.neverRefused()
	})
}

func TestAStopMidThoughtReplaysNothingUnsigned(t *testing.T) {
	eachAPI(t, func(t *testing.T, c *chat) {
		ctx, stop := context.WithCancel(t.Context())
		c.onDelta = func(d wire.Delta) {
			if d.Text != "" {
				stop()
			}
		}
		c.srv.Reply(mt.Think("Half a"), mt.Stall())
		c.add(wire.User, false, said("go")...)
		equal(t, "ending", c.run(ctx, harness.Request{}).Ending, wire.EndedStopped)
		equal(t, "view", c.say("hello").Text(), "go\n\nhello")
		c.neverRefused()
	})
}

func TestNoToolRunsUnlessItsCallIsStored(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.offer(tool{name: "act", run: func(context.Context, tools.Call) (tools.Result, error) {
		t.Error("the tool ran")
		return tools.Result{}, nil
	}})
	c.syncErr = errors.New("disk full")
	c.srv.Reply(mt.Call("act", `{}`))
	equal(t, "outcome", c.send("go"), harness.Outcome{Ending: wire.EndedFailed, Failure: wire.FailedOther})
	c.note(wire.ErrorPart, "disk full")
}

func TestAPanickingToolFailsOnlyItsTurn(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.offer(tool{name: "act", run: func(context.Context, tools.Call) (tools.Result, error) { panic("oops") }})
	c.srv.Reply(mt.Call("act", `{}`))
	equal(t, "ending", c.send("go").Ending, wire.EndedFailed)
	c.say("hello")
}

func TestRetriesDoNotDoubleText(t *testing.T) {
	eachAPI(t, func(t *testing.T, c *chat) {
		c.offer(tool{name: "act", run: func(context.Context, tools.Call) (tools.Result, error) {
			t.Error("a call from a broken stream ran")
			return tools.Result{}, nil
		}})
		c.srv.Reply(mt.Fail(529, "Overloaded"))
		c.srv.Reply(mt.Say("Hel"), mt.Call("act", `{}`), mt.Cut())
		c.srv.Reply(mt.Say("Hel"), mt.Reset())
		c.srv.Reply(mt.Say("Hel", "lo."))
		c.say("hi")
		equal(t, "answer", c.reply.Words(), "Hello.")
		equal(t, "parts", len(c.reply.Parts), 2)
	})
}

func TestRetriesAreBoundedAndKeepPartialText(t *testing.T) {
	c := newChat(t, model.Chat)
	c.srv.Script(func(mt.Request) []mt.Step { return []mt.Step{mt.Say("Half"), mt.Cut()} })
	equal(t, "outcome", c.send("hi"), harness.Outcome{Ending: wire.EndedFailed, Failure: wire.FailedModel})
	equal(t, "requests", len(c.srv.Requests()), 6)
	equal(t, "partial text", c.reply.Words(), "Half")
}

func TestTheCountdownObeysRetryAfterAndAStop(t *testing.T) {
	c := newChat(t, model.Anthropic)
	ctx, stop := context.WithCancel(t.Context())
	earliest := time.Now().Add(30 * time.Second).UnixMilli()
	var until int64
	c.onDelta = func(d wire.Delta) {
		if d.Part != nil && d.Part.Type == wire.RetryPart {
			until = d.Part.Note().Until
			stop()
		}
	}
	c.srv.Reply(mt.Fail(429, "Slow down", "Retry-After", "30"))
	c.add(wire.User, false, said("hi")...)
	equal(t, "ending", c.run(ctx, harness.Request{}).Ending, wire.EndedStopped)
	equal(t, "waits as long as asked", until >= earliest, true)
	equal(t, "countdowns left", len(c.notes(wire.RetryPart)), 0)
}

func TestNoCreditAndABadKeyStopAtOnce(t *testing.T) {
	eachAPI(t, func(t *testing.T, c *chat) {
		c.srv.Reply(mt.NoCredit())
		equal(t, "failure", c.send("hi").Failure, wire.FailedModel)
		c.srv.Reply(mt.Fail(401, "invalid key"))
		equal(t, "failure", c.send("hi").Failure, wire.FailedProviderKey)
		equal(t, "requests", len(c.srv.Requests()), 2)
	})
}

func TestPlanModeIsToldOnceEachWay(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.mode = wire.ApprovePlan
	c.say("one")
	equal(t, "told", strings.Count(c.say("two").Text(), "Plan mode is on"), 1)
	c.mode = wire.ApproveAuto
	contains(t, c.say("three").Last().Text(), "Plan mode is off")
}

func TestTheModelLearnsOfAnUndoButNotOfNotices(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.say("one")
	c.add(wire.System, false, wire.Note{Text: "Restored a.go."}.Part(wire.UndoPart), wire.Note{Text: "for the user"}.Part(wire.NoticePart))
	req := c.say("two")
	contains(t, req.Last().Text(), "Restored a.go.")
	lacks(t, req.Text(), "for the user")
}

// asking is a chat parked on the first of two calls that both need approval.
func asking(t *testing.T) (c *chat, ran *[]string) {
	c, ran = newChat(t, model.Anthropic), new([]string)
	c.offer(tool{name: "act", ask: &tools.Ask{Reason: "may I?", Diff: "+x"}, run: func(_ context.Context, call tools.Call) (tools.Result, error) {
		if call.Approved == nil {
			t.Error("the tool ran without its approval")
		}
		*ran = append(*ran, string(call.Input))
		return tools.Result{Text: "acted"}, nil
	}})
	c.srv.Reply(mt.Think("Hm."), mt.Call("act", `{"n":1}`), mt.Call("act", `{"n":2}`))
	equal(t, "outcome", c.send("go"), harness.Outcome{Asking: true})
	return c, ran
}

func TestAnApprovalSurvivesARestart(t *testing.T) {
	c, ran := asking(t)
	equal(t, "diff", c.calls()[0].Approval.Diff, "+x")
	c.restart()
	equal(t, "unanswered", c.run(t.Context(), harness.Request{ReplyID: c.reply.ID}), harness.Outcome{Asking: true})
	equal(t, "second question", c.answer(true, ""), harness.Outcome{Asking: true})
	c.succeeded(c.answer(false, "not that one"))

	equal(t, "ran", strings.Join(*ran, " "), `{"n":1}`)
	contains(t, c.srv.Last().Text(), "acted", "not that one")
	equal(t, "reasoning replayed", len(c.srv.Last().Blocks(model.Reasoning)), 1)
	c.neverRefused()
}

func TestOnlyTheStoredInputRuns(t *testing.T) {
	c, ran := asking(t)
	row := c.row(c.reply.ID)
	for i, p := range row.Parts {
		if p.IsTool() {
			row.Parts[i].Input = []byte(`{"n":"changed"}`)
		}
	}
	row.Parts = append(row.Parts, wire.Part{Type: "tool-act", ToolCallID: "added", State: wire.InputAvailable, Input: []byte(`{}`)})
	c.answer(true, "")
	c.succeeded(c.answer(true, ""))
	equal(t, "ran", strings.Join(*ran, " "), `{"n":1} {"n":2}`)
}

func TestAnAnswerRunsOnceAndOnlyForItsOwnQuestion(t *testing.T) {
	c, ran := asking(t)
	parked := slices.Clone(c.row(c.reply.ID).Parts)
	c.answer(true, "")
	c.row(c.reply.ID).Parts = parked
	c.succeeded(c.answer(true, ""))
	equal(t, "ran", strings.Join(*ran, " "), `{"n":1}`)
}

func TestABlockedCommandAsksAndADenialKeepsItsOutput(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.offer(tool{name: "act", run: func(_ context.Context, call tools.Call) (tools.Result, error) {
		call.Progress("trying")
		return tools.Result{}, &tools.Ask{Reason: "run outside?", Outside: true, Output: "network is unreachable"}
	}})
	c.srv.Reply(mt.Call("act", `{}`))
	equal(t, "outcome", c.send("go"), harness.Outcome{Asking: true})
	equal(t, "output beside the question", string(c.calls()[0].Output), "")
	c.succeeded(c.answer(false, ""))
	contains(t, c.srv.Last().Text(), "denied", "network is unreachable")
}
