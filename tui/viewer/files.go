package viewer

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"path"
	"strings"
	"sync"

	tea "charm.land/bubbletea/v2"
	"github.com/pkg/browser"

	"github.com/staple/staple/internal/save"
	"github.com/staple/staple/wire"
)

// quietBrowser keeps an opener's output off our screen.
var quietBrowser sync.Once

func write(dir, name, mediaType string, data []byte) (string, error) {
	return save.File(dir, name, mediaType, func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil })
}

// report runs work off the UI loop and shows what it says.
func (m *Model) report(work func() string) tea.Cmd {
	return m.do(func(context.Context) then {
		status := work()
		return func() tea.Cmd {
			m.status, m.asking = status, false
			return nil
		}
	})
}

func (m *Model) save() tea.Cmd {
	dir, file, data := cmp.Or(m.Folder, "."), m.files[m.at], m.data
	return m.report(func() string {
		saved, err := write(dir, file.Filename, file.MediaType, data)
		if err != nil {
			return "Not saved: " + err.Error()
		}
		return "Saved as " + saved
	})
}

// openWith hands a temporary copy to the system's program for its type.
func (m *Model) openWith() tea.Cmd {
	_, isText := m.content.(*text)
	dir, extension, data := m.Scratch, safeExtension(m.files[m.at], isText), m.data
	if extension == "" {
		m.status = "Opening this kind of file might run it; s saves it"
		return nil
	}
	quietBrowser.Do(func() { browser.Stdout, browser.Stderr = nil, nil })
	m.status = "Opening…"
	return m.report(func() string {
		copied, err := write(dir, "attachment"+extension, "", data)
		if err == nil {
			err = browser.OpenFile(copied)
		}
		if err != nil {
			return "No program opened it; s saves it (" + err.Error() + ")"
		}
		return ""
	})
}

// safeExtension is one under which a desktop shows the file and does not run
// it, or "" if there is none.
func safeExtension(file wire.Part, isText bool) string {
	if wire.IsImage(file.MediaType) || file.MediaType == wire.PDF {
		return "." + path.Base(file.MediaType)
	}
	switch extension := strings.ToLower(path.Ext(file.Filename)); extension {
	case ".csv", ".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".zip", ".gif", ".heic", ".tiff", ".mp3", ".wav", ".mp4", ".mov", ".webm":
		return extension
	}
	if isText {
		return ".txt"
	}
	return ""
}
