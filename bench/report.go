//go:build linux

package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// samples are repeated measurements of one thing. Times are in milliseconds.
type samples []float64

func (s *samples) add(d time.Duration) { *s = append(*s, d.Seconds()*1000) }

// quantile is the smallest sample that this share of them does not exceed, or NaN if there are none.
func (s samples) quantile(share float64) float64 {
	if len(s) == 0 {
		return math.NaN()
	}
	return slices.Sorted(slices.Values(s))[int(math.Ceil(share*float64(len(s))))-1]
}

func (s samples) median() float64 { return s.quantile(0.5) }

// timed is the median time of n calls.
func timed(n int, f func()) float64 {
	var took samples
	for range n {
		start := time.Now()
		f()
		took.add(time.Since(start))
	}
	return took.median()
}

// A row is one of Staple's figures, what it stands beside, and its target.
type row struct {
	what, unit, other, target string
	ours, theirs              float64
	margin                    float64 // negative for a miss; NaN when there is nothing to judge by
}

type table []*row

func (t *table) add(what string, ours float64, unit string) *row {
	r := &row{what: what, unit: unit, ours: ours, theirs: math.NaN(), margin: math.NaN()}
	*t = append(*t, r)
	return r
}

func (r *row) beside(other string, theirs float64) *row {
	r.other, r.theirs = other, theirs
	return r
}

func (r *row) want(target string, margin float64) { r.target, r.margin = target, margin }

func (r *row) atMost(limit float64) { r.want("≤ "+r.show(limit), limit-r.ours) }

func (r *row) atMostTimes(ratio float64) {
	r.want(fmt.Sprintf("≤ %.3g×", ratio), ratio-r.ours/r.theirs)
}

func (r *row) show(value float64) string {
	text := humanize.Comma(int64(math.Round(value)))
	switch {
	case math.IsNaN(value):
		return "not run"
	case r.unit == "SSIM":
		return fmt.Sprintf("%.4f", value)
	case value < 99.5:
		text = fmt.Sprintf("%.3g", math.Round(value*100)/100)
	}
	return strings.TrimSpace(text + " " + r.unit)
}

func (r *row) cells() []string {
	var other, ratio, verdict string
	if r.other != "" {
		other = r.other + ": " + r.show(r.theirs)
	}
	if r.theirs > 0 {
		ratio = fmt.Sprintf("%.2f×", r.ours/r.theirs)
	}
	if r.margin >= 0 {
		verdict = "met"
	} else if r.margin < 0 {
		verdict = "**missed**"
	}
	return []string{r.what, r.show(r.ours), other, ratio, r.target, verdict}
}

// A report is the three tables.
type report struct {
	waits, growth table
	features      [][]string
	failed        []string
}

// A timing is how long one size of a feature takes. The zero value is a size that it does not have.
type timing struct {
	size string
	ms   float64
}

func (t timing) cells() []string {
	if t == (timing{}) {
		return []string{"", ""}
	}
	return []string{t.size, (&row{unit: "ms"}).show(t.ms)}
}

func (r *report) feature(through, what string, small, large timing) {
	r.features = append(r.features, slices.Concat([]string{through, what}, small.cells(), large.cells()))
}

func (r *report) print(w io.Writer) {
	printTable(w, "What the user waits for", []string{"Measure", "Staple", "Peer", "Ratio", "Target", "Result"}, r.waits.lines())
	printTable(w, "As the work grows", []string{"Case", "Staple", "Beside", "Ratio", "Target", "Result"}, r.growth.lines())
	printTable(w, "Everything else", []string{"Through", "Feature", "Small", "Time", "Large", "Time"}, r.features)
}

func (t table) lines() (lines [][]string) {
	for _, r := range t {
		lines = append(lines, r.cells())
	}
	return lines
}

func printTable(w io.Writer, title string, head []string, lines [][]string) {
	if lines == nil {
		return
	}
	fmt.Fprintf(w, "### %s\n\n", title)
	for _, cells := range append([][]string{head, slices.Repeat([]string{"---"}, len(head))}, lines...) {
		fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | "))
	}
	fmt.Fprintln(w)
}
