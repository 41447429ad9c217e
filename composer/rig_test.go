package composer

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/internal/picture"
	"github.com/staple/staple/internal/theme"
)

const patience = 30 * time.Second

// A rig runs a composer as Bubble Tea would, but on the test's goroutine.
type rig struct {
	*Model
	t      testing.TB
	config Config
	msgs   chan tea.Msg
	sends  []SendMsg
	opens  []OpenMsg
}

func newRig(t testing.TB) *rig {
	return openRig(t, Config{Directory: t.TempDir(), Drafts: filepath.Join(t.TempDir(), "drafts"), Key: "one"})
}

func openRig(t testing.TB, c Config) *rig {
	c.Theme = theme.New(true)
	c.Pictures = picture.New(append([]string{"TERM=xterm-256color"}, c.Environ...))
	r := &rig{Model: New(c), t: t, config: c, msgs: make(chan tea.Msg, 1<<12)}
	t.Cleanup(func() { _ = r.Close() })
	r.SetWidth(100)
	r.do(r.Init())
	return r
}

// reopen quits and starts again.
func (r *rig) reopen() *rig {
	r.t.Helper()
	if err := r.Close(); err != nil {
		r.t.Fatal(err)
	}
	return openRig(r.t, r.config)
}

func (r *rig) do(cmd tea.Cmd) {
	if cmd != nil {
		go r.execute(cmd)
	}
}

func (r *rig) execute(cmd tea.Cmd) {
	msg := cmd()
	if batch, ok := msg.(tea.BatchMsg); ok {
		for _, cmd := range batch {
			r.do(cmd)
		}
	} else if sequence := reflect.ValueOf(msg); sequence.Kind() == reflect.Slice { // its type is not exported
		for i := range sequence.Len() {
			r.execute(sequence.Index(i).Interface().(tea.Cmd))
		}
	} else if msg != nil {
		r.msgs <- msg
	}
}

func (r *rig) send(msg tea.Msg) {
	switch msg := msg.(type) {
	case SendMsg:
		r.sends = append(r.sends, msg)
	case OpenMsg:
		r.opens = append(r.opens, msg)
	}
	r.do(r.pictures.Update(msg))
	r.do(r.Update(msg))
}

func (r *rig) until(what string, done func() bool) {
	r.t.Helper()
	for deadline := time.Now().Add(patience); !done(); {
		select {
		case msg := <-r.msgs:
			r.send(msg)
		case <-time.After(10 * time.Millisecond):
			if time.Now().After(deadline) {
				r.t.Fatalf("waited in vain for %s:\n%s", what, r.screen())
			}
		}
	}
}

func (r *rig) screen() string { return ansi.Strip(r.View()) }

func (r *rig) see(texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		r.until(text, func() bool { return strings.Contains(r.screen(), text) })
	}
}

// settle waits for the files in the box to be fitted or refused.
func (r *rig) settle() {
	r.t.Helper()
	r.until("the files", func() bool { return r.desk.tray.ready() || r.obstacle(r.desk.tray) != nil })
}

func (r *rig) sent() SendMsg {
	r.t.Helper()
	r.until("a message", func() bool { return len(r.sends) > 0 })
	first := r.sends[0]
	r.sends = r.sends[1:]
	return first
}

// deliver presses Enter and acknowledges the message.
func (r *rig) deliver() SendMsg {
	r.t.Helper()
	r.keys("enter")
	msg := r.sent()
	r.do(r.Sent(msg.Key))
	return msg
}

func keyNamed(name string) tea.KeyPressMsg {
	codes := map[string]rune{
		"enter": tea.KeyEnter, "tab": tea.KeyTab, "esc": tea.KeyEscape, "backspace": tea.KeyBackspace, "delete": tea.KeyDelete,
		"up": tea.KeyUp, "down": tea.KeyDown, "left": tea.KeyLeft, "right": tea.KeyRight,
		"\r": tea.KeyEnter, "\t": tea.KeyTab,
	}
	for prefix, mod := range map[string]tea.KeyMod{"ctrl+": tea.ModCtrl, "alt+": tea.ModAlt, "shift+": tea.ModShift} {
		if rest, ok := strings.CutPrefix(name, prefix); ok {
			return tea.KeyPressMsg{Code: keyNamed(rest).Code, Mod: mod}
		}
	}
	if code, ok := codes[name]; ok {
		return tea.KeyPressMsg{Code: code}
	}
	return tea.KeyPressMsg{Code: []rune(name)[0], Text: name}
}

// keys presses keys as fingers do, with no two in a burst.
func (r *rig) keys(names ...string) {
	for _, name := range names {
		r.burst.last = time.Time{}
		r.send(keyNamed(name))
	}
}

func (r *rig) write(text string) { r.keys(strings.Split(text, "")...) }

// flood sends keys all at one instant, as a paste without brackets comes.
func (r *rig) flood(text string) {
	r.endBurst()
	at := time.Now()
	for _, key := range text {
		r.input(keyNamed(string(key)), at)
	}
	r.do(r.advance())
}

func (r *rig) pasteText(text string) { r.send(tea.PasteMsg{Content: text}) }

// file makes a file in the project.
func (r *rig) file(name string, data []byte) string {
	r.t.Helper()
	path := filepath.Join(r.config.Directory, name)
	must(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(r.t, os.WriteFile(path, data, 0o600))
	return path
}

// stored is the content of every file in the drafts folder.
func (r *rig) stored() map[string][]byte {
	all := map[string][]byte{}
	_ = filepath.WalkDir(r.config.Drafts, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			all[path], _ = os.ReadFile(path)
		}
		return nil
	})
	return all
}

func (r *rig) holds(data []byte) bool {
	for _, content := range r.stored() {
		if bytes.Contains(content, data) {
			return true
		}
	}
	return false
}

func (r *rig) names() string {
	var names []string
	for _, c := range r.desk.tray.chips {
		names = append(names, c.Name)
	}
	return strings.Join(names, " ")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s:\n got %.300q\nwant %.300q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}
