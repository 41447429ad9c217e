package composer

import (
	"context"
	"fmt"
	"slices"

	"github.com/staple/staple/composer/drafts"
	"github.com/staple/staple/encode"
)

// A tray is the files of one message. Each is fitted alone, and then they are
// fitted together to the message's total.
type tray struct {
	chips   []*chip
	shared  []encode.File      // what would be sent; nil until all is done
	sums    []string           // of its images, as attached and as sent: the crop view warns of either
	problem error              // why they cannot go together
	stop    context.CancelFunc // of their Share; nil until that has begun
	version int
}

func (t *tray) add(chips ...*chip) {
	t.chips = append(t.chips, chips...)
	t.changed()
}

func (t *tray) changed() {
	if t.stop != nil {
		t.stop()
	}
	t.shared, t.problem, t.stop = nil, nil, nil
	t.version++
}

func (t *tray) ready() bool { return len(t.shared) == len(t.chips) }

// file is the best that is known of chip i, or nil while it is being fitted.
func (t *tray) file(i int) *encode.File {
	if t.ready() {
		return &t.shared[i]
	}
	return t.chips[i].fitted
}

func (t *tray) files() []drafts.File {
	var files []drafts.File
	for _, c := range t.chips {
		files = append(files, c.File)
	}
	return files
}

// freeName is the first name of this pattern that no chip has.
func (t *tray) freeName(pattern string) string {
	for n := 1; ; n++ {
		if name := fmt.Sprintf(pattern, n); !slices.ContainsFunc(t.chips, func(c *chip) bool { return c.Name == name }) {
			return name
		}
	}
}

func (m *Model) trayOf(files []drafts.File) *tray {
	t := &tray{}
	for _, file := range files {
		t.add(m.fileChip(file))
	}
	return t
}

// remove takes a chip out, and its bytes off the disk.
func (m *Model) remove(t *tray, c *chip) {
	c.cancel()
	t.chips = slices.DeleteFunc(t.chips, func(other *chip) bool { return other == c })
	t.changed()
	m.pictures.Forget(c.picture())
	keep := c.keep
	m.afterSave(func() error {
		keep() // it may be on its way there
		return m.folder.Release([]string{c.ID})
	})
}

// work starts the next step for a tray. It reports whether a file was refused.
func (m *Model) work(t *tray) (refused bool) {
	var fitted []encode.File
	var sums []string
	for _, c := range slices.Clone(t.chips) {
		switch {
		case c.stop == nil:
			m.fit(c)
		case c.fitted != nil:
			if fitted = append(fitted, *c.fitted); c.isImage() {
				sums = append(sums, c.sum)
			}
		case c.problem != nil && c.trial:
			m.remove(t, c)
			refused = true
		}
	}
	if t.ready() || t.stop != nil || len(fitted) < len(t.chips) {
		return refused
	}
	ctx, cancel := context.WithCancel(context.Background())
	t.stop = cancel
	m.background(func() result {
		shared, err := encode.Share(ctx, fitted)
		for _, file := range shared {
			if file.Width > 0 && file.Reason != "" {
				sum, _ := sumOf(encode.Input{Data: file.Data}) // memory cannot fail to be read
				sums = append(sums, sum)
			}
		}
		return func() {
			if ctx.Err() == nil {
				if t.shared, t.sums, t.problem = shared, sums, err; err != nil {
					m.complain(err.Error())
				}
			}
		}
	})
	return refused
}

// obstacle says why a tray cannot be sent as it is, however long it is given.
func (m *Model) obstacle(t *tray) error {
	for i, c := range t.chips {
		if c.problem != nil {
			return c.problem
		}
		if file := t.file(i); file != nil {
			if err := m.refuseStaged(*file); err != nil {
				return err
			}
		}
	}
	return t.problem
}
