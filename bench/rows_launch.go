//go:build linux

package main

import "time"

// frameTime is one frame at 120 Hz, in milliseconds.
const frameTime = 1000.0 / 120

func launchRows(b *bench) {
	launches := func(a *agent) (took samples) {
		for range 7 * b.runs {
			t := a.launch()
			took.add(t.takesKeys())
			time.Sleep(stillness) // for the emptied draft to be saved
			t.close()
		}
		return took
	}
	const what = "Launch to a typed key showing"
	ours := race(b, b.newStaple(), launches).median()
	b.waits.add(what, ours, "ms").beside("Codex", race(b, b.newCodex(), launches).median()).atMostTimes(0.5)
	b.waits.add(what, ours, "ms").beside("Crush", race(b, b.newCrush(), launches).median()).atMostTimes(0.5)
}

func idleRows(b *bench) {
	const rest, watch = 2 * time.Second, 3 * time.Second
	type idling struct{ memory, wakeUps samples }
	idle := func(a *agent) idling {
		defer a.open().close()
		time.Sleep(rest)
		before := wakeUps()
		time.Sleep(watch)
		return idling{samples{memoryUsed()}, samples{float64(wakeUps()-before) / watch.Seconds()}}
	}
	ours, crush, codex := race(b, b.newStaple(), idle), race(b, b.newCrush(), idle), race(b, b.newCodex(), idle)
	b.waits.add("Memory, idle", ours.memory.median(), "MiB").beside("Crush", crush.memory.median()).atMostTimes(0.5)
	b.waits.add("Memory, idle", ours.memory.median(), "MiB").beside("Codex", codex.memory.median()).atMostTimes(0.5)
	b.waits.add("Wake-ups, idle", ours.wakeUps.median(), "a second").beside("Codex", codex.wakeUps.median()).atMost(0)
}
