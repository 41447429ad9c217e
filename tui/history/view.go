package history

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/tui/widget"
	"github.com/staple/staple/wire"
)

const (
	// From sideBySide columns the preview stands beside the list, and from
	// stacked rows of room, beneath it. With less there is only the list.
	sideBySide = 100
	stacked    = 14
	widestList = 70
)

// View implements widget.Layer.
func (b *Browser) View(c widget.Canvas) widget.Frame {
	f := widget.Frame{Lines: []string{c.Title("History", b.summary())}}
	f.Stack(b.query.View(c, " "+c.Dim.Render("⌕")+" "))
	f.Add(c.Rule())
	foot := b.foot(c)
	f.Add(b.body(c.Sized(c.Width, c.Height-len(f.Lines)-len(foot)))...)
	f.Fill(c.Height - len(foot))
	f.Add(foot...)
	return f
}

func (b *Browser) summary() string {
	switch n := len(b.found); n {
	case 0:
		return b.scope.String()
	case b.limit:
		return fmt.Sprintf("%d+ · %s", n, b.scope)
	default:
		return fmt.Sprintf("%d · %s", n, b.scope)
	}
}

func (b *Browser) foot(c widget.Canvas) []string {
	lines := append([]string{c.Rule()}, c.Wrap(c.Good, b.news)...)
	lines = append(lines, c.Wrap(c.Bad, b.problem)...)
	hints := []widget.Hint{{Key: "enter", Does: "open"}, {Key: "tab", Does: b.nextScope().String()}, {Key: "ctrl+g", Does: "gallery"}}
	for _, action := range actions() {
		hints = append(hints, action.Hint)
	}
	return append(lines, c.AllHints(append(hints, widget.Hint{Key: "esc", Does: "back"})...)...)
}

func (b *Browser) body(c widget.Canvas) []string {
	switch {
	case len(b.found) == 0:
		return b.nothing(c)
	case c.Width >= sideBySide:
		width := min(c.Width*2/5, widestList)
		left := widget.Frame{Lines: b.rows(c.Sized(width, c.Height))}
		right := widget.Frame{Lines: b.preview.view(c.Sized(c.Width-width-1, c.Height))}
		left.Fill(c.Height)
		right.Fill(c.Height)
		bar := c.Border.Render("│")
		for i, line := range left.Lines {
			left.Lines[i] = widget.Pad(line, width) + bar + right.Lines[i]
		}
		return left.Lines
	case c.Height >= stacked:
		lines := append(b.rows(c.Sized(c.Width, c.Height/2)), c.Rule())
		return append(lines, b.preview.view(c.Sized(c.Width, c.Height-len(lines)))...)
	}
	return b.rows(c)
}

func (b *Browser) nothing(c widget.Canvas) []string {
	text := "No conversation here yet."
	switch {
	case b.search.pending() || b.problem != "":
		return nil
	case b.query.Value() != "":
		text = "Nothing matches."
	}
	if b.scope != archivedToo {
		text += " Tab looks further."
	}
	return c.Wrap(c.Dim, text)
}

func (b *Browser) rows(c widget.Canvas) (lines []string) {
	each, now := 2, time.Now()
	if b.found[0].Snippet != "" {
		each++
	}
	from, to := b.list.Window(len(b.found), c.Height/each)
	for i := from; i < to; i++ {
		found := b.found[i]
		row := []string{
			widget.Spread(" "+c.Mark(plain.Line(found.Name()), i == b.list.At), c.Dim.Render(age(found.UpdatedAt, now))+" ", c.Width),
			widget.Cut("   "+b.details(c, found), c.Width-1),
			widget.Cut("   "+marked(c, plain.Line(found.Snippet), b.query.Value()), c.Width-1),
		}
		lines = append(lines, row[:each]...)
	}
	return lines
}

// marked sets off the words of a snippet that hold one of the query's.
func marked(c widget.Canvas, snippet, query string) string {
	words, sought := strings.Fields(snippet), strings.Fields(strings.ToLower(query))
	for i, word := range words {
		style, lower := c.Dim, strings.ToLower(word)
		if slices.ContainsFunc(sought, func(s string) bool { return strings.Contains(lower, s) }) {
			style = c.Warn.Bold(true)
		}
		words[i] = style.Render(word)
	}
	return strings.Join(words, " ")
}

func (b *Browser) details(c widget.Canvas, found wire.Found) string {
	var details []string
	switch {
	case found.ArchivedAt != 0:
		details = append(details, c.Warn.Render("archived"))
	case !found.Status.Ended():
		details = append(details, c.Accent.Render("running"))
	case found.Status == wire.Failed:
		details = append(details, c.Bad.Render("failed"))
	case found.Status == wire.Cancelled:
		details = append(details, c.Dim.Render("stopped"))
	default:
		details = append(details, c.Dim.Render("done"))
	}
	if b.scope != thisProject {
		details = append(details, c.Dim.Render(plain.Line(filepath.Base(found.Project))))
	}
	if found.Files > 0 {
		details = append(details, c.Dim.Render(widget.Count(found.Files, "file")))
	}
	return strings.Join(append(details, c.Dim.Render(plain.Line(path.Base(found.Model)))), c.Dim.Render(" · "))
}
