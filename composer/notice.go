package composer

import (
	"slices"
	"strings"

	"charm.land/bubbles/v2/progress"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/internal/plain"
)

// A notice is a line at the top of the box. A remark goes with the next key. A
// complaint may arrive in the middle of typing, so it stays until the user
// pastes, attaches, removes, clears or sends.
type notice struct {
	text      string
	complaint bool
}

func (m *Model) remark(text string)   { m.notify(notice{text: text}) }
func (m *Model) complain(text string) { m.notify(notice{text: text, complaint: true}) }

func (m *Model) notify(n notice) {
	if !slices.Contains(m.notices, n) {
		m.notices = append(m.notices, n)
	}
}

func (m *Model) dismissRemarks() {
	m.notices = slices.DeleteFunc(m.notices, func(n notice) bool { return !n.complaint })
}

func (m *Model) noticeLines(width int) []string {
	var lines []string
	add := func(style lipgloss.Style, mark, text string) {
		for line := range strings.SplitSeq(ansi.Wrap(plain.Line(text), width-len(mark), ""), "\n") {
			lines = append(lines, style.Render(mark+line))
			mark = strings.Repeat(" ", len(mark))
		}
	}
	if m.unsaved != nil {
		add(m.theme.Bad, "! ", "The draft is not being saved: "+cause(m.unsaved)+", in "+string(m.folder))
	}
	for _, n := range m.notices {
		if n.complaint {
			add(m.theme.Bad, "! ", n.text)
		} else {
			add(m.theme.Dim, "", n.text)
		}
	}
	if m.selectedChip() != nil {
		add(m.theme.Dim, "", m.details(m.selected))
	}
	switch r := m.reading; {
	case r == nil || !r.slow:
	case r.transfer != nil && r.transfer.Asked() && r.transfer.Bytes() > 0:
		add(m.theme.Dim, "", "Pasting… "+encode.Size(int64(r.transfer.Bytes())))
	default:
		add(m.theme.Dim, "", "Pasting… esc cancels")
	}
	if m.cropping != nil {
		add(m.theme.Dim, "", "Opening the image… esc cancels")
	}
	return lines
}

// outboxLines has a line for each message that is taking a while.
func (m *Model) outboxLines(width int) []string {
	var lines []string
	for _, msg := range m.desk.outbox {
		status, bar := plain.Line(msg.status), ""
		switch {
		case msg.stage == held:
			status = "unsent: enter sends, ↑ edits"
		case msg.stage == failed:
			status = "not sent"
		case !msg.tray.ready():
			status = "preparing files…"
		case msg.total > 0:
			bar = " " + m.bar(min(20, width/4)).ViewAs(float64(msg.done)/float64(msg.total))
		case status == "" && len(lines) > 0:
			status = "next"
		case status == "":
			continue // it will be gone within a frame
		}
		status = m.theme.Warn.Render(ansi.Truncate(status, width*3/4-ansi.StringWidth(bar), "…")) + bar
		text := ansi.Truncate(plain.Line(summary(msg.words)), width-6-ansi.StringWidth(status), "…")
		lines = append(lines, " "+m.theme.Warn.Render("↑")+" "+text+"  "+status)
	}
	return lines
}

func (m *Model) bar(width int) progress.Model {
	bar := progress.New(progress.WithWidth(width), progress.WithFillCharacters('█', '░'), progress.WithColors(m.theme.Accent.GetForeground()))
	bar.EmptyColor = m.theme.Border.GetForeground()
	return bar
}
