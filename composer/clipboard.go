package composer

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"charm.land/bubbles/v2/key"
	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/composer/clipboard"
)

const (
	// orderWait is how long keys wait for the clipboard, so that they follow
	// its text. Enter, and what comes after it, waits to the end.
	orderWait = 150 * time.Millisecond

	listWait       = 2 * time.Second // for a terminal to show that it has OSC 5522
	permissionWait = time.Minute     // for the user to allow it, or the next piece
	fragmentMax    = 8 << 10         // above the longest reply
)

// A reading is a wait for the clipboard or a screenshot.
type reading struct {
	transfer *clipboard.Transfer // nil unless the terminal is being asked
	held     []heldInput
	slow     bool
}

type heldInput struct {
	msg tea.Msg
	at  time.Time
}

func isEnter(h heldInput) bool {
	press, ok := h.msg.(tea.KeyPressMsg)
	return ok && press.String() == "enter"
}

func withoutEnter(held []heldInput) []heldInput { return slices.DeleteFunc(held, isEnter) }

// Paste takes copied files, or else an image, or else text from the clipboard.
func (m *Model) Paste() tea.Cmd {
	m.readClipboard()
	return m.advance()
}

// Screenshot attaches the newest file in the system's screenshot folder.
func (m *Model) Screenshot() tea.Cmd {
	m.read(func() (clipboard.Content, error) {
		path, err := m.desktop.Screenshot(context.Background())
		return clipboard.Content{Files: []string{path}}, err
	})
	return m.advance()
}

// Copy puts text on the user's clipboard, through the terminal if need be.
func (m *Model) Copy(text string) tea.Cmd {
	return func() tea.Msg {
		err := m.desktop.Write(context.Background(), text)
		return result(func() {
			if err == nil {
				m.remark("Copied.")
				return
			}
			m.start(tea.SetClipboard(text))
			m.remark("Copied, if this terminal allows it (OSC 52).")
		})
	}
}

func (m *Model) readClipboard() {
	if !m.desktop.Remote() {
		m.read(func() (clipboard.Content, error) { return m.desktop.Read(context.Background()) })
		return
	}
	if r := m.beginReading(); r != nil {
		var request string
		r.transfer, request = clipboard.NewTransfer(m.reads)
		m.start(tea.Raw(request))
		m.after(listWait, func() {
			if !r.transfer.Asked() {
				m.receive(r, clipboard.Content{}, clipboard.ErrSilent)
			}
		})
	}
}

func (m *Model) read(get func() (clipboard.Content, error)) {
	if r := m.beginReading(); r != nil {
		m.background(func() result {
			content, err := get()
			return func() { m.receive(r, content, err) }
		})
	}
}

// beginReading returns nil while one is under way.
func (m *Model) beginReading() *reading {
	if m.reading != nil {
		return nil
	}
	m.finishInput()
	r := &reading{}
	m.reading, m.notices = r, nil
	m.reads++
	m.after(orderWait, func() {
		if r.slow = true; m.reading == r {
			m.replay(r)
		}
	})
	return r
}

// hold reports whether it has kept input until the clipboard has answered.
func (m *Model) hold(msg tea.Msg, at time.Time) bool {
	r, input := m.reading, heldInput{msg, at}
	if press, ok := msg.(tea.KeyPressMsg); ok && key.Matches(press, m.keys.Back) {
		m.receive(r, clipboard.Content{}, context.Canceled)
		return true
	}
	if r.slow && len(r.held) == 0 && !isEnter(input) {
		return false
	}
	r.held = append(r.held, input)
	return true
}

func (m *Model) replay(r *reading) {
	held := r.held
	r.held = nil
	for _, h := range held {
		m.input(h.msg, h.at)
	}
}

func (m *Model) finishReading() {
	if r := m.reading; r != nil {
		m.reading = nil
		m.replay(r)
	}
}

func (m *Model) receive(r *reading, content clipboard.Content, err error) {
	if m.reading != r {
		return
	}
	m.finishInput()
	switch {
	case err != nil:
		r.held = withoutEnter(r.held) // the message was meant to go with what is missing
		if !errors.Is(err, context.Canceled) {
			m.complain("Nothing pasted: " + err.Error())
		}
	case content.Files != nil:
		m.attach(content.Files)
	case content.Image != nil:
		m.attachData(m.desk.tray.freeName("image-%d"+extension(content.Image)), content.Image)
	default:
		m.paste(content.Text)
		m.endRun()
	}
	m.finishReading()
}

func extension(image []byte) string {
	if format, ok := strings.CutPrefix(http.DetectContentType(image), "image/"); ok {
		return "." + format
	}
	return ""
}

// reply takes one of the terminal's OSC sequences.
func (m *Model) reply(sequence string) {
	r := m.reading
	if r == nil || r.transfer == nil {
		return
	}
	switch request, content, err := r.transfer.Feed(sequence); {
	case err != nil:
		m.receive(r, clipboard.Content{}, err)
	case content != nil:
		m.receive(r, *content, nil)
	case request != "":
		m.start(tea.Raw(request))
		m.watchTransfer(r)
	}
}

func (m *Model) watchTransfer(r *reading) {
	seen := r.transfer.Bytes()
	m.after(permissionWait, func() {
		if r.transfer.Bytes() == seen {
			m.receive(r, clipboard.Content{}, errors.New("the terminal stopped answering; paste again"))
		} else if m.reading == r {
			m.watchTransfer(r)
		}
	})
}

// continueFragment joins up a reply that a slow link paused in the middle of:
// Bubble Tea gives up on it and reports the rest as keys. It reports whether
// the reply is over.
func (m *Model) continueFragment(msg tea.KeyPressMsg) bool {
	if msg.Text != "" && len(m.fragment) < fragmentMax {
		m.fragment += msg.Text
		return false
	}
	sequence := m.fragment
	m.fragment = ""
	m.reply(sequence) // msg is its terminator, which reads as ctrl+g or alt+\
	return true
}
