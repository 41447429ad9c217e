//go:build linux

package main

import "time"

// streaming is what answers cost: processor time, and the waits at their two ends.
type streaming struct{ cpu, enter, lag samples }

// stream takes one turn whose answer comes in pieces of this many bytes, a millisecond apart.
func (b *bench) stream(a *agent, text string, piece int, into *streaming) {
	t := a.open()
	defer t.close()
	answer, end := b.ended(text)
	call, before := b.model.expect(answer, piece), cpuUsed()
	enter := t.submit(b.question())
	await(call.answered)
	into.lag.add(t.shows(call.lastAt, end))
	into.enter.add(call.askedAt.Sub(enter))
	time.Sleep(3 * stillness) // storing the answer counts too
	into.cpu.add(cpuUsed() - before)
}

func streamRows(b *bench) {
	text := b.markdown(40_000)
	streams := func(a *agent) (s streaming) {
		for range b.runs {
			b.stream(a, text, 4, &s)
		}
		return s
	}
	ours, codex := race(b, b.newStaple(), streams), race(b, b.newCodex(), streams)
	b.waits.add("CPU for a 40 KB answer streamed over 10 s", ours.cpu.median(), "ms").beside("Codex", codex.cpu.median()).atMostTimes(0.2)
	b.waits.add("Its last word to the screen", ours.lag.median(), "ms").beside("Codex", codex.lag.median()).atMost(20)
	b.waits.add("Enter to request, words alone", ours.enter.median(), "ms").beside("Codex", codex.enter.median())
}

// answerRows stream two lengths at one pace, so ten times the length takes ten times as long.
func answerRows(b *bench) {
	const piece, inLine = 50, 12 // a fifth over ten times is noise
	cost := func(text string) float64 {
		var s streaming
		for range (b.runs + 2) / 3 {
			b.stream(b.newStaple(), text, piece, &s)
		}
		return s.cpu.median()
	}
	b.growth.add("CPU for a 400 KB answer", cost(b.markdown(400_000)), "ms").beside("40 KB", cost(b.markdown(40_000))).atMostTimes(inLine)
	b.growth.add("CPU for one 5,000-line code block", cost(b.code(5000)), "ms").beside("500 lines", cost(b.code(500))).atMostTimes(inLine)
}
