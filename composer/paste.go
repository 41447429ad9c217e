package composer

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/staple/staple/composer/drafts"
	"github.com/staple/staple/composer/words"
	"github.com/staple/staple/wire"
)

const (
	// A longer paste is folded, to keep the user's own words in view.
	foldBytes = 800
	foldLines = 10
	// editableMax bounds what SetWords and the external editor put in the box
	// unfolded, since the cost of a key grows with it.
	editableMax = 4 << 10

	pieceMin = 200                    // a shorter paste is not the first piece of a long one
	pieceGap = 500 * time.Millisecond // between the pieces of one paste

	// lookupMax is how long keys may wait to learn whether a paste is a drop.
	// It takes microseconds, unless a network disk has hung.
	lookupMax = 500 * time.Millisecond
)

// A run is a paste that more pieces may join.
type run struct {
	before, after []drafts.Span
	text          strings.Builder
	endsInCR      bool
}

func (r *run) add(piece string) {
	if r.endsInCR {
		piece = strings.TrimPrefix(piece, "\n")
	}
	r.endsInCR = strings.HasSuffix(piece, "\r")
	r.text.WriteString(unixLines(piece))
}

// unixLines undoes what terminals and Windows make of line breaks.
func unixLines(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\r\n", "\n"), "\r", "\n")
}

func (m *Model) paste(text string) {
	if m.run == nil {
		if text == "" { // what some terminals paste for an image
			m.readClipboard()
			return
		}
		m.notices = nil
		if !expectsText(m.typedBefore()) {
			if paths := m.dropped(text); paths != nil {
				m.attach(paths)
				return
			}
		}
		m.run = &run{}
		m.run.before, m.run.after = m.desk.words.Split()
	}
	r := m.run
	r.add(text)
	whole := r.text.String()
	span := drafts.Span{Text: whole, Folded: len(whole) > foldBytes || strings.Count(whole, "\n") > foldLines}
	m.desk.words.Set(append(slices.Clip(r.before), span), r.after)
	if len(whole) < pieceMin {
		m.endRun()
		return
	}
	m.after(pieceGap, func() {
		if m.run == r && r.text.Len() == len(whole) {
			m.endRun()
		}
	})
}

// endRun makes a file of a paste that takes the words past their limit.
func (m *Model) endRun() {
	r, d := m.run, m.desk
	if m.run = nil; r == nil || r.text.Len() < pieceMin || excess(d.words.Spans()) <= 0 || len(d.tray.chips) >= wire.MaxFiles {
		return
	}
	d.words.Set(r.before, r.after)
	m.remark(fmt.Sprintf("The paste is too long for words, so it is the file %s.", m.attachPaste(r.text.String())))
}

func (m *Model) attachPaste(text string) (name string) {
	c := m.dataChip(m.desk.tray.freeName("pasted-%d.txt"), []byte(text))
	c.trial = false // it is the user's words, so no refusal may remove it
	m.desk.tray.add(c)
	return c.Name
}

// expectsText reports whether a path after these words is a command's argument.
func expectsText(before string) bool { return before == "/attach " || strings.HasPrefix(before, "!") }

// dropped is the files that a paste names, if it is nothing else.
func (m *Model) dropped(text string) []string {
	var folder string
	paths, ok := promptly(func() []string {
		paths := m.finder.Dropped(text)
		for _, path := range paths {
			if info, err := os.Stat(path); err != nil || !info.IsDir() {
				return paths
			}
			folder = path
		}
		return nil
	})
	if ok && paths == nil && folder != "" { // its path is of use to the agent, so it stays
		m.remark(folder + " is a folder, so its path went in as words. Attach the files in it, or an archive of it.")
	}
	return paths
}

func promptly(lookup func() []string) (paths []string, ok bool) {
	found := make(chan []string, 1)
	go func() { found <- lookup() }()
	select {
	case paths := <-found:
		return paths, true
	case <-time.After(lookupMax):
		return nil, false
	}
}

// The wire trims the words. Where that would alter a paste, a line is added
// for it to stop at.
const (
	startMark = "[start of paste]\n"
	endMark   = "[end of paste]"
)

// compose is the words as they are sent, or "" if they are all blank.
func compose(spans []drafts.Span) string {
	text := words.Join(spans)
	body := wire.Trim(text)
	if body == "" || !spans[0].Folded && strings.HasPrefix(text, "!") { // a shell command takes no marks
		return body
	}
	start := strings.Index(text, body)
	end := start + len(body)
	from, to := start, end // and then as far out as the blanks that matter

	// A short paste is not marked off from typing, but indentation shows it.
	indent := text[strings.LastIndexByte(text[:start], '\n')+1 : start]
	if strings.Contains(indent, "\t") || len(indent) > 1 && strings.Contains(wire.Trim(spans[0].Text), "\n") {
		from -= len(indent)
	}
	to += strings.LastIndexByte(text[end:], '\t') + 1
	at := 0
	for _, span := range spans {
		if span.Folded {
			from, to = min(from, at), max(to, at+len(span.Text))
		}
		at += len(span.Text)
	}

	body = text[from:to]
	if from < start || body[0] == '!' && startsFolded(spans) { // what the user cannot see must not run as a command
		body = startMark + body
	}
	if to > end {
		body += endMark
	}
	return body
}

func startsFolded(spans []drafts.Span) bool {
	return spans[slices.IndexFunc(spans, func(s drafts.Span) bool { return wire.Trim(s.Text) != "" })].Folded
}

// excess is how many characters the words are over their limit.
func excess(spans []drafts.Span) int { return wire.Length(compose(spans)) - wire.MaxWords }
