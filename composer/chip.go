package composer

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/composer/drafts"
	"github.com/staple/staple/encode"
	"github.com/staple/staple/wire"
)

// A chip is one file of a message.
type chip struct {
	drafts.File
	// keep puts the bytes in the drafts folder, once. It blocks.
	keep func() kept
	// trial marks a file just attached, which a refusal removes. Any other
	// stays, with its problem, for the user to remove.
	trial bool
	stop  context.CancelFunc // of its Fit; nil until that has begun

	fitted  *encode.File
	sum     string // of the original, if it is an image
	problem error
}

// kept says where a chip's bytes are: in the drafts folder, or where they
// came from if they could not be saved.
type kept struct {
	input   encode.Input
	unsaved error
}

func (c *chip) cancel() {
	if c.stop != nil {
		c.stop()
	}
}

func (c *chip) isImage() bool { return c.fitted != nil && c.fitted.Width > 0 }

// Attach adds files. A path may be relative, begin with ~ or be quoted, and one
// string may hold several.
func (m *Model) Attach(paths ...string) tea.Cmd {
	m.finishInput()
	found, ok := promptly(func() (found []string) {
		for _, path := range paths {
			found = append(found, m.finder.Named(path)...)
		}
		return found
	})
	if m.notices = nil; !ok {
		m.complain("Not attached: the disk is not answering; try again")
	}
	m.attach(found)
	return m.advance()
}

// AttachData adds a file from memory.
func (m *Model) AttachData(name string, data []byte) tea.Cmd {
	m.finishInput()
	m.notices = nil
	m.attachData(name, data)
	return m.advance()
}

func (m *Model) attach(paths []string) {
	for i, path := range paths {
		if m.full(paths[i:]...) {
			return
		}
		c := m.fileChip(drafts.File{ID: drafts.NewID(), Name: filepath.Base(path), Source: path})
		c.trial = true
		m.desk.tray.add(c)
	}
}

func (m *Model) attachData(name string, data []byte) {
	if !m.full(name) {
		m.desk.tray.add(m.dataChip(name, data))
	}
}

// full refuses these files if the message has no room for another.
func (m *Model) full(paths ...string) bool {
	if len(m.desk.tray.chips) < wire.MaxFiles {
		return false
	}
	names := filepath.Base(paths[0])
	if len(paths) > 1 {
		names += fmt.Sprintf(" and %d more", len(paths)-1)
	}
	m.complain(fmt.Sprintf("Not attached: %s: a message holds %d files; send the rest in another, or attach an archive", names, wire.MaxFiles))
	return true
}

// fileChip is a chip for a file that is in the drafts folder, or is to be copied there.
func (m *Model) fileChip(file drafts.File) *chip {
	copied := encode.Input{Name: file.Name, Path: m.folder.Path(file.ID)}
	source := encode.Input{Name: file.Name, Path: file.Source}
	return &chip{File: file, keep: sync.OnceValue(func() kept {
		if _, err := os.Stat(copied.Path); err == nil || file.Source == "" {
			return kept{input: copied}
		}
		// What cannot be copied cannot be sent either, and Fit will say why.
		if info, err := os.Stat(file.Source); err != nil || !info.Mode().IsRegular() || info.Size() == 0 || info.Size() > wire.MaxUploadBytes {
			return kept{input: source}
		}
		content, err := os.Open(file.Source)
		if err != nil {
			return kept{input: source}
		}
		defer content.Close()
		if err := m.folder.Keep(file.ID, io.LimitReader(content, wire.MaxUploadBytes+1)); err != nil {
			return kept{input: source, unsaved: err}
		}
		return kept{input: copied}
	})}
}

func (m *Model) dataChip(name string, data []byte) *chip {
	file := drafts.File{ID: drafts.NewID(), Name: name}
	return &chip{File: file, trial: true, keep: sync.OnceValue(func() kept { return m.keepData(file, data) })}
}

func (m *Model) keepData(file drafts.File, data []byte) kept {
	if err := m.folder.Keep(file.ID, bytes.NewReader(data)); err != nil {
		return kept{input: encode.Input{Name: file.Name, Data: data}, unsaved: err}
	}
	return kept{input: encode.Input{Name: file.Name, Path: m.folder.Path(file.ID)}}
}

// fit copies and encodes a chip in the background.
func (m *Model) fit(c *chip) {
	ctx, cancel := context.WithCancel(context.Background())
	c.stop = cancel
	keep := c.keep
	m.background(func() result {
		k := keep() // before waiting for a turn: the original may be gone in a moment
		m.encoder <- struct{}{}
		file, err := encode.Fit(ctx, k.input)
		<-m.encoder
		sum := ""
		if err == nil && file.Width > 0 {
			sum, err = sumOf(k.input)
		}
		return func() {
			if ctx.Err() == nil {
				m.fitted(c, k, file, sum, err)
			}
		}
	})
}

func (m *Model) fitted(c *chip, k kept, file encode.File, sum string, err error) {
	if err == nil && c.trial {
		err = m.refuseStaged(file)
	}
	if c.problem = err; err != nil {
		if c.trial {
			m.complain("Not attached: " + err.Error())
		} else {
			m.complain(err.Error())
		}
		return
	}
	c.fitted, c.sum, c.trial = &file, sum, false
	if k.unsaved != nil {
		m.complain(fmt.Sprintf("%s is attached but not saved with the draft: %s", file.Name, cause(k.unsaved)))
	} else {
		c.Source = ""
	}
}

func (m *Model) refuseStaged(file encode.File) error {
	if m.staging || file.Route != wire.Staged {
		return nil
	}
	return fmt.Errorf("%s: %s, and this server takes no uploads", file.Name, file.Reason)
}

func sumOf(in encode.Input) (string, error) {
	if in.Path == "" {
		return drafts.Sum(bytes.NewReader(in.Data))
	}
	file, err := os.Open(in.Path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return drafts.Sum(file)
}

// cause is the end of a file error, such as "no space left on device", without
// the paths of our own temporary files.
func cause(err error) string {
	text, _, _ := strings.Cut(err.Error(), "\n")
	return strings.TrimSpace(text[strings.LastIndex(text, ": ")+1:])
}
