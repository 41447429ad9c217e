package composer

import (
	"image"
	"slices"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/composer/drafts"
	"github.com/staple/staple/wire"
)

const noChip = -1

// folds is the place of each folded paste among the words' spans.
func (m *Model) folds() []int {
	var places []int
	for i, span := range m.desk.words.Spans() {
		if span.Folded {
			places = append(places, i)
		}
	}
	return places
}

// chipCount is how many things can be selected: the files, and then the folds.
func (m *Model) chipCount() int { return len(m.desk.tray.chips) + len(m.folds()) }

// selectedChip is nil when a fold is selected, or nothing is.
func (m *Model) selectedChip() *chip {
	if chips := m.desk.tray.chips; m.selected != noChip && m.selected < len(chips) {
		return chips[m.selected]
	}
	return nil
}

// selectedFold counts from the first fold, and is negative if none is selected.
func (m *Model) selectedFold() int { return m.selected - len(m.desk.tray.chips) }

// pressChip reports false for a key that belongs to the words, and goes back to them.
func (m *Model) pressChip(msg tea.KeyPressMsg) bool {
	c := m.selectedChip()
	switch {
	case key.Matches(msg, m.keys.Back):
		m.selected = noChip
	case key.Matches(msg, m.keys.Move) && slices.Contains([]string{"left", "up", "shift+tab"}, msg.String()):
		m.selected = max(0, m.selected-1)
	case key.Matches(msg, m.keys.Move):
		if m.selected++; m.selected == m.chipCount() {
			m.selected = noChip
		}
	case key.Matches(msg, m.keys.Open):
		m.open()
	case key.Matches(msg, m.keys.Remove):
		if c != nil {
			m.remove(m.desk.tray, c)
		} else {
			m.replaceFold(m.folds()[m.selectedFold()], "")
		}
		m.selected, m.notices = noChip, nil // a held key must not take the other files too
	case key.Matches(msg, m.keys.Crop) && c != nil && c.isImage():
		m.openCrop(c)
	case key.Matches(msg, m.keys.Edit) && c == nil:
		m.editFold(m.folds()[m.selectedFold()])
	case key.Matches(msg, m.keys.ToFile) && c == nil:
		if place := m.folds()[m.selectedFold()]; !m.full("the paste") {
			m.attachPaste(m.desk.words.Spans()[place].Text)
			m.replaceFold(place, "")
			m.selected, m.notices = noChip, nil
		}
	default:
		m.selected = noChip
		return false
	}
	return true
}

// chipKeys are those that apply to what is selected.
func (m *Model) chipKeys() []key.Binding {
	keys := []key.Binding{m.keys.Remove}
	if c := m.selectedChip(); c == nil {
		keys = append(keys, m.keys.Edit, m.keys.ToFile)
	} else if c.isImage() {
		keys = append(keys, m.keys.Crop)
	}
	return append(keys, m.keys.Open, m.keys.Back)
}

func (m *Model) open() {
	var open OpenMsg
	if m.selectedChip() == nil {
		text := m.desk.words.Spans()[m.folds()[m.selectedFold()]].Text
		open = OpenMsg{Name: "pasted text", MediaType: wire.Text, Data: []byte(text)}
	} else if file := m.desk.tray.file(m.selected); file != nil {
		open = OpenMsg{Name: file.Name, MediaType: file.MediaType, Data: file.Data, Path: file.Original.Path}
	} else {
		return
	}
	m.start(func() tea.Msg { return open })
}

func (m *Model) replaceFold(place int, text string) {
	spans := m.desk.words.Spans()
	m.desk.words.Set(append(slices.Clone(spans[:place]), drafts.Span{Text: text, Folded: true}), spans[place+1:])
}

// Click takes a click on a cell of View. It selects a chip, opens one that is
// selected, or removes one by its ×.
func (m *Model) Click(x, y int) tea.Cmd {
	m.render()
	at, was := image.Pt(x, y), m.selected
	m.selected = noChip
	for _, place := range m.frame.chips {
		switch {
		case !at.In(place.area):
		case at == place.cross:
			m.remove(m.desk.tray, m.desk.tray.chips[place.index])
		default:
			if m.selected = place.index; was == place.index {
				m.open()
			}
		}
	}
	return m.advance()
}
