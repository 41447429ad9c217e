//go:build linux

package main

import (
	"math/rand/v2"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// marker is the key whose echo is timed. No program draws it unasked.
	marker    = "ж"
	backspace = "\x7f"
	// keyGap is a fast typist's, and too slow for any program to take for a paste.
	keyGap = 40 * time.Millisecond
)

// takesKeys is the time from the launch until a typed key shows. The first is
// typed once the program has made the terminal raw, and more follow in case it
// throws that one away.
func (t *terminal) takesKeys() time.Duration {
	const again = 15 * time.Millisecond
	for t.mode().Lflag&unix.ICANON != 0 && time.Since(t.started) < patience {
		time.Sleep(200 * time.Microsecond)
	}
	typed := 0
	for shown := false; !shown && time.Since(t.started) < patience; typed++ {
		t.press(marker)
		time.Sleep(again)
		_, shown = t.find(t.started, showing(marker))
	}
	took := t.shows(t.started, marker)
	t.erase(typed)
	return took
}

func (t *terminal) erase(markers int) {
	time.Sleep(keyGap)
	t.until(t.press(strings.Repeat(backspace, markers)), "an empty draft", func(screen string) bool { return !strings.Contains(screen, marker) })
}

// typeWhile types markers at an uneven pace, whether or not they show. It
// returns the wait for each that did, and how many did not.
func (t *terminal) typeWhile(more func(typed int) bool) (echoes samples, lost int) {
	var presses []time.Time
	for more(len(presses)) {
		pause()
		presses = append(presses, t.press(marker))
	}
	time.Sleep(3 * stillness)
	for before, at := range presses {
		took, shown := t.find(at, func(screen string) bool { return strings.Count(screen, marker) > before })
		if !shown {
			return echoes, len(presses) - before
		}
		echoes.add(took)
	}
	return echoes, 0
}

// submit sends words, and returns when Enter was pressed.
func (t *terminal) submit(words string) time.Time {
	t.shows(t.paste(words), words)
	time.Sleep(keyGap)
	return t.press("\r")
}

// pause is an uneven time between two keys, so that they keep no step with a program's frames.
func pause() { time.Sleep(keyGap/2 + rand.N(keyGap)) }
