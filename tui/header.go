package tui

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/tui/widget"
	"github.com/staple/staple/wire"
)

// facts are what the header shows. They compare, so it is drawn only when they change.
type facts struct {
	project, home, model, effort string
	mode                         wire.Mode
	usage                        wire.Usage
	context                      wire.Context
}

type header struct {
	canvas widget.Canvas
	facts  facts
	line   string
}

func (h *header) view(c widget.Canvas, f facts) string {
	if c != h.canvas || f != h.facts {
		h.canvas, h.facts, h.line = c, f, f.draw(c)
	}
	return h.line
}

// draw leaves out the least needed facts, one by one, until the rest fit.
func (f facts) draw(c widget.Canvas) string {
	project, model, effort, mode := plain.Line(fromHome(f.project, f.home)), plain.Line(modelName(f.model)), "", f.modeLabel(c)
	if f.effort != "" && f.effort != wire.DefaultEffort {
		effort = plain.Line(f.effort) + " effort"
	}
	full, tokens, cost := f.spending()
	draw := func() (left, right string) {
		where := joinFacts(c, project, model, effort, mode)
		return " " + c.Accent.Bold(true).Render("staple") + "  " + where, c.Dim.Render(strings.Join(given(full, tokens, cost), " · ")) + " "
	}
	for _, shorten := range []func(){
		func() { tokens = "" },
		func() { project = filepath.Base(project) },
		func() { full = strings.TrimSuffix(full, " of context") },
		func() { effort = "" },
		func() { project = "" },
		func() { cost = "" },
		func() { full = "" },
		func() { model = widget.Cut(model, max(c.Width-ansi.StringWidth(mode)-14, 1)) },
	} {
		if left, right := draw(); ansi.StringWidth(left+right) < c.Width {
			break
		}
		shorten()
	}
	left, right := draw()
	return widget.Spread(left, right, c.Width)
}

func (f facts) modeLabel(c widget.Canvas) string {
	switch f.mode {
	case wire.ApproveAsk:
		return c.Accent.Render("asks first")
	case wire.ApprovePlan:
		return c.Accent.Render("read only")
	case wire.ApproveAll:
		return c.Warn.Render("never asks")
	}
	return ""
}

func (f facts) spending() (full, tokens, cost string) {
	if window := f.context.WindowTokens; window > 0 {
		used := f.context.InputTokens + f.context.OutputTokens
		full = fmt.Sprintf("%d%% of context", (used*100+window-1)/window)
	}
	if total := f.usage.InputTokens + f.usage.OutputTokens; total > 0 {
		tokens = strings.ReplaceAll(humanize.SIWithDigits(float64(total), 1, ""), " ", "") + " tokens"
	}
	if f.usage.CostUSD > 0 {
		cost = fmt.Sprintf("$%.2f", max(f.usage.CostUSD, 0.01))
	}
	return full, tokens, cost
}

func given(texts ...string) []string {
	return slices.DeleteFunc(texts, func(text string) bool { return text == "" })
}

func joinFacts(c widget.Canvas, texts ...string) string {
	return strings.Join(given(texts...), c.Dim.Render(" · "))
}

// modelName drops the provider from "provider/name".
func modelName(id string) string { return id[strings.IndexByte(id, '/')+1:] }

// fromHome writes a path under home with a tilde.
func fromHome(path, home string) string {
	if rest, err := filepath.Rel(home, path); err == nil && filepath.IsLocal(rest) {
		return filepath.Join("~", rest)
	}
	return path
}
