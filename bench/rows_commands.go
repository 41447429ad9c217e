//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/wire"
)

// What the two histories are called in the table.
const (
	smallSize = "200 messages"
	largeSize = "10,000 of 100,000 messages"
)

// commandRows time whole processes.
func commandRows(b *bench) {
	run := func(a *agent, times int, args ...string) float64 {
		return timed(times, func() { output(a.command(args...)) })
	}
	quick, fresh := 3*b.runs, b.newStaple()
	for _, line := range []string{"--version", "--help", "completion bash", "models", "doctor", "login compat --url http://127.0.0.1:1/v1"} {
		name, _, _ := strings.Cut(line, " --url")
		b.feature("command", "`staple "+name+"`", timing{"", run(fresh, quick, strings.Fields(line)...)}, timing{})
	}

	log := []byte(b.sentence(12) + "\n")
	file := func(size, name string, data []byte) timing {
		return timing{size, run(fresh, b.runs, "fit", b.file(name, data))}
	}
	b.feature("command", "`staple fit`, text", file("one line", "a.log", log), file("100 MB", "a.log", bytes.Repeat(log, 99e6/len(log))))
	b.feature("command", "`staple fit`, PDF", file("1 page", "a.pdf", sample.PDF("one")), file("1,000 pages", "a.pdf", sample.PDF(slices.Repeat([]string{"page"}, 1000)...)))
	b.feature("command", "`staple fit`, GIF", file("1 frame", "a.gif", sample.GIF(1)), file("300 frames", "a.gif", sample.GIF(300)))
	b.feature("command", "`staple fit`, PNG", file("800×600", "a.png", sample.PNG(800, 600)), file("1440×12000", "a.png", sample.Screenshot(b.seed, 1440, 12000)))
	b.feature("command", "`staple run`, a new conversation", timing{"words", run(fresh, quick, "run", "Hello")},
		timing{"a 4K screenshot", run(fresh, b.runs, "run", "Look", "-a", b.image(shot4K))})

	small, large := b.smallHistory(), b.largeHistory()
	both := func(what string, largeTimes int, args ...string) {
		b.feature("command", what, timing{smallSize, run(small.agent, quick, args...)}, timing{largeSize, run(large.agent, largeTimes, args...)})
	}
	both("`staple history`", b.runs, "history")
	both("`staple history WORD`", b.runs, "history", b.words[200])
	for _, format := range []string{"--markdown", "--json", "--html"} {
		both("`staple show "+format+"`", 1, "show", format)
	}
	b.feature("command", "`staple show --save`", timing{}, timing{"500 screenshots", run(large.agent, 1, "show", "--save", b.folder())})

	// The rest change a history, so they work on a conversation of their own.
	remove := func(h *history) float64 {
		output(h.command("run", "Delete me"))
		var newest []wire.Found
		check(json.Unmarshal(output(h.command("history", "--json")), &newest))
		return run(h.agent, 1, "rm", newest[0].ID)
	}
	b.feature("command", "`staple rm`", timing{"beside 200 messages", remove(small)}, timing{"beside 100,000 messages", remove(large)})
	carryOn := func(turns int) float64 {
		return run(b.newHistory(shape{turns: turns, answerBytes: 200}).agent, b.runs, "run", "-c", "Go on")
	}
	b.feature("command", "`staple run -c`", timing{"200 short messages", carryOn(100)}, timing{"2,000 short messages", carryOn(1000)})
}
