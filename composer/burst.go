package composer

import (
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
)

// Without bracketed paste, a paste is keys that come faster than fingers move,
// and its line breaks are Enter. An Enter in such a burst is in doubt: it is a
// line break if more keys follow at once, and sends if none do.
const (
	burstGap   = 10 * time.Millisecond  // between the first keys of a burst
	steadyGap  = 30 * time.Millisecond  // once it has burstKeys, or a key is in doubt
	pastingGap = 100 * time.Millisecond // once it is surely a paste, which may come in pieces
	burstKeys  = 4
	typedMax   = 256 // bytes of a burst that are typed one by one
)

type burst struct {
	last    time.Time
	text    []byte
	typed   int              // how much of text is in the box
	doubt   *tea.KeyPressMsg // an Enter or a Tab
	pasting bool             // it is surely a paste,
	lines   bool             // of the kind whose Enter is never a key
	watched bool
}

func (b *burst) unshown() string { return string(b.text[b.typed:]) }

func (b *burst) gap() time.Duration {
	switch {
	case b.pasting:
		return pastingGap
	case len(b.text) >= burstKeys || b.doubt != nil:
		return steadyGap
	}
	return burstGap
}

// pasted is the text that a key stands for in a paste.
func pasted(msg tea.KeyPressMsg) string {
	switch msg.String() {
	case "enter":
		return "\r"
	case "ctrl+j":
		return "\n"
	case "tab":
		return "\t"
	}
	return msg.Text
}

// absorb reports whether it has kept a key as part of a paste.
func (m *Model) absorb(msg tea.KeyPressMsg, at time.Time) bool {
	b, text := &m.burst, pasted(msg)
	doubtful := text == "\r" || text == "\t"
	if text == "" || len(b.text) == 0 || at.Sub(b.last) > b.gap() {
		if m.endBurst(); !doubtful && m.selected == noChip {
			*b = burst{last: at, text: []byte(text), typed: len(text)}
		}
		return false
	}
	if b.last = at; !b.watched {
		b.watched = true
		m.watchBurst()
	}
	if b.doubt != nil {
		b.text, b.doubt = append(b.text, pasted(*b.doubt)...), nil
		b.pasting, b.lines = true, true
	}
	if doubtful && !b.lines {
		b.doubt = &msg
		return true
	}
	b.text = append(b.text, text...)
	if b.pasting = b.pasting || len(b.text) > typedMax; !b.pasting {
		b.typed = len(b.text)
	}
	return b.pasting
}

func (m *Model) watchBurst() {
	seen := m.burst.last
	m.after(m.burst.gap(), func() {
		if m.burst.last.Equal(seen) {
			m.endBurst()
		} else if m.burst.watched {
			m.watchBurst()
		}
	})
}

// endBurst treats the keys of a burst as the paste or the drop that they were.
func (m *Model) endBurst() {
	b := m.burst
	m.burst = burst{}
	switch text := string(b.text); {
	case b.pasting && m.untype(text[:b.typed]):
		m.paste(text)
	case b.pasting:
		m.paste(b.unshown())
	case len(text) >= burstKeys:
		rest, whole := strings.CutSuffix(m.typedBefore(), text)
		if !whole || !startsWord(rest) || expectsText(rest) {
			break
		}
		if paths := m.dropped(text); paths != nil {
			m.untype(text)
			m.attach(paths)
		}
	}
	if b.doubt != nil {
		m.press(*b.doubt)
	}
}

// startsWord reports whether what follows before begins a word.
func startsWord(before string) bool {
	return before == "" || strings.ContainsAny(before[len(before)-1:], " \t\n(")
}
