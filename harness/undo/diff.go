package undo

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/aymanbagabas/go-udiff"
)

// Diff is the unified diff of one file's text. nil means that there is no file.
func Diff(name string, before, after *string) string {
	label := func(prefix string, text *string) (string, string) {
		if text == nil {
			return "/dev/null", ""
		}
		return quoted(prefix + strings.TrimPrefix(name, "/")), *text
	}
	from, old := label("a/", before)
	to, current := label("b/", after)
	if old == current && (before == nil) != (after == nil) {
		return fmt.Sprintf("--- %s\n+++ %s\n", from, to)
	}
	return strings.ToValidUTF8(udiff.Unified(from, to, old, current), "\uFFFD")
}

// quoted keeps an odd name from passing for lines of the diff.
func quoted(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}

// merge makes the changes from base to theirs in ours too. It fails if both
// have changed the same lines, or put different lines in the same place.
func merge(base, ours, theirs string) (string, bool) {
	x, y := udiff.Lines(base, ours), udiff.Lines(base, theirs)
	var edits []udiff.Edit
	for len(x) > 0 && len(y) > 0 {
		switch a, b := x[0], y[0]; {
		case a == b:
			y = y[1:]
		case precedes(a, b):
			edits, x = append(edits, a), x[1:]
		case precedes(b, a):
			edits, y = append(edits, b), y[1:]
		default:
			return "", false
		}
	}
	merged, err := udiff.Apply(base, append(append(edits, x...), y...))
	return merged, err == nil
}

// precedes reports whether a is wholly before b. If they touch, a must leave a
// finished line for b to follow.
func precedes(a, b udiff.Edit) bool {
	return a.End < b.Start || a.End == b.Start && a.Start < b.End && (a.New == "" || strings.HasSuffix(a.New, "\n"))
}
