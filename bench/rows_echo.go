//go:build linux

package main

import (
	"strings"
	"time"
)

func echoRows(b *bench) {
	type echoes struct{ idle, streaming samples }
	typing := func(a *agent) (e echoes) {
		t := a.open()
		defer t.close()
		e.idle = allEchoes(t.typeWhile(func(typed int) bool { return typed < 40*b.runs }))
		t.erase(len(e.idle))

		call := b.model.expect(b.markdown(7000*b.runs), 4)
		t.submit(b.question())
		await(call.asked)
		e.streaming = allEchoes(t.typeWhile(func(int) bool { return !happened(call.answered) }))
		return e
	}
	ours, codex := race(b, b.newStaple(), typing), race(b, b.newCodex(), typing)
	b.waits.add("Key to echo, median", ours.idle.median(), "ms").beside("Codex", codex.idle.median())
	b.waits.add("Key to echo, p99", ours.idle.quantile(0.99), "ms").beside("Codex", codex.idle.quantile(0.99)).atMost(frameTime)
	b.waits.add("Key to echo while streaming, p99", ours.streaming.quantile(0.99), "ms").beside("Codex", codex.streaming.quantile(0.99)).atMost(frameTime)

	var encoding samples
	for range 2 * b.runs {
		t := b.newStaple().open()
		encoding = append(encoding, t.typeUntil(t.paste(b.tenScreenshots()), tenAreReady)...)
		t.close()
	}
	b.waits.add("Key to echo while ten 5K screenshots are fitted, p99", encoding.quantile(0.99), "ms").atMost(frameTime)
}

// typeUntil is the echoes of keys typed until the screen is as done wants it.
func (t *terminal) typeUntil(since time.Time, done func(screen string) bool) samples {
	return allEchoes(t.typeWhile(func(int) bool {
		_, found := t.find(since, done)
		return !found && time.Since(since) < patience
	}))
}

func allEchoes(echoes samples, lost int) samples {
	if lost > 0 {
		panic("typed keys never showed")
	}
	return echoes
}

func (b *bench) tenScreenshots() string {
	paths := make([]string, 10)
	for i := range paths {
		paths[i] = b.unseen(shot5K)
	}
	return strings.Join(paths, " ")
}

func tenAreReady(screen string) bool {
	return strings.Contains(screen, "10 of 10 files") && !strings.Contains(screen, "preparing")
}
