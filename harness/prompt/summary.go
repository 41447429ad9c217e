package prompt

import (
	"fmt"
	"slices"
	"strings"

	"github.com/staple/staple/wire"
)

const summaryPreface = "[The conversation outgrew the context window, and this summary replaces it. " +
	"Carry on from where it ends, without mentioning it. Files must be read again before they are edited.]\n\n"

const (
	maxCallTokens = 500 // of a call's input or output in a transcript: it can be run again
	maxSections   = 8   // calls that one compaction may cost
)

// Kept lists the rows that a compaction leaves as they are: those that the
// running turn has yet to answer.
func (h *History) Kept() []string {
	var ids []string
	for _, e := range h.entries[h.answered():] {
		if e.current {
			ids = append(ids, e.id)
		}
	}
	return ids
}

// Compactable reports whether a summary would replace anything but a summary.
func (h *History) Compactable() bool {
	kept := h.Kept()
	return slices.ContainsFunc(h.entries, func(e *entry) bool {
		return e.kind == row && !slices.Contains(kept, e.id) || e.kind == step && slices.ContainsFunc(e.parts, spoken) ||
			e.kind == aside && Tokens(e.text) > minClip
	})
}

// Transcript writes what a summary would replace as plain text, with files by
// name only, in sections of about this many tokens. Of a history too long for
// maxSections it keeps the start, where the task was set, and the end.
func (h *History) Transcript(tokens int) []string {
	var sections []string
	var section strings.Builder
	used, kept := 0, h.Kept()
	for _, e := range h.entries {
		if e.kind == row && slices.Contains(kept, e.id) {
			continue
		}
		said := Clip(e.transcript(), tokens)
		if used += Tokens(said); used > tokens && section.Len() > 0 {
			sections, used = append(sections, section.String()), Tokens(said)
			section.Reset()
		}
		section.WriteString(said)
	}
	sections = append(sections, section.String())
	if extra := len(sections) - maxSections; extra > 0 {
		sections = slices.Delete(sections, 1, 1+extra)
		sections[1] = "[A long stretch of the conversation is left out here.]\n\n" + sections[1]
	}
	return sections
}

// Unanswered is the text that the model has yet to accept, without files.
func (h *History) Unanswered() string {
	var said strings.Builder
	for _, e := range h.entries[h.answered():] {
		said.WriteString(e.text + "\n")
		for _, p := range e.parts {
			if p.IsTool() {
				output, _ := outcome(p)
				said.WriteString(output + "\n")
			}
		}
	}
	return said.String()
}

func (e *entry) transcript() string {
	var out strings.Builder
	say := func(who, what string) {
		if !blank(what) {
			fmt.Fprintf(&out, "%s: %s\n\n", who, what)
		}
	}
	switch e.kind {
	case row:
		say("User", e.text)
		say("Note", e.notice)
	case aside:
		say("Note", Clip(e.text, maxCallTokens))
	case summary:
		say("Summary of what came before", e.text)
	case step:
		for _, p := range e.parts {
			if p.Type == wire.TextPart {
				say("Agent", p.Text)
			} else if spoken(p) {
				output, _ := outcome(p)
				say("Agent called "+p.Tool(), Clip(string(p.Input), maxCallTokens))
				say("Result", Clip(output, maxCallTokens))
			}
		}
	}
	for _, f := range e.files {
		say("File", f.Filename)
	}
	return out.String()
}
