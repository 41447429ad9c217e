//go:build linux

package main

import (
	"fmt"
	"time"
)

// pasteRows drop a screenshot, type a few words, press Enter and go on typing.
func pasteRows(b *bench) {
	type pasting struct{ enter, lost samples }
	pastes := func(a *agent) (p pasting) {
		for range 2*b.runs - 1 {
			path, t := b.unseen(shot4K), a.open()
			call := b.model.expect("Seen.", len("Seen."))
			t.paste(path)
			for _, key := range " what is wrong?" {
				time.Sleep(keyGap)
				t.press(string(key))
			}
			time.Sleep(stillness) // Codex takes a quicker Enter for part of a paste
			enter := t.press("\r")
			echoes, lost := t.typeWhile(func(typed int) bool { return typed < 8 })
			if await(call.asked); call.images != 1 {
				panic(fmt.Sprintf("%s sent %d images", a.name, call.images))
			}
			p.enter.add(call.askedAt.Sub(enter))
			p.lost = append(p.lost, float64(lost))
			t.erase(len(echoes))
			time.Sleep(stillness)
			t.close()
		}
		return p
	}
	ours, codex := race(b, b.newStaple(), pastes), race(b, b.newCodex(), pastes)
	b.waits.add("Enter to request, with a 4K screenshot pasted just before", ours.enter.median(), "ms").beside("Codex", codex.enter.median()).atMostTimes(0.1)
	b.waits.add("Keys lost meanwhile, worst run", ours.lost.quantile(1), "").beside("Codex", codex.lost.quantile(1)).atMost(0)
}

func dropRows(b *bench) {
	var ten, peak, heic, echoes samples
	for range b.runs {
		paths, t := b.tenScreenshots(), b.newStaple().open()
		ten.add(t.until(t.paste(paths), "ten fitted files", tenAreReady))
		peak = append(peak, peakMemory(t.pid))
		t.close()

		if path := b.image(phonePhoto); path != "" {
			t = b.newStaple().open()
			dropped := t.paste(path)
			echoes = append(echoes, t.typeUntil(dropped, showing("WebP"))...)
			heic.add(t.shows(dropped, "WebP"))
			t.close()
		}
	}
	b.growth.add("Ten 5K screenshots dropped at once", ten.median(), "ms").atMost(1500)
	b.growth.add("Peak memory meanwhile", peak.median(), "MB").atMost(300)
	b.growth.add("A 12 MP HEIC dropped", heic.median(), "ms").atMost(2000)
	b.growth.add("Key to echo meanwhile, p99", echoes.quantile(0.99), "ms").atMost(frameTime)
}

// resendRows time later turns of conversations that carry their screenshots along.
func resendRows(b *bench) {
	resend := func(screenshots int) (first, later, megabytes float64) {
		h := b.newHistory(shape{turns: 100, answerBytes: 100, screenshots: screenshots})
		// Anthropic's own limit; Staple assumes a lower one of a server that it does not know.
		h.write("staple/config.toml", "[providers.anthropic.models.'*']\nrequest_bytes = 128_000_000\n")
		output(h.command("run", "-c", "Stage these."))
		var took [2]samples
		for range b.runs {
			t := h.open("-c")
			for turn := range 3 {
				answer, end := b.ended("Seen.")
				call := b.model.expect(answer, len(answer))
				enter := t.submit(b.question())
				t.shows(enter, end)
				if await(call.asked); call.images != screenshots {
					panic(fmt.Sprintf("%d of %d images were sent", call.images, screenshots))
				}
				took[min(turn, 1)].add(call.askedAt.Sub(enter))
				megabytes = float64(call.bytes) / 1e6
				time.Sleep(stillness)
			}
			t.close()
		}
		return took[0].median(), took[1].median(), megabytes
	}
	fewFirst, fewLater, fewSent := resend(10)
	first, later, sent := resend(100)
	few := fmt.Sprintf("10 images (%.1f MB)", fewSent)
	b.growth.add(fmt.Sprintf("Enter to request with 100 images in the history (%.1f MB)", sent), later, "ms").beside(few, fewLater).atMostTimes(sent / fewSent)
	b.growth.add("The same, first turn after a launch", first, "ms").beside(few, fewFirst).atMostTimes(sent / fewSent)
}
