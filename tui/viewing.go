package tui

import (
	"context"
	"os"
	"slices"
	"strings"
	"uuid"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/composer"
	"github.com/staple/staple/transcript"
	"github.com/staple/staple/tui/viewer"
	"github.com/staple/staple/tui/widget"
	"github.com/staple/staple/wire"
)

// viewing is the file viewer as a layer.
type viewing struct {
	model *viewer.Model
	work  tea.Cmd // what the last View called for
}

func (v *viewing) Update(msg tea.Msg) (tea.Cmd, bool) {
	cmd := v.model.Update(msg)
	return cmd, v.model.Closed()
}

func (v *viewing) View(c widget.Canvas) widget.Frame {
	v.model.SetSize(c.Width, c.Height)
	v.model.SetTheme(*c.Theme)
	v.work = v.model.Cmd() // which also takes in a picture that has become ready
	return widget.Frame{Lines: strings.Split(v.model.View(), "\n")}
}

func (v *viewing) Load() tea.Cmd { return v.work }

func (c *chat) showViewer(fetch transcript.Fetch, files []wire.Part, at int) *viewer.Model {
	model := viewer.New(*c.theme, c.pictures, fetch, files, at)
	model.Folder, model.Scratch = c.Directory, c.scratch
	c.layers.show(&viewing{model: model})
	return model
}

func (c *chat) viewImages(files []wire.Part, at int) { c.showViewer(c.Client.Fetch, files, at) }

// viewFile shows one of the open conversation's files, among those that are loaded.
func (c *chat) viewFile(file wire.Part) tea.Cmd {
	var files []wire.Part
	for _, m := range c.conv.view.Messages() {
		files = append(files, m.Files()...)
	}
	at := slices.IndexFunc(files, func(other wire.Part) bool { return other.URL == file.URL && other.Filename == file.Filename })
	if at < 0 {
		files, at = append([]wire.Part{file}, files...), 0
	}
	c.showViewer(c.Client.Fetch, files, at).CanDrop = true
	return nil
}

func (c *chat) viewDraftFile(file composer.OpenMsg) tea.Cmd {
	// Pictures are cached by URL, and a crop changes the bytes under the same name.
	part := wire.Part{Type: wire.FilePart, Filename: file.Name, MediaType: file.MediaType, URL: "draft:" + uuid.NewV4().String(), Bytes: int64(len(file.Data))}
	c.showViewer(func(context.Context, wire.Part) ([]byte, error) {
		if file.Data != nil {
			return file.Data, nil
		}
		return os.ReadFile(file.Path)
	}, []wire.Part{part}, 0)
	return nil
}
