package widget

import (
	"strings"

	tea "charm.land/bubbletea/v2"
)

// pickerRows keeps a picker a dialog, with the conversation in sight above it.
const pickerRows = 10

// An Option is a Row of a Picker and what choosing it does.
type Option struct {
	Row
	Choose func() tea.Cmd
}

// A Picker is a dialog that offers options, narrowed by what is typed.
type Picker struct {
	// Note is harmless text shown under the options.
	Note string
	// Other, if set, makes an option of whatever is typed.
	Other func(typed string) Option

	title   string
	options []Option
	shown   []Option
	list    List
	filter  *Field
}

// NewPicker has no options until Offer is called.
func NewPicker(title string) *Picker {
	return &Picker{title: title, filter: NewField("", "type to narrow the list")}
}

// Offer replaces the options. Unless something is typed, the cursor goes to the one at index.
func (p *Picker) Offer(options []Option, index int) {
	p.options = options
	p.narrow()
	if p.filter.Value() == "" {
		p.list.Move(index, len(p.shown))
	}
}

func (p *Picker) narrow() {
	typed, listed := p.filter.Value(), false
	p.shown, p.list.At = nil, 0
	for _, option := range p.options {
		if holdsAll(option.Label+" "+option.Note, typed) {
			p.shown = append(p.shown, option)
		}
		if option.Label == typed {
			listed, p.list.At = true, len(p.shown)-1
		}
	}
	if p.Other != nil && typed != "" && !listed {
		p.shown = append(p.shown, p.Other(typed))
	}
}

func holdsAll(text, words string) bool {
	for word := range strings.FieldsSeq(strings.ToLower(words)) {
		if !strings.Contains(strings.ToLower(text), word) {
			return false
		}
	}
	return true
}

// Update implements Layer.
func (p *Picker) Update(msg tea.Msg) (tea.Cmd, bool) {
	switch {
	case Leaves(msg):
		return nil, true
	case Key(msg) == "enter" && len(p.shown) > 0:
		return p.shown[p.list.At].Choose(), true
	case p.list.Update(msg, len(p.shown)):
		return nil, false
	}
	cmd, changed := p.filter.Update(msg)
	if changed {
		p.narrow()
	}
	return cmd, false
}

// View implements Layer.
func (p *Picker) View(c Canvas) Frame {
	in := c.Inside()
	rows := make([]Row, len(p.shown))
	for i, option := range p.shown {
		rows[i] = option.Row
	}
	note := in.Wrap(c.Dim, p.Note)
	if len(rows) == 0 && note == nil {
		note = in.Wrap(c.Dim, "Nothing matches.")
	}
	height := max(min(pickerRows, in.Height-len(note)-4), 1)
	body := p.filter.View(in, "  ")
	body.Add(p.list.View(in.Sized(in.Width, height), rows)...)
	for _, line := range note {
		body.Add(" " + line)
	}
	f := c.Box(c.Border, p.title, p.list.Where(c, len(rows)), body)
	f.Add(c.Hints(Hint{"enter", "choose"}, Hint{"↑↓", "move"}, Hint{"esc", "cancel"}))
	return f
}
