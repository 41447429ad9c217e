package composer

import (
	"strings"
	"time"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/composer/crop"
	"github.com/staple/staple/composer/words"
)

// KeyMap is the composer's keys.
type KeyMap struct {
	Send, Newline, Paste, Mention, Editor, Older, Newer, Chips, Yank key.Binding

	// While a chip is selected.
	Move, Open, Crop, Edit, ToFile, Remove, Back key.Binding
}

// Keys are the bindings, with their help.
func Keys() KeyMap {
	bind := func(name, does string, keys ...string) key.Binding {
		return key.NewBinding(key.WithKeys(keys...), key.WithHelp(name, does))
	}
	return KeyMap{
		Send:    bind("enter", "send", "enter"),
		Newline: bind("ctrl+j", `new line; also shift+enter, alt+enter, \ enter`, "ctrl+j", "shift+enter", "alt+enter"),
		Paste:   bind("ctrl+v", "paste files, an image or text; also alt+v", "ctrl+v", "alt+v"),
		Mention: bind("@", "pick a file of the project", "@"),
		Editor:  bind("ctrl+g", "edit the words in $EDITOR", "ctrl+g"),
		Older:   bind("↑", "recall an earlier message", "up", "ctrl+p"),
		Newer:   bind("↓", "back to the draft", "down", "ctrl+n"),
		Chips:   bind("tab", "select a file or a folded paste", "tab"),
		Yank:    bind("ctrl+y", "put back what was deleted", "ctrl+y"),

		Move:   bind("←→", "select", "left", "right", "up", "down", "tab", "shift+tab"),
		Open:   bind("enter", "open", "enter"),
		Crop:   bind("c", "crop, black out", "c"),
		Edit:   bind("e", "edit", "e", "ctrl+g"),
		ToFile: bind("f", "make a file", "f"),
		Remove: bind("del", "remove", "backspace", "delete"),
		Back:   bind("esc", "back", "esc"),
	}
}

// ShortHelp implements help.KeyMap.
func (k KeyMap) ShortHelp() []key.Binding {
	return []key.Binding{k.Send, k.Newline, k.Paste, k.Mention, k.Editor, k.Older, k.Newer, k.Chips, k.Yank}
}

// FullHelp implements help.KeyMap. Its groups are writing, editing, a selected
// chip and the crop view.
func (k KeyMap) FullHelp() [][]key.Binding {
	w, c := words.Keys(), crop.Keys()
	return [][]key.Binding{
		k.ShortHelp(),
		{w.LineStart, w.LineEnd, w.WordBackward, w.WordForward, w.DeleteWordBackward, w.DeleteWordForward, w.DeleteBeforeCursor, w.DeleteAfterCursor},
		{k.Move, k.Open, k.Crop, k.Edit, k.ToFile, k.Remove, k.Back},
		{c.Move, c.Corner, c.Crop, c.Black, c.Undo, c.Save, c.Cancel},
	}
}

// input takes a key or a paste that arrived at a given time. It reports false
// if that was only put by for later.
func (m *Model) input(msg tea.Msg, at time.Time) bool {
	press, isKey := msg.(tea.KeyPressMsg)
	switch {
	case isKey && m.fragment != "":
		return m.continueFragment(press)
	case m.reading != nil && m.hold(msg, at):
		return true
	case !isKey:
		m.endBurst()
		m.selected = noChip
		m.paste(msg.(tea.PasteMsg).Content)
		return true
	case m.selected == noChip && m.absorb(press, at):
		return false
	}
	m.press(press)
	return true
}

// finishInput settles a paste that may still have been arriving.
func (m *Model) finishInput() {
	m.endBurst()
	m.endRun()
}

func (m *Model) press(msg tea.KeyPressMsg) {
	m.endRun()
	m.dismissRemarks()
	if m.selected != noChip && m.pressChip(msg) || m.picker.showing() && m.pressPicker(msg) {
		return
	}
	editor := m.desk.words
	switch {
	case key.Matches(msg, m.keys.Send) && strings.HasSuffix(m.typedBefore(), `\`):
		m.untype(`\`)
		editor.Type("\n")
	case key.Matches(msg, m.keys.Send):
		m.submit()
	case key.Matches(msg, m.keys.Newline):
		editor.Type("\n")
	case key.Matches(msg, m.keys.Paste):
		m.readClipboard()
	case key.Matches(msg, m.keys.Editor):
		m.editWords()
	case key.Matches(msg, m.keys.Older) && editor.OnFirstRow():
		m.older()
	case key.Matches(msg, m.keys.Newer) && editor.OnLastRow():
		m.newer()
	case key.Matches(msg, m.keys.Chips):
		m.selected = min(0, m.chipCount()-1)
	case key.Matches(msg, m.keys.Yank):
		editor.Yank()
	case msg.Text != "":
		editor.Type(msg.Text)
		if key.Matches(msg, m.keys.Mention) {
			m.openPicker()
		}
	default:
		editor.Edit(msg)
	}
}

// typedBefore is the text between the cursor and the start, or the fold before it.
func (m *Model) typedBefore() string {
	before, _ := m.desk.words.Split()
	if len(before) == 0 || before[len(before)-1].Folded {
		return ""
	}
	return before[len(before)-1].Text
}

// untype removes text from just before the cursor, if it is there.
func (m *Model) untype(text string) bool {
	rest, ok := strings.CutSuffix(m.typedBefore(), text)
	if ok && text != "" {
		before, after := m.desk.words.Split()
		before[len(before)-1].Text = rest
		m.desk.words.Set(before, after)
	}
	return ok
}
