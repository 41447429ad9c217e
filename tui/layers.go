package tui

import (
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/tui/widget"
)

// layers is the dialogs and screens that lie over the chat, the top one last.
type layers struct{ stack []widget.Layer }

func (l *layers) any() bool { return len(l.stack) > 0 }

func (l *layers) top() widget.Layer { return l.stack[len(l.stack)-1] }

func (l *layers) show(layer widget.Layer) { l.stack = append(l.stack, layer) }

func (l *layers) close(layer widget.Layer) {
	l.stack = slices.DeleteFunc(l.stack, func(other widget.Layer) bool { return other == layer })
}

func (l *layers) closeAll() { l.stack = nil }

func (l *layers) update(msg tea.Msg) tea.Cmd {
	if !l.any() {
		return nil
	}
	top := l.top() // its Update may show or close others
	cmd, done := top.Update(msg)
	if done {
		l.close(top)
	}
	return cmd
}

// view draws the top layer, and above a dialog what shows of those beneath.
// The lines that it leaves are the chat's.
func (l *layers) view(c widget.Canvas) (f widget.Frame) {
	for i, layer := range slices.Backward(l.stack) {
		if len(f.Lines) >= c.Height {
			break
		}
		under := layer.View(c)
		if i < len(l.stack)-1 {
			under.Cursor = nil
			under.Fill(len(under.Lines) - len(f.Lines))
		}
		under.Stack(f)
		f = under
	}
	return f
}

func (l *layers) load() tea.Cmd {
	if !l.any() {
		return nil
	}
	if loader, ok := l.top().(widget.Loader); ok {
		return loader.Load()
	}
	return nil
}
