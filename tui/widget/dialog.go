package widget

import tea "charm.land/bubbletea/v2"

// A Prompt is a dialog that asks for one line.
type Prompt struct {
	Title  string
	Field  *Field
	Accept func(value string) tea.Cmd
}

// Update implements Layer.
func (p *Prompt) Update(msg tea.Msg) (tea.Cmd, bool) {
	if Key(msg) == "enter" {
		return p.Accept(p.Field.Value()), true
	}
	cmd, _ := p.Field.Update(msg)
	return cmd, Leaves(msg)
}

// View implements Layer.
func (p *Prompt) View(c Canvas) Frame {
	f := c.Box(c.Border, p.Title, "", p.Field.View(c.Inside(), ""))
	f.Add(c.Hints(Hint{"enter", "save"}, Hint{"esc", "cancel"}))
	return f
}

// A Confirm is a dialog before something that cannot be taken back. Only y
// agrees, so that a second Enter does no harm.
type Confirm struct {
	Title, Text, Verb string
	Agree             func() tea.Cmd
}

// Update implements Layer.
func (d *Confirm) Update(msg tea.Msg) (tea.Cmd, bool) {
	if Key(msg) == "y" {
		return d.Agree(), true
	}
	return nil, Leaves(msg) || Key(msg) == "n"
}

// View implements Layer.
func (d *Confirm) View(c Canvas) Frame {
	f := c.Box(c.Bad, d.Title, "", Frame{Lines: c.Inside().Wrap(c.Warn, d.Text)})
	f.Add(c.Hints(Hint{"y", d.Verb}, Hint{"esc", "cancel"}))
	return f
}
