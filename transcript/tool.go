package transcript

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/tidwall/gjson"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/transcript/layout"
	"github.com/staple/staple/transcript/markdown"
	"github.com/staple/staple/wire"
)

const (
	liveLines = 5    // of a running command or thought
	maxBrief  = 4096 // bytes looked at for a line that is cut short anyway
	maxInput  = 8192 // bytes of a call's input that its heading shows
)

// A Call is a tool call in a few harmless words.
type Call struct {
	Tool, Title    string
	Added, Removed int    // lines
	Outcome        string // empty for a success, or while it runs
	Failed         bool
}

// Summarize describes a tool call, one of another service's tools too. With
// ended, the turn that made it is over.
func Summarize(part wire.Part, ended bool) Call {
	return summarize(part, part.Result(), ended)
}

func summarize(part wire.Part, result wire.Result, ended bool) Call {
	c := Call{Tool: brief(part.Tool(), maxBrief), Title: brief(title(part), maxBrief)}
	c.Added, c.Removed = markdown.DiffCounts(result.Diff)
	switch {
	case part.State == wire.OutputError:
		c.Outcome, c.Failed = "failed", true
	case part.State == wire.OutputDenied:
		c.Outcome, c.Failed = "denied", true
	case result.ExitCode != 0:
		c.Outcome, c.Failed = fmt.Sprint("exit ", result.ExitCode), true
	case ended && !part.Settled():
		c.Outcome = "did not finish"
	case part.State == wire.ApprovalRequested:
		c.Outcome = "needs approval"
	}
	return c
}

// title is a call's own title, or else what in its input it most likely acts on.
func title(part wire.Part) string {
	if part.Title != "" {
		return part.Title
	}
	for _, key := range []string{"command", "pattern", "query", "url", "path", "file_path", "task"} {
		if value := gjson.GetBytes(part.Input, key); value.Type == gjson.String {
			return value.Str
		}
	}
	return ""
}

// ToolBody is what an expanded call shows below its heading: its error, diff or output.
func ToolBody(part wire.Part) (markdown.Kind, string) {
	result := part.Result()
	diff := result.Diff
	if part.Approval != nil && !part.Settled() {
		diff = cmp.Or(diff, part.Approval.Diff)
	}
	switch {
	case part.ErrorText != "":
		return markdown.Output, part.ErrorText
	case diff != "":
		return markdown.Diff, exactDiff(diff)
	case result.Text == "null" && string(part.Output) == "null":
		return markdown.Output, ""
	}
	return markdown.Output, result.Text
}

func (m *Model) drawTool(d *drawing, s *section) {
	part := s.content()
	result := part.Result()
	call := summarize(part, result, s.row.ended())
	m.gapBeforeStep(d, s)

	mark, markStyle, outcomeStyle := "○", m.palette.Accent, m.palette.Warn
	switch {
	case call.Failed:
		mark, markStyle, outcomeStyle = "✗", m.palette.Bad, m.palette.Bad
	case part.Settled():
		mark, markStyle = "●", m.palette.Good
	case call.Outcome != "":
		markStyle = m.palette.Warn
	}
	var facts string
	if call.Added+call.Removed > 0 {
		facts = "  " + m.palette.Good.Paint(fmt.Sprint("+", call.Added)) + " " + m.palette.Bad.Paint(fmt.Sprint("−", call.Removed))
	}
	if call.Outcome != "" {
		facts += "  " + outcomeStyle.Paint(call.Outcome)
	}
	name := strings.TrimSpace(call.Tool + " " + m.palette.Dim.Paint(call.Title))
	heading := ansi.Truncate(name, max(1, m.room(replyMargin)-ansi.StringWidth(facts)), "…")
	m.oneLine(d, markStyle.Paint(mark), heading+facts)

	switch {
	case m.open(s):
		m.drawInput(d, part, heading != name)
	case part.ErrorText != "":
		m.aside(d, detailMargin, part.ErrorText, m.palette.Dim)
	case part.State == wire.OutputDenied && part.Approval != nil && part.Approval.Reason != "":
		m.aside(d, detailMargin, part.Approval.Reason, m.palette.Dim)
	case part.Preliminary && !s.row.ended():
		for _, line := range lastLines(result.Text) {
			m.aside(d, detailMargin, line, m.palette.Dim)
		}
	}
	m.drawTodos(d, part)
	m.drawFiles(d, s, result.Files, detailMargin)
}

// gapBeforeStep keeps a run of calls and thoughts together while they are closed.
func (m *Model) gapBeforeStep(d *drawing, s *section) {
	if before := s.previous(); m.detail || !before.IsTool() && before.Type != wire.ReasoningPart {
		d.gap()
	}
}

// oneLine adds the one line of a call or a thought.
func (m *Model) oneLine(d *drawing, mark, text string) {
	d.lines = append(d.lines, layout.Line{Text: " " + mark + " " + ansi.Truncate(text, m.room(replyMargin), "…"), Margin: replyMargin})
}

// drawInput shows what the heading left out of an expanded call.
func (m *Model) drawInput(d *drawing, part wire.Part, cut bool) {
	var input string
	switch command := gjson.GetBytes(part.Input, "command").Str; {
	case command != "" && (cut || strings.Contains(command, "\n")):
		input = "$ " + command
	case cut:
		input = title(part)
	case title(part) == "" && string(part.Input) != "{}":
		input = string(part.Input)
	}
	if len(input) > maxInput {
		input = wire.Cut(input, maxInput) + "…"
	}
	if input != "" {
		margin := layout.Spaces(detailMargin)
		d.lines = append(d.lines, layout.Indent(layout.Fold(m.room(detailMargin), layout.Span{Text: plain.Exact(input)}), margin, margin)...)
	}
}

// drawTodos lists the plan that other services keep with a write_todos tool.
func (m *Model) drawTodos(d *drawing, part wire.Part) {
	if part.Tool() != "write_todos" {
		return
	}
	for _, todo := range gjson.GetBytes(part.Input, "todos").Array() {
		mark, style := "[ ] ", m.palette.Dim
		switch todo.Get("status").Str {
		case "done":
			mark = "[x] "
		case "in_progress":
			mark, style = "[>] ", ""
		}
		m.aside(d, detailMargin, mark+todo.Get("content").Str, style)
	}
}

func (m *Model) drawThought(d *drawing, s *section) {
	text, mark, name := s.content().Text, "●", "thought"
	if s.arriving() {
		mark, name = "○", "thinking"
	}
	if !m.open(s) {
		gist, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
		if last := lastLines(text); s.arriving() && len(last) > 0 {
			gist = last[len(last)-1]
			gist = gist[strings.LastIndex(strings.TrimSpace(gist), ". ")+1:]
		}
		name += "  " + strings.Trim(brief(gist, m.width), "*# ")
	}
	m.gapBeforeStep(d, s)
	m.oneLine(d, m.palette.Dim.Paint(mark), m.palette.Dim.With(layout.Italic).Paint(strings.TrimSpace(name)))
}

// lastLines is the end of a text that is still being written, made harmless.
func lastLines(text string) []string {
	text = strings.TrimRight(plain.Text(strings.ToValidUTF8(text[max(0, len(text)-maxBrief):], "")), " \n")
	if text == "" {
		return nil
	}
	lines := strings.Split(text, "\n")
	return lines[max(0, len(lines)-liveLines):]
}

// brief is text as one harmless line of at most width cells.
func brief(text string, width int) string {
	return ansi.Truncate(strings.TrimRight(plain.Line(wire.Cut(text, maxBrief)), " "), width, "…")
}
