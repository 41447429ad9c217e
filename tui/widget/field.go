package widget

import (
	"strings"

	"charm.land/bubbles/v2/textinput"
	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/internal/plain"
)

// maxField is far more than any key, address or query. A longer paste is a
// mistake, and would slow every key.
const maxField = 4096

// A Field is one line to type in, with readline's keys.
type Field struct {
	input textinput.Model
	empty string
}

// NewField holds value, and shows empty while it holds nothing.
func NewField(value, empty string) *Field {
	f := &Field{input: textinput.New(), empty: empty}
	f.input.Prompt, f.input.CharLimit = "", maxField
	f.input.SetVirtualCursor(false) // a drawn cursor needs a timer to blink
	f.input.SetValue(plain.Line(value))
	f.input.Focus()
	return f
}

// Masked makes f show dots in place of what is typed.
func (f *Field) Masked() *Field {
	f.input.EchoMode, f.input.EchoCharacter = textinput.EchoPassword, '•'
	return f
}

// Value is what was typed, without the space around it.
func (f *Field) Value() string { return strings.TrimSpace(f.input.Value()) }

// Update edits the field and reports whether its Value changed.
func (f *Field) Update(msg tea.Msg) (cmd tea.Cmd, changed bool) {
	if paste, ok := msg.(tea.PasteMsg); ok {
		msg = tea.PasteMsg{Content: plain.Line(paste.Content)}
	}
	before := f.Value()
	f.input, cmd = f.input.Update(msg)
	return cmd, f.Value() != before
}

// View draws the field after a label, scrolled so that the cursor shows.
func (f *Field) View(c Canvas, label string) Frame {
	text := []rune(f.input.Value())
	if f.input.EchoMode == textinput.EchoPassword {
		text = []rune(strings.Repeat("•", len(text)))
	}
	indent := ansi.StringWidth(label)
	at := ansi.StringWidth(plain.Line(string(text[:f.input.Position()])))
	hidden := max(indent+at+1-c.Width, 0)
	line := ansi.TruncateLeft(plain.Line(string(text)), hidden, "")
	if len(text) == 0 {
		line = c.Dim.Render(f.empty)
	}
	return Frame{Lines: []string{Cut(label+line, c.Width)}, Cursor: tea.NewCursor(indent+at-hidden, 0)}
}
