// Package composer is the box that a message is written in: its words, its
// files, the rule for when it can be sent, and the draft that outlives a crash.
//
// Every method changes the state and then calls advance, which starts whatever
// background work the new state needs. Nothing here blocks on a file.
package composer

import (
	"errors"
	"time"

	tea "charm.land/bubbletea/v2"
	uv "github.com/charmbracelet/ultraviolet"

	"github.com/staple/staple/composer/clipboard"
	"github.com/staple/staple/composer/drafts"
	"github.com/staple/staple/composer/drop"
	"github.com/staple/staple/composer/words"
	"github.com/staple/staple/encode"
	"github.com/staple/staple/internal/picture"
	"github.com/staple/staple/internal/theme"
)

// Config says what a composer opens with.
type Config struct {
	Theme     theme.Theme
	Pictures  *picture.Cache // its owner passes it every message
	Directory string         // the project: where relative paths start, and what @ lists
	Drafts    string         // the folder that drafts are kept in
	Key       string         // which draft: a conversation's id, or a name for the project's next one
	Environ   []string
}

// SendMsg asks for a message to be sent. Answer it with Sent or Failed; until
// then the message stays on disk. Several arrive in the order they were written.
type SendMsg struct {
	Key   string // the message's idempotency key
	Words string
	Files []encode.File
}

// OpenMsg asks for a file or a folded paste to be shown full screen.
type OpenMsg struct {
	Name, MediaType string
	Data            []byte // what would be sent; nil for a staged file,
	Path            string // which is here
}

// A Model is the composer. Update must see every message that its owner does
// not use itself.
type Model struct {
	theme     theme.Theme
	pictures  *picture.Cache
	directory string
	folder    drafts.Folder
	desktop   clipboard.Desktop
	finder    drop.Finder
	keys      KeyMap
	staging   bool

	desk    *desk   // the conversation on screen
	desks   []*desk // it, and others with something unsent
	past    []drafts.Past
	writes  writes // for the saver, at the next persist
	saver   saver
	encoder chan struct{} // held by each running Fit

	burst    burst
	run      *run
	reading  *reading
	reads    int    // how many there have been
	fragment string // of a reply from the terminal
	selected int    // among the files and then the folds, or noChip
	picker   picker
	cropping *cropping

	notices []notice
	unsaved error // why the last save failed
	frame   frame

	cmds []tea.Cmd // for advance to return
}

// A result is a command's outcome, to be applied on the UI loop.
type result func()

// fitsAtOnce bounds memory when ten screenshots are dropped together.
const fitsAtOnce = 3

// New is an empty composer. It does no I/O.
func New(c Config) *Model {
	desktop := clipboard.New(c.Environ)
	m := &Model{
		theme: c.Theme, pictures: c.Pictures, directory: c.Directory, folder: drafts.Folder(c.Drafts),
		desktop: desktop, finder: desktop.Finder(c.Directory), keys: Keys(), staging: true,
		encoder: make(chan struct{}, fitsAtOnce), selected: noChip,
		frame: frame{width: 80, maxHeight: 16},
	}
	m.desk = m.newDesk(c.Key)
	return m
}

// Init restores the draft in the background. Keys typed meanwhile follow it.
func (m *Model) Init() tea.Cmd {
	m.restore(m.desk)
	m.loadRecall()
	return m.advance()
}

// Update takes keys, pastes, the terminal's replies and the composer's own results.
func (m *Model) Update(msg tea.Msg) tea.Cmd {
	cropping := m.cropping != nil
	if cropping {
		m.updateCrop(msg)
	}
	switch msg := msg.(type) {
	case result:
		msg()
	case tea.KeyPressMsg, tea.PasteMsg:
		if !cropping && !m.input(msg, time.Now()) {
			return m.started() // nothing to show yet, and thousands more keys may follow
		}
	case uv.UnknownOscEvent:
		m.reply(string(msg))
	case uv.UnknownEvent:
		if clipboard.IsReply(string(msg)) {
			m.fragment = string(msg)
		}
	case tea.WindowSizeMsg:
		m.frame.screen.X, m.frame.screen.Y = msg.Width, msg.Height
	default:
		if !cropping && m.frame.pictures == m.pictures.Version() && len(m.cmds) == 0 {
			return nil
		}
	}
	return m.advance()
}

// advance starts the work that the state calls for, and returns the commands.
func (m *Model) advance() tea.Cmd {
	for _, d := range m.desks {
		m.prepare(d)
	}
	m.dispatch()
	m.suggest()
	m.persist()
	if m.selected >= m.chipCount() {
		m.selected = m.chipCount() - 1
	}
	m.frame.lines = nil
	m.loadPictures()
	return m.started()
}

func (m *Model) started() tea.Cmd {
	cmd := tea.Batch(m.cmds...)
	m.cmds = nil
	return cmd
}

func (m *Model) start(cmd tea.Cmd) {
	if cmd != nil {
		m.cmds = append(m.cmds, cmd)
	}
}

// background runs work off the UI loop, and its result on it.
func (m *Model) background(work func() result) { m.start(func() tea.Msg { return work() }) }

func (m *Model) after(wait time.Duration, do result) {
	m.start(tea.Tick(wait, func(time.Time) tea.Msg { return do }))
}

// Words is the text in the box, with every fold opened.
func (m *Model) Words() string { return words.Join(m.desk.words.Spans()) + m.burst.unshown() }

// SetWords replaces the text and leaves the files.
func (m *Model) SetWords(text string) {
	m.burst, m.run = burst{}, nil
	m.desk.words.Set([]drafts.Span{{Text: text, Folded: len(text) > editableMax}}, nil)
	m.suggest()
	m.persist()
	m.frame.lines = nil
}

// Empty reports whether the box has neither words nor files.
func (m *Model) Empty() bool { return m.desk.empty() && m.burst.unshown() == "" }

// Busy reports whether a chip, the picker, the crop view or a paste under way
// has the keys, so that all of them but Ctrl+C should come here.
func (m *Model) Busy() bool {
	return m.selected != noChip || m.picker.showing() || m.cropping != nil ||
		m.reading != nil || m.fragment != "" || m.burst.pasting || m.burst.doubt != nil
}

// SetStaging says whether the service takes uploads. If not, a file that would
// be staged is refused with its reason.
func (m *Model) SetStaging(staging bool) { m.staging, m.frame.lines = staging, nil }

// Close saves everything now and leaves the drafts for the next terminal. It
// may follow a panic, and may be called twice.
func (m *Model) Close() error {
	m.interrupt()
	var errs []error
	for _, d := range m.desks {
		for _, c := range d.chips() {
			c.cancel()
			errs = append(errs, c.keep().unsaved)
		}
	}
	m.persist()
	errs = append(errs, m.saver.flush())
	for _, d := range m.desks {
		errs = append(errs, d.slot.Close())
	}
	return errors.Join(errs...)
}
