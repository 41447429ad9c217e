//go:build linux

package main

import "strings"

const openHistory = "\x12"

// searchRows type queries into the history browser. A keystroke lasts until
// the results and the preview of the first have stopped changing.
func searchRows(b *bench) {
	t := b.largeHistory().open()
	defer t.close()
	t.settles(t.press(openHistory))
	var took samples
	for run := range b.runs {
		common, usual, rare := b.words[run], b.words[200+run], b.words[20_000+run]
		for _, query := range []string{common + " " + usual, rare} {
			for _, key := range query {
				took.add(t.settles(t.press(string(key))))
			}
			t.settles(t.press(strings.Repeat(backspace, len(query))))
		}
	}
	const what = "Search of 100,000 messages in 2,000 conversations: a keystroke, "
	b.growth.add(what+"median", took.median(), "ms").atMost(30)
	b.growth.add(what+"the slowest", took.quantile(1), "ms").atMost(30)
}
