//go:build linux

package main

import (
	"strings"
	"time"
)

// screenRows time each action from its last key until the screen has stopped changing.
func screenRows(b *bench) {
	const escape = "\x1b[27u"
	command := func(name string) func(*terminal) time.Time {
		return func(t *terminal) time.Time { return t.submit(name) }
	}
	key := func(keys string) func(*terminal) time.Time {
		return func(t *terminal) time.Time { return t.press(keys) }
	}
	actions := []struct {
		what string
		do   func(*terminal) time.Time
	}{
		{"open the history", key(openHistory)},
		{"open the help", command("/help")},
		{"open the gallery", command("/gallery")},
		{"open the list of models", command("/model")},
		{"find a word", command("/find " + b.words[200])},
	}
	measure := func(h *history) (medians []float64) {
		took := make([]samples, len(actions))
		for range b.runs {
			t := h.open("-c")
			for i, action := range actions {
				took[i].add(t.settles(action.do(t)))
				t.settles(t.press(escape))
			}
			t.close()
		}
		for _, s := range took {
			medians = append(medians, s.median())
		}
		return medians
	}
	small, large := measure(b.smallHistory()), measure(b.largeHistory())
	for i, action := range actions {
		b.feature("screen", action.what, timing{smallSize, small[i]}, timing{largeSize, large[i]})
	}

	paste := func(project, text, until string) float64 {
		var took samples
		for range b.runs {
			a := b.newStaple()
			a.project = project
			t := a.launch()
			t.takesKeys()
			took.add(t.shows(t.paste(text), until))
			t.close()
		}
		return took.median()
	}
	here, line := b.folder(), b.sentence(14)+"\n"
	b.feature("screen", "paste text", timing{"one line", paste(here, "A short line", "A short line")},
		timing{"1 MB", paste(here, strings.Repeat(line, 1e6/len(line)), " lines")})
	b.feature("screen", "drop an image", timing{"4K PNG", paste(here, b.image(shot4K), "WebP")}, timing{"12 MP JPEG", paste(here, b.image(photo), "WebP")})
}
