// Package words is the composer's text: a bubbles textarea that alters nothing
// put into it, and that shows a long paste as a label, which moves and is
// deleted as one character.
package words

import (
	"slices"
	"strings"
	"unicode/utf8"

	"charm.land/bubbles/v2/key"
	"charm.land/bubbles/v2/textarea"
	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/composer/drafts"
	"github.com/staple/staple/internal/theme"
)

// maxLines is well under the 10,000 past which the textarea drops lines.
const maxLines = 2000

// An Editor holds words and a cursor.
type Editor struct {
	area    textarea.Model
	theme   theme.Theme
	folds   []fold // in the order of the text
	held    string // the textarea's value
	spans   []drafts.Span
	killed  []drafts.Span
	version int

	lines    []string // as last drawn; nil when stale
	selected int
}

// Keys are the editing keys: the textarea's, less those that the screen uses
// and those that could split a fold.
func Keys() textarea.KeyMap {
	all := textarea.DefaultKeyMap()
	return textarea.KeyMap{
		CharacterBackward: all.CharacterBackward, CharacterForward: all.CharacterForward,
		WordBackward: all.WordBackward, WordForward: all.WordForward,
		LineStart: all.LineStart, LineEnd: all.LineEnd,
		LinePrevious: all.LinePrevious, LineNext: all.LineNext,
		InputBegin: all.InputBegin, InputEnd: all.InputEnd,
		DeleteCharacterBackward: all.DeleteCharacterBackward, DeleteCharacterForward: all.DeleteCharacterForward,
		DeleteWordBackward: all.DeleteWordBackward, DeleteWordForward: all.DeleteWordForward,
		DeleteBeforeCursor: all.DeleteBeforeCursor, DeleteAfterCursor: all.DeleteAfterCursor,
	}
}

// New is an empty editor.
func New(t theme.Theme) *Editor {
	area := textarea.New()
	area.Prompt, area.ShowLineNumbers, area.KeyMap = "", false, Keys()
	area.DynamicHeight, area.MaxWidth = true, 0
	area.SetVirtualCursor(false)
	area.SetStyles(textarea.Styles{})
	area.Focus()
	e := &Editor{area: area, theme: t}
	e.update(nil)
	return e
}

// SetTheme changes the colours.
func (e *Editor) SetTheme(t theme.Theme) { e.theme, e.lines = t, nil }

// SetSize sets the width, and the height past which the words scroll.
func (e *Editor) SetSize(width, maxHeight int) {
	if width != e.area.Width() || maxHeight != e.area.MaxHeight {
		e.area.MaxHeight = maxHeight
		e.area.SetWidth(width)
		e.lines = nil
	}
}

// Version changes whenever the words do.
func (e *Editor) Version() int { return e.version }

// Spans is the words. The caller must not change them.
func (e *Editor) Spans() []drafts.Span { return e.spans }

// Split is the words on each side of the cursor.
func (e *Editor) Split() (before, after []drafts.Span) {
	held, at := []rune(e.held), e.offset()
	return e.expand(held[:at]), e.expand(held[at:])
}

// Set replaces the words, with the cursor between before and after. A span
// that could not be shown as it is becomes a fold.
func (e *Editor) Set(before, after []drafts.Span) {
	e.folds = nil
	head, tail := e.hold(before), e.hold(after)
	if len(e.folds) > maxFolds || strings.Count(head+tail, "\n") > maxLines {
		e.folds = nil
		head, tail = e.hold([]drafts.Span{{Text: Join(before), Folded: true}}), e.hold([]drafts.Span{{Text: Join(after), Folded: true}})
	}
	e.area.SetValue(tail)
	e.area.MoveToBegin()
	e.area.InsertString(head)
	e.read()
}

// Type inserts text at the cursor.
func (e *Editor) Type(text string) {
	if strings.ContainsAny(text, "\t\n") || !showable(text) {
		before, after := e.Split()
		e.Set(append(before, drafts.Span{Text: text}), after)
		return
	}
	e.area.InsertString(text) // at half the cost of Update, which draws all the text
	e.read()
}

// Yank inserts what the last deletion of a word, a line or a fold took.
func (e *Editor) Yank() {
	before, after := e.Split()
	e.Set(append(before, e.killed...), after)
}

// Edit applies one of Keys.
func (e *Editor) Edit(msg tea.KeyPressMsg) {
	was, from := []rune(e.held), e.offset()
	if key.Matches(msg, e.area.KeyMap.DeleteCharacterForward) && from+1 < len(was) && was[from+1] == '\n' && was[from] != '\n' {
		msg = tea.KeyPressMsg{Code: 'k', Mod: tea.ModCtrl} // the textarea would take the line break as well
	}
	e.update(msg)
	e.read()
	// The key moved to start, and deleted up to end.
	start := e.offset()
	end := start + len(was) - utf8.RuneCountInString(e.held)
	wholeStart, wholeEnd := e.edge(was, start, false), e.edge(was, end, true)
	switch {
	case start == end && start > from:
		wholeStart = wholeEnd
	case start == end:
		wholeEnd = wholeStart
	case wholeEnd-wholeStart > 1:
		e.killed = e.expand(was[wholeStart:wholeEnd])
	}
	if wholeStart != start || wholeEnd != end {
		e.Set(e.expand(was[:wholeStart]), e.expand(was[wholeEnd:]))
	}
}

// update is the textarea's Update, which sizes its cache of wrapped lines by
// MaxHeight: too few for words that scroll. Until the first call it keeps 10,000.
func (e *Editor) update(msg tea.Msg) {
	const cachedLines = 256
	height := e.area.MaxHeight
	e.area.MaxHeight, e.area.DynamicHeight = cachedLines, false
	e.area, _ = e.area.Update(msg)
	e.area.MaxHeight, e.area.DynamicHeight = height, true
	e.area.SetWidth(e.area.Width()) // for the height that it works out
}

// edge moves an offset that is inside a fold to the fold's start or end.
func (e *Editor) edge(held []rune, at int, forward bool) int {
	if at == len(held) {
		return at
	}
	index, cell, ok := cellOf(held[at])
	switch {
	case !ok || cell == 0:
		return at
	case forward:
		return at - cell + len(e.folds[index].label)
	}
	return at - cell
}

func (e *Editor) read() {
	e.held, e.lines = e.area.Value(), nil
	if spans := e.expand([]rune(e.held)); !slices.Equal(spans, e.spans) {
		e.spans = spans
		e.version++
	}
}

// offset is the cursor's place in held, in runes.
func (e *Editor) offset() int {
	rest := e.held
	for range e.area.Line() {
		_, rest, _ = strings.Cut(rest, "\n")
	}
	return utf8.RuneCountInString(e.held[:len(e.held)-len(rest)]) + e.area.Column()
}

// OnFirstRow reports whether the cursor is on the top row of the words.
func (e *Editor) OnFirstRow() bool { return e.area.Line() == 0 && e.area.LineInfo().RowOffset == 0 }

// OnLastRow reports whether the cursor is on the bottom row of the words.
func (e *Editor) OnLastRow() bool {
	info := e.area.LineInfo()
	return e.area.Line() == e.area.LineCount()-1 && info.RowOffset == info.Height-1
}

// Lines draws the visible rows. Selected counts folds from 0; -1 is none.
func (e *Editor) Lines(selected int) []string {
	if e.lines != nil && selected == e.selected {
		return e.lines
	}
	view := e.area.View()
	if top := e.area.ScrollYOffset(); e.area.Height() == e.area.MaxHeight || top > 0 {
		e.area.SetHeight(e.area.Height()) // it scrolls to the cursor only over what it has drawn
		if e.area.ScrollYOffset() != top {
			view = e.area.View()
		}
	}
	e.lines, e.selected = strings.Split(view, "\n"), selected
	marked := e.foldAt(selected)
	for i, line := range e.lines {
		e.lines[i] = e.draw(line, marked)
	}
	return e.lines
}

// foldAt is the index in e.folds, which keeps deleted ones, of the nth fold in the text.
func (e *Editor) foldAt(n int) int {
	for _, r := range e.held {
		if index, cell, ok := cellOf(r); ok && cell == 0 {
			if n == 0 {
				return index
			}
			n--
		}
	}
	return -1
}

// Cursor is the cursor's cell among Lines.
func (e *Editor) Cursor() (x, y int) {
	at := e.area.Cursor()
	return at.X, at.Y
}
