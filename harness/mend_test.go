package harness_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/staple/staple/harness"
	"github.com/staple/staple/harness/model"
	mt "github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

var modelFailed = harness.Outcome{Ending: wire.EndedFailed, Failure: wire.FailedModel}

func (c *chat) refuse(data []byte) {
	c.srv.RefuseFile(func(f model.Block) bool { return bytes.Equal(f.Data, data) })
}

// shot is the nth of a series of small images that all differ.
func (c *chat) shot(n int) wire.Part {
	return c.file(fmt.Sprintf("shot-%d.png", n), sample.Noise(n, 32, 32))
}

func TestARefusedNewFileIsHandedBackAndHelloWorks(t *testing.T) {
	eachAPI(t, func(t *testing.T, c *chat) {
		c.srv.Reply(mt.Think("Hm."), mt.Say("Fine."))
		c.say("first", c.shot(1))
		c.refuse(sample.Noise(3, 32, 32))
		equal(t, "outcome", c.send("look", c.shot(2), c.shot(3), c.shot(4)), modelFailed)

		dropped := c.note(wire.DroppedPart, "shot-3.png", "refused")
		equal(t, "dropped", fmt.Sprint(dropped.URLs, dropped.IDs), fmt.Sprint([]string{c.shot(3).URL}, []string{"user-3"}))
		c.note(wire.ErrorPart, "shot-3.png")

		c.restart()
		before := len(c.srv.Requests())
		req := c.say("hello")
		equal(t, "requests", len(c.srv.Requests()), before+1)
		equal(t, "images", len(req.Files()), 3)
		equal(t, "reasoning from before the edit", len(req.Blocks(model.Reasoning)), 0)
		contains(t, req.Text(), "[shot-3.png is not shown")
	})
}

func TestARefusedOldFileIsDroppedAndTheTurnGoesOn(t *testing.T) {
	eachAPI(t, func(t *testing.T, c *chat) {
		for n := range 5 {
			c.say("look", c.shot(n))
		}
		c.refuse(sample.Noise(1, 32, 32))
		req := c.say("and this", c.shot(9))
		equal(t, "handed back", len(c.note(wire.DroppedPart, "shot-1.png").IDs), 0)
		equal(t, "images", len(req.Files()), 5)
	})
}

func TestARefusedFileGoesWhereverItAppears(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.say("look", c.shot(1))
	c.refuse(sample.Noise(1, 32, 32))
	equal(t, "outcome", c.send("again", c.shot(1)), modelFailed)
	c.say("hello")
	equal(t, "dropped later", len(c.notes(wire.DroppedPart)), 0)
}

func TestARefusedFileFromAToolIsDropped(t *testing.T) {
	eachAPI(t, func(t *testing.T, c *chat) {
		c.Files = nil
		bad := sample.PNG(16, 14)
		c.offer(gives("look", tools.Result{Text: "an icon", Files: []wire.Attachment{{Name: "icon.png", MediaType: wire.PNG, Data: bad}}}))
		c.refuse(bad)
		c.srv.Reply(mt.Call("look", `{}`))
		contains(t, c.say("go").Last().Text(), "an icon", "[icon.png is not shown")
		equal(t, "the note holds a short name", len(c.note(wire.DroppedPart, "icon.png").URLs[0]) < 100, true)
	})
}

func TestARefusalOfEverythingBlamesNoFile(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.srv.Script(func(mt.Request) []mt.Step { return []mt.Step{mt.Fail(400, "unknown parameter")} })
	equal(t, "outcome", c.send("look", c.shot(1)), modelFailed)
	c.note(wire.ErrorPart, "unknown parameter")
	equal(t, "dropped", len(c.notes(wire.DroppedPart)), 0)
	equal(t, "compacted", len(c.notes(wire.CompactionPart)), 0)
	equal(t, "requests", len(c.srv.Requests()), 2)
}

func TestRefusedTextDoesNotSpoilTheConversation(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.srv.Script(func(r mt.Request) []mt.Step {
		switch {
		case strings.Contains(r.Text(), "filtered"):
			return []mt.Step{mt.Fail(400, "content filter")}
		case strings.Contains(r.Text(), "unsafe"):
			return []mt.Step{mt.Call("read", `{"path":"x"}`), mt.End(model.Refused)}
		}
		return []mt.Step{mt.Say("OK.")}
	})
	c.say("keep this")
	for _, message := range [][]wire.Part{said("filtered"), said("unsafe"), said("see", c.file("a.txt", []byte("filtered")))} {
		id := c.add(wire.User, false, message...)
		equal(t, "outcome", c.run(t.Context(), harness.Request{}), modelFailed)
		equal(t, "handed back", fmt.Sprint(c.note(wire.DroppedPart).IDs), fmt.Sprint([]string{id}))
		contains(t, c.say("hello").Text(), "keep this")
	}
}

func TestTheTwentyFirstImageChangesNoEarlierOne(t *testing.T) {
	c := newChat(t, model.Anthropic)
	first := c.say("look", c.file("wide.png", sample.PNG(3840, 200)))
	for n := range 3 {
		var shots []wire.Part
		for i := range 7 {
			shots = append(shots, c.shot(7*n+i))
		}
		c.say("more", shots...)
	}
	equal(t, "images", len(c.srv.Last().Files()), 22)
	extends(t, c.srv.Last(), first)
	c.neverRefused()
}

func TestOldImagesMakeRoomInOneStep(t *testing.T) {
	limits := map[string]func(*model.Limits){
		"images": func(l *model.Limits) { l.Images = 8 },
		"bytes":  func(l *model.Limits) { l.RequestBytes = 480_000 },
	}
	for name, limit := range limits {
		t.Run(name, func(t *testing.T) {
			c := newChat(t, model.Anthropic)
			c.limit(limit)
			c.srv.SetLimits(mt.Limits{Images: 8, RequestBytes: 480_000})
			same := c.file("same.png", sample.PadPNG(sample.PNG(20, 20), 40_000))
			for len(c.rows) == 0 || len(c.notes(wire.DroppedPart)) == 0 {
				c.say("look", same)
			}
			equal(t, "handed back", len(c.note(wire.DroppedPart, "same.png").IDs), 0)
			req := c.srv.Last()
			equal(t, "the newest is shown", req.Last().Blocks[1].Kind, model.File)
			equal(t, "there is room to spare", len(req.Files()) <= 4, true)
			extends(t, c.say("again", same), req)
			c.neverRefused()
		})
	}
}

func TestAGatewaysLowerLimitDoesNotBlameTheNewestFile(t *testing.T) {
	for name, limits := range map[string]mt.Limits{"bytes": {RequestBytes: 300_000}, "images": {Images: 4}} {
		t.Run(name, func(t *testing.T) {
			c := newChat(t, model.Anthropic)
			c.srv.SetLimits(limits)
			for n := range 9 {
				data := sample.PadPNG(sample.PNG(20+n, 20), 40_000)
				files := c.say("look", c.file("shot.png", data)).Files()
				equal(t, "the newest is shown", bytes.Equal(files[len(files)-1].Data, data), true)
			}
			equal(t, "the limit was met", len(c.srv.Refusals()) > 0, true)
		})
	}
}

func pdfOf(name string, pages int) []byte {
	var texts []string
	for n := range pages {
		texts = append(texts, fmt.Sprintf("%s page %d", name, n+1))
	}
	return sample.PDF(texts...)
}

func TestPagesAreCountedOverTheWholeRequest(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.limit(func(l *model.Limits) { l.Pages = 100 })
	c.srv.SetLimits(mt.Limits{Pages: 100})
	first := c.say("one", c.file("a.pdf", pdfOf("alpha", 60)))
	second := c.say("two", c.file("b.pdf", pdfOf("beta", 60)))
	c.note(wire.NoticePart, "b.pdf", "120", "100", "extracted text", "range of pages")
	equal(t, "documents", len(second.Files()), 1)
	contains(t, second.Text(), "beta page 60")
	extends(t, second, first)
	c.neverRefused()
}

func TestAModelGetsOnlyTheFormsItTakes(t *testing.T) {
	c := newChat(t, model.Chat)
	req := c.say("look", c.file("a.gif", sample.GIF(2)), c.file("scan.pdf", sample.PDF("typed words", "")))
	equal(t, "images", len(req.Files()), 2)
	contains(t, req.Text(), "typed words", "Page 2 of scan.pdf")
	c.note(wire.NoticePart, "scan.pdf", "takes no PDFs")
	c.neverRefused()
}

func blind(l *model.Limits) { l.ImageTypes, l.PDF = nil, false }

func TestPagesThatGaveNothingAreToldToBoth(t *testing.T) {
	c := newChat(t, model.Chat)
	c.limit(blind)
	req := c.say("read", c.file("scan.pdf", sample.PDF("", "words", "", "")))
	contains(t, req.Text(), "Pages 1, 3-4 of scan.pdf gave no text")
	contains(t, fmt.Sprint(c.notes(wire.NoticePart)), "Pages 1, 3-4 of scan.pdf gave no text")
}

func TestImagesAreHiddenOnlyFromABlindModel(t *testing.T) {
	c := newChat(t, model.Anthropic)
	sighted := c.Model
	c.say("look", c.shot(1))
	if err := c.Accepts(t.Context(), []wire.Part{c.shot(2)}); err != nil {
		t.Fatal(err)
	}

	c.limit(blind)
	contains(t, c.say("and now").Text(), "[shot-1.png is not shown: this model takes no images]")
	contains(t, fmt.Sprint(c.Accepts(t.Context(), []wire.Part{c.shot(2)})), "shot-2.png", "takes no images", "Choose a model")
	equal(t, "a new image", c.send("this", c.shot(2)), modelFailed)

	c.Model = sighted
	equal(t, "images", len(c.say("again").Files()), 1)
	c.neverRefused()
}

func TestBlindnessIsLearntForOneModel(t *testing.T) {
	c := newChat(t, model.Anthropic)
	sighted, local := c.Model, mt.New(t)
	c.say("look", c.shot(1))

	local.RefuseImages()
	c.Model = local.Model(model.Chat)
	c.say("and now")
	c.note(wire.NoticePart, "takes no images")
	c.restart()
	c.say("again")
	equal(t, "refusals", len(local.Refusals()), 1)
	equal(t, "a new image", c.send("this", c.shot(2)), modelFailed)
	c.note(wire.DroppedPart, "shot-2.png", "takes no images")
	c.say("hello")

	c.Model = sighted
	equal(t, "images", len(c.say("back").Files()), 1)
}

func TestAUserDropsAFileAndMaySendItAgain(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.srv.Reply(mt.Think("Hm."), mt.Say("Seen."))
	c.say("look", c.shot(1), c.shot(1))
	c.add(wire.System, false, wire.Note{Text: "dropped by the user", URLs: []string{c.shot(1).URL}}.Part(wire.DroppedPart))
	equal(t, "images", len(c.say("next").Files()), 0)
	equal(t, "images", len(c.say("again", c.shot(1)).Files()), 1)
	c.neverRefused()
}

func TestAMissingOrDamagedBlobBecomesANote(t *testing.T) {
	c := newChat(t, model.Anthropic)
	missing, damaged := c.shot(1), c.shot(2)
	delete(c.blobs.data, missing.URL)
	c.blobs.data[damaged.URL] = sample.Noise(2, 32, 32)[:100]
	req := c.say("look", missing, damaged, c.shot(3))
	equal(t, "images", len(req.Files()), 1)
	contains(t, req.Text(), "[shot-1.png is not shown", "[shot-2.png is not shown")
	equal(t, "notices", len(c.notes(wire.NoticePart)), 2)
	c.say("hello")
	equal(t, "notices repeated", len(c.notes(wire.NoticePart)), 0)
}

func TestCopiesAreMadeOnceAndCanBeRemoved(t *testing.T) {
	c := newChat(t, model.Chat)
	wide := c.file("wide.png", sample.PNG(2400, 60))
	first := c.say("look", wide)
	c.restart()
	c.blobs.opens = 0
	extends(t, c.say("again"), first)
	equal(t, "reads of the source", c.blobs.opens, 0)

	if err := c.Copies.Remove(wide.URL); err != nil {
		t.Fatal(err)
	}
	delete(c.blobs.data, wide.URL)
	equal(t, "images", len(c.say("once more").Files()), 0)
}

func TestReasoningIsForgottenOnceAfterASignatureError(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.srv.Reply(mt.Think("Hm."), mt.Say("One."))
	c.say("one")
	c.srv.Reply(mt.Fail(400, "messages.1.content.0: Invalid `signature` in `thinking` block"))
	c.srv.Reply(mt.Think("Anew."), mt.Say("Two."))
	equal(t, "reasoning", len(c.say("two").Blocks(model.Reasoning)), 0)
	c.note(wire.ForgetPart)
	equal(t, "reasoning since", len(c.say("three").Blocks(model.Reasoning)), 1)
}

func TestOverflowCompactsAndRetries(t *testing.T) {
	eachAPI(t, func(t *testing.T, c *chat) {
		c.srv.Reply(mt.Think("Hm."), mt.Say("old answer"))
		c.say("old question", c.shot(1))
		c.srv.Reply(mt.Overflow())
		c.srv.Reply(mt.Say("the gist"))
		req := c.say("new question", c.shot(2))

		summarising := c.srv.Requests()[2]
		contains(t, summarising.Text(), "old question", "old answer", "shot-1.png")
		equal(t, "media sent to be summarised", len(summarising.Files()), 0)
		contains(t, req.Text(), "the gist", "new question")
		lacks(t, req.Text(), "old answer")
		equal(t, "the new image is kept", len(req.Files()), 1)
		extends(t, c.say("next"), req)
		c.neverRefused()
	})
}

func (c *chat) window(tokens int) {
	c.limit(func(l *model.Limits) { l.Window = tokens })
	c.srv.SetLimits(mt.Limits{Window: tokens})
}

func TestAHistoryFarOverTheWindowIsCompacted(t *testing.T) {
	c := newChat(t, model.Anthropic)
	for n := range 300 {
		c.add(wire.User, false, said(fmt.Sprintf("question-%d. %s", n, strings.Repeat("word ", 400)))...)
		c.add(wire.Assistant, false, said(fmt.Sprintf("answer-%d.", n))...)
	}
	c.window(8000)
	c.say("next")
	requests := c.srv.Requests()
	equal(t, "requests", len(requests), 9)
	contains(t, requests[0].Text(), "question-0.")
	contains(t, requests[7].Text(), "answer-299.")
	equal(t, "compaction is reported", c.contexts[0].CompactedAt > 0, true)
	c.neverRefused()
}

func TestTheProvidersOwnCountTriggersCompaction(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.window(100_000)
	c.srv.Reply(mt.Usage(wire.Tokens{InputTokens: 90_000}), mt.Say("One."))
	c.say("one")
	c.restart()
	c.say("two")
	c.note(wire.CompactionPart)
}

func TestAskedCompaction(t *testing.T) {
	c := newChat(t, model.Responses)
	c.succeeded(c.run(t.Context(), harness.Request{Compact: true}))
	c.note(wire.NoticePart, "nothing to compact")
	c.say("old question")
	c.srv.Reply(mt.End(model.Finished))
	equal(t, "an empty summary", c.run(t.Context(), harness.Request{Compact: true}), modelFailed)
	c.srv.Reply(mt.Say("the gist"))
	c.succeeded(c.run(t.Context(), harness.Request{Compact: true}))
	c.note(wire.CompactionPart, "the gist")
	lacks(t, c.say("next").Text(), "old question")
}

func TestARefusedSummaryDoesNotEndTheConversation(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.say("old question")
	c.srv.Reply(mt.Overflow())
	c.srv.Reply(mt.End(model.Refused))
	contains(t, c.say("next").Text(), "old question", "next")
	c.note(wire.CompactionPart)
}

func TestLongTextIsCutToASmallWindowAndTheUserIsTold(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.window(8000)
	req := c.say("read", c.file("long.txt", []byte("start "+strings.Repeat("word ", 19_000)+"end")))
	contains(t, req.Text(), "start", "left out", "end")
	c.note(wire.NoticePart, "Only part of long.txt")
	c.neverRefused()
}

func TestWordsThatCannotFitAreHandedBackWhole(t *testing.T) {
	c := newChat(t, model.Anthropic)
	c.window(4000)
	equal(t, "outcome", c.send(strings.Repeat("word ", 3200)), modelFailed)
	c.note(wire.NoticePart, "4000 tokens")
	equal(t, "handed back", slices.Equal(c.note(wire.DroppedPart).IDs, []string{"user-1"}), true)
	equal(t, "view", c.say("hello").Text(), "hello")
}
