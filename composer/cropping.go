package composer

import (
	"context"
	"image"
	"os"
	"slices"
	"sync"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/composer/crop"
	"github.com/staple/staple/encode"
)

const sentBefore = "This image was sent before. The edit does not reach that conversation or the provider."

// cropping is the crop view and the chip that it is for.
type cropping struct {
	chip *chip
	view *crop.Model // nil while the original is being decoded
	sent bool
}

// Overlay is the crop view, when it is open. It takes the whole screen, and
// needs the mouse's clicks and drags passed to Update.
func (m *Model) Overlay(width, height int) (string, bool) {
	m.frame.screen = image.Pt(width, height)
	if m.cropping == nil || m.cropping.view == nil {
		return "", false
	}
	return m.cropping.view.View(m.theme), true
}

func (m *Model) openCrop(c *chip) {
	open := &cropping{chip: c}
	m.cropping = open
	original, sum := c.fitted.Original, c.sum
	m.background(func() result {
		img, err := decode(original)
		sent := m.folder.WasSent(sum)
		return func() {
			switch {
			case m.cropping != open:
			case err != nil:
				m.cropping = nil
				m.complain(c.Name + ": " + err.Error())
			case sent || m.sentHere(sum):
				open.view, open.sent = crop.New(c.Name, img, sentBefore, m.pictures), true
			default:
				open.view = crop.New(c.Name, img, "", m.pictures)
			}
		}
	})
}

func decode(in encode.Input) (image.Image, error) {
	if in.Path != "" {
		var err error
		if in.Data, err = os.ReadFile(in.Path); err != nil {
			return nil, err
		}
	}
	return encode.Decode(context.Background(), in.Data, 0)
}

// sentHere reports whether this process has sent the image, which the drafts
// folder may not know yet.
func (m *Model) sentHere(sum string) bool {
	for _, d := range m.desks {
		for _, msg := range d.outbox {
			if msg.away() && slices.Contains(msg.tray.sums, sum) {
				return true
			}
		}
	}
	for _, past := range m.past {
		if slices.Contains(past.Sums, sum) {
			return true
		}
	}
	return false
}

func (m *Model) updateCrop(msg tea.Msg) {
	open := m.cropping
	if open.view == nil {
		if press, ok := msg.(tea.KeyPressMsg); ok && key.Matches(press, m.keys.Back) {
			m.cropping = nil
		}
		return
	}
	switch open.view.Update(msg) {
	case crop.Saved:
		m.closeCrop()
		m.replaceImage(open.chip, open.view)
		if m.selected = noChip; open.sent {
			m.complain(sentBefore)
		}
	case crop.Cancelled:
		m.closeCrop()
	}
}

func (m *Model) closeCrop() {
	if m.cropping != nil && m.cropping.view != nil {
		m.cropping.view.Close()
	}
	m.cropping = nil
}

// replaceImage puts the edited image in place of every copy of the original,
// in every draft. A mere crop spares the image's other chips in the box, since
// they are in plain view and may be for other parts of it.
func (m *Model) replaceImage(edited *chip, view *crop.Model) {
	sum, size := edited.sum, edited.fitted.OriginalBytes
	var spare []string
	for _, c := range m.desk.tray.chips {
		if c.ID != edited.ID && !view.Blacked() {
			spare = append(spare, c.ID)
		}
	}
	replace := sync.OnceValues(func() ([]byte, error) {
		data, err := view.PNG()
		if err == nil {
			err = m.folder.Replace(sum, size, data, spare)
		}
		return data, err
	})
	for _, d := range m.desks {
		for _, t := range d.trays() {
			if slices.ContainsFunc(d.outbox, func(msg *message) bool { return msg.tray == t && msg.away() }) {
				continue
			}
			for _, c := range t.chips {
				if c.sum == sum && !slices.Contains(spare, c.ID) {
					m.refill(c, replace)
					t.changed()
				}
			}
		}
	}
}

// refill gives a chip new bytes, to be fitted afresh.
func (m *Model) refill(c *chip, content func() ([]byte, error)) {
	c.cancel()
	m.pictures.Forget(c.picture())
	c.Source = "" // a restored draft must never fall back on the original
	file := c.File
	*c = chip{File: file, keep: sync.OnceValue(func() kept {
		data, err := content()
		if err != nil {
			return kept{input: encode.Input{Name: file.Name, Data: data}, unsaved: err}
		}
		return m.keepData(file, data)
	})}
}
