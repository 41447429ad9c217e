// Package picture draws images in terminal cells: in real pixels where the
// terminal has kitty's placeholders, and in half blocks elsewhere.
package picture

import (
	"context"
	"image"
	"math/rand/v2"
	"slices"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"
	uv "github.com/charmbracelet/ultraviolet"
	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/staple/staple/encode"
)

const (
	capacity   = 128 // pictures: more than a screen shows, and fewer than there are colours to name them
	decoders   = 2   // at once, since each may hold a whole image
	firstIndex = 16  // the colours below it have other spellings, which name no image
)

// A Cache holds the most recently shown pictures, ready to draw. It belongs to
// the UI loop; the commands that it returns do the slow work.
type Cache struct {
	environ  []string
	terminal Terminal
	entries  *simplelru.LRU[slot, *entry]
	turns    chan struct{} // held by each running decoder
	version  int
	lastID   uint32
	unsent   string // what frees the terminal's copies of dropped pictures
}

type slot struct {
	key        string
	cols, rows int
}

type entry struct {
	id       uint32
	cancel   context.CancelFunc
	lines    []string // nil until drawn
	err      error
	uploaded bool
}

type drawnMsg struct {
	slot   slot
	entry  *entry
	lines  []string
	upload string
	err    error
}

// New is an empty cache for the terminal that environ describes.
func New(environ []string) *Cache {
	c := &Cache{
		environ:  environ,
		terminal: Terminal{profile: colorprofile.Env(environ)},
		turns:    make(chan struct{}, decoders),
		lastID:   (1 + rand.Uint32N(127)) << 24, // the panes of one tmux share a terminal's image ids
	}
	c.entries, _ = simplelru.NewLRU(capacity, func(_ slot, e *entry) { // fails only for a capacity of 0
		e.cancel()
		c.version++
		if e.uploaded {
			c.unsent += c.terminal.free(e.id)
		}
	})
	return c
}

// Init asks the terminal what it can draw. Nothing waits for the answers.
func (c *Cache) Init() tea.Cmd {
	if uv.Environ(c.environ).Getenv("TERM_PROGRAM") == "Apple_Terminal" { // it has no graphics to ask about
		return nil
	}
	return tea.Raw(questions())
}

// Update must see every message. It takes the terminal's answers and the
// pictures that Load has drawn.
func (c *Cache) Update(msg tea.Msg) tea.Cmd {
	if msg, ok := msg.(drawnMsg); ok {
		if e, _ := c.entries.Peek(msg.slot); e != msg.entry {
			return c.send("")
		}
		msg.entry.lines, msg.entry.err, msg.entry.uploaded = msg.lines, msg.err, msg.upload != ""
		c.version++
		return c.send(msg.upload)
	}
	before := c.terminal
	cmd := c.terminal.learn(msg, c.environ)
	if c.terminal != before {
		c.entries.Purge()
		c.version++
	}
	return tea.Batch(cmd, c.send(""))
}

func (c *Cache) send(upload string) tea.Cmd {
	raw := c.unsent + upload
	if raw == "" {
		return nil
	}
	c.unsent = ""
	return tea.Raw(raw)
}

// Terminal is what the terminal has said of itself so far.
func (c *Cache) Terminal() Terminal { return c.terminal }

// Describe says how pictures are drawn here. It is right once Update has seen
// the answers to Init.
func (c *Cache) Describe() string { return c.terminal.Describe() }

// Version changes whenever Lines, Err or Terminal may answer differently.
func (c *Cache) Version() int { return c.version }

// Lines gives a picture as exactly rows lines of cols cells. It reports false
// if the picture is not ready, has failed, or cannot be shown without colour.
func (c *Cache) Lines(key string, cols, rows int) ([]string, bool) {
	e, ok := c.entries.Get(slot{key, cols, rows})
	if !ok || e.lines == nil {
		return nil, false
	}
	return e.lines, true
}

// Err says why a picture could not be loaded, if it could not.
func (c *Cache) Err(key string, cols, rows int) error {
	if e, ok := c.entries.Peek(slot{key, cols, rows}); ok {
		return e.err
	}
	return nil
}

// Load reads and decodes a picture, unless that is done or under way. Call it
// for each visible picture after every update: the cache may have dropped it.
func (c *Cache) Load(key string, cols, rows int, read func(context.Context) ([]byte, error)) tea.Cmd {
	box := c.terminal.Pixels(cols, rows)
	return c.Draw(key, cols, rows, func(ctx context.Context) (image.Image, error) {
		data, err := read(ctx)
		if err != nil {
			return nil, err
		}
		return encode.Decode(ctx, data, max(box.X, box.Y))
	})
}

// Draw is Load for a picture that the caller makes.
func (c *Cache) Draw(key string, cols, rows int, paint func(context.Context) (image.Image, error)) tea.Cmd {
	at := slot{key, cols, rows}
	if _, held := c.entries.Get(at); held || !c.terminal.Colour() || cols <= 0 || rows <= 0 {
		return nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	e, terminal := &entry{id: c.newID(), cancel: cancel}, c.terminal
	c.entries.Add(at, e)
	return func() tea.Msg {
		c.turns <- struct{}{}
		defer func() { <-c.turns }()
		if ctx.Err() != nil {
			return nil
		}
		msg := drawnMsg{slot: at, entry: e}
		var img image.Image
		if img, msg.err = paint(ctx); msg.err == nil {
			msg.lines, msg.upload, msg.err = terminal.draw(img, e.id, cols, rows)
		}
		return msg
	}
}

// newID is the next image id not in use. Only its low byte varies.
func (c *Cache) newID() uint32 {
	for held := c.entries.Values(); ; {
		c.lastID = c.lastID&^0xff | max(firstIndex, (c.lastID+1)&0xff)
		if !slices.ContainsFunc(held, func(e *entry) bool { return e.id == c.lastID }) {
			return c.lastID
		}
	}
}

// Forget drops a picture at every size. The next Update frees the terminal's copy.
func (c *Cache) Forget(key string) {
	for _, at := range c.entries.Keys() {
		if at.key == key {
			c.entries.Remove(at)
		}
	}
}

// Close stops all loading. Its command, which may be nil, frees the terminal's
// images; run it in sequence before tea.Quit.
func (c *Cache) Close() tea.Cmd {
	c.entries.Purge()
	return c.send("")
}
