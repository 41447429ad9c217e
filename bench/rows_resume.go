//go:build linux

package main

import "time"

// resumes is the time from a launch until the conversation's last word shows.
func (b *bench) resumes(a *agent, end string, times int) (took samples) {
	for range times * b.runs {
		t := a.resume()
		took.add(t.shows(t.started, end))
		time.Sleep(keyGap)
		t.close()
	}
	return took
}

// resumeRows have each agent take the 100 turns itself.
func resumeRows(b *bench) {
	hundredTurns := func(a *agent) samples {
		t, end := a.open(), ""
		for range 100 {
			end = b.exchange(t, 4000)
		}
		time.Sleep(startUp)
		t.close()
		return b.resumes(a, end, 3)
	}
	const what = "Resume 100 turns"
	ours := race(b, b.newStaple(), hundredTurns).median()
	b.waits.add(what, ours, "ms").beside("Crush", race(b, b.newCrush(), hundredTurns).median()).atMostTimes(0.5)
	b.waits.add(what, ours, "ms").beside("Codex", race(b, b.newCodex(), hundredTurns).median()).atMostTimes(0.1)
}

const pageUp = "\x1b[5~"

func longRows(b *bench) {
	small, large := b.smallHistory(), b.largeHistory()
	const plain = "100 plain turns"
	b.growth.add("Resume 10,000 messages with 500 screenshots", b.resumes(large.agent, large.end, 5).median(), "ms").
		beside(plain, b.resumes(small.agent, small.end, 5).median()).atMostTimes(1.5)

	type reading struct {
		memory         float64
		scroll, resize samples
	}
	read := func(h *history) (r reading) {
		t := h.open("-c")
		defer t.close()
		r.memory = memoryUsed()
		// Colours and thumbnails may follow in a later frame; the text comes in the first.
		for range 30 * b.runs {
			r.scroll.add(t.until(t.press(pageUp), "a change", showing("")))
			pause()
		}
		for n := range 10 * b.runs {
			r.resize.add(t.until(t.resize(columns-1-n%30), "a change", showing("")))
			pause()
		}
		return r
	}
	long, short := read(large), read(small)
	b.growth.add("Its memory", long.memory, "MiB").beside(plain, short.memory).atMostTimes(1.5)
	b.growth.add("Page Up in it, median", long.scroll.median(), "ms").beside(plain, short.scroll.median()).atMost(frameTime)
	b.growth.add("Page Up in it, p99", long.scroll.quantile(0.99), "ms").beside(plain, short.scroll.quantile(0.99)).atMost(frameTime)
	b.growth.add("Resizing it, median", long.resize.median(), "ms").beside(plain, short.resize.median()).atMost(frameTime)
}
