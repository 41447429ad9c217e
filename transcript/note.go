package transcript

import (
	"cmp"
	"fmt"
	"time"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/transcript/layout"
	"github.com/staple/staple/wire"
)

// Remark is what a note tells the user, made harmless, or "" if it tells nothing.
func Remark(part wire.Part) string {
	var fallback string
	switch part.Type {
	case wire.CompactionPart:
		return "The model now sees a summary of everything above."
	case wire.ErrorPart:
		fallback = "The turn failed."
	case wire.DroppedPart:
		if part.Note().IDs != nil { // the turn fails with the same words
			return ""
		}
		fallback = "A file was taken out of the model's view."
	case wire.UndoPart:
		fallback = "File changes were undone."
	case wire.NoticePart:
	default:
		return ""
	}
	return cmp.Or(wire.Trim(plain.Text(wire.Cut(part.Note().Text, wire.MaxWords))), fallback)
}

// Ending says how a turn ended, or "" if it ran to its end.
func Ending(message wire.Message) string {
	switch message.Ending {
	case wire.EndedStopped:
		return "Stopped."
	case wire.EndedFailed:
		return "Failed."
	case wire.EndedAbandoned:
		return "Interrupted before it finished."
	}
	return ""
}

func (m *Model) drawNote(d *drawing, s *section) {
	part := s.content()
	text := Remark(part)
	if text == "" {
		return
	}
	d.gap()
	switch part.Type {
	case wire.ErrorPart:
		m.say(d, "✗", m.palette.Bad, layout.Span{Text: text, Style: m.palette.Bad})
	case wire.DroppedPart:
		m.say(d, "!", m.palette.Warn, layout.Span{Text: text})
	default:
		m.say(d, "·", m.palette.Dim, layout.Span{Text: text, Style: m.palette.Dim})
	}
}

func (m *Model) drawEnding(d *drawing, r *row) {
	text := Ending(r.Message)
	if text == "" {
		return
	}
	next := layout.Span{Text: " Send a message to carry on.", Style: m.palette.Dim}
	if r.Ending == wire.EndedFailed {
		next.Text = " Send a message to try again."
		if r.own[len(r.Parts)].previous().Type == wire.ErrorPart { // which has just said so
			m.say(d, " ", "", layout.Span{Text: next.Text[1:], Style: next.Style})
			return
		}
	}
	d.gap()
	m.say(d, "■", m.palette.Warn, layout.Span{Text: text}, next)
}

// drawRetry shows a retry only while it is the last thing that happened.
func (m *Model) drawRetry(d *drawing, s *section) {
	if s.row.ended() {
		return
	}
	for _, later := range s.row.Parts[s.part+1:] {
		if later.Type != wire.StepPart {
			return
		}
	}
	note, when := s.content().Note(), "Trying again…"
	if left := secondsLeft(note.Until, m.now()); left > 0 {
		d.until, when = note.Until, fmt.Sprintf("Trying again in %d s. Esc stops.", left)
	}
	d.gap()
	if note.Text != "" {
		when = "\n" + when
	}
	m.say(d, "!", m.palette.Warn, layout.Span{Text: brief(note.Text, maxBrief)}, layout.Span{Text: when, Style: m.palette.Dim})
}

func secondsLeft(until int64, now time.Time) int64 {
	return max(0, (until-now.UnixMilli()+999)/1000)
}
