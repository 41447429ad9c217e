// Package export writes a conversation as a document to keep or pass on.
package export

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/transcript"
	"github.com/staple/staple/transcript/markdown"
	"github.com/staple/staple/wire"
)

// Markdown writes the words, tool calls and diffs of a conversation, and lists
// its files by name. The result is safe to print to a terminal.
func Markdown(w io.Writer, title string, messages []wire.Message) error {
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "# %s\n", literal(heading(title)))
	for _, e := range entries(messages) {
		var text string
		switch part := e.part; {
		case e.speaker != "":
			text = "## " + literal(e.speaker)
		case e.remark != "":
			text = "> " + strings.ReplaceAll(literal(e.remark), "\n", "\n> ")
		case part.Type == wire.FilePart:
			text = "- " + code(transcript.FileName(part)) + literal(describe(part))
		case part.IsTool():
			call := transcript.Summarize(part, e.ended)
			text = "- " + code(strings.TrimSpace(call.Tool+" "+call.Title)) + facts(call)
			if kind, body := transcript.ToolBody(part); kind == markdown.Diff {
				fence := ticks(body, 3)
				text += "\n\n" + fence + "diff\n" + body + "\n" + fence
			}
		case part.Type == wire.TextPart:
			text = strings.Trim(plain.Text(part.Text), "\n")
			if fence := markdown.OpenFence(text); fence != "" { // or it would swallow the rest
				text += "\n" + fence
			}
		default:
			continue
		}
		fmt.Fprintf(out, "\n%s\n", text)
	}
	return out.Flush()
}

func heading(title string) string { return cmp.Or(plain.Line(title), "Conversation") }

func describe(file wire.Part) string {
	var text strings.Builder
	for _, fact := range []string{transcript.FileFacts(file), transcript.FileRoute(file)} {
		if fact != "" {
			text.WriteString(" · " + fact)
		}
	}
	return text.String()
}

func facts(call transcript.Call) string {
	var text string
	if call.Added+call.Removed > 0 {
		text = fmt.Sprintf(" +%d −%d", call.Added, call.Removed)
	}
	if call.Outcome != "" {
		text += " (" + call.Outcome + ")"
	}
	return text
}

// literal keeps text from being read as Markdown or HTML.
func literal(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strings.ContainsRune("\\`*_[]<>&#~|", r) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

func code(text string) string {
	if strings.Contains(text, "`") {
		text = " " + text + " "
	}
	return ticks(text, 1) + text + ticks(text, 1)
}

// ticks is a run of backticks, at least so long, that is longer than any in text.
func ticks(text string, least int) string {
	run := 0
	for _, c := range []byte(text) {
		if run++; c != '`' {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}
