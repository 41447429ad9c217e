package tui

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/colorprofile"

	"github.com/staple/staple/composer/clipboard"
	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/wire"
)

const (
	// framesPerSecond is Bubble Tea's most. While the screen is busy, a key's echo waits for the next frame.
	framesPerSecond = 120
	// shortID is as much of a conversation's id as tells it from all others.
	shortID = 8
)

// Run shows the screen until the user quits or ctx ends. However it ends, by a
// hang-up, a signal or a panic too, the terminal is restored and the draft saved.
func Run(ctx context.Context, cfg Config) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGHUP)
	defer stop()
	a := newApp(ctx, cfg)
	a.chat.scratch = filepath.Join(os.TempDir(), "staple-"+rand.Text())
	defer os.RemoveAll(a.chat.scratch)
	_, err := tea.NewProgram(a,
		tea.WithContext(ctx),
		tea.WithEnvironment(cfg.Environ),
		tea.WithInput(clipboard.Input(os.Stdin)),
		tea.WithFPS(framesPerSecond),
		tea.WithColorProfile(colorprofile.Env(cfg.Environ)), // detection would run `tmux info` before the first frame
	).Run()
	if unsaved := a.chat.composer.Close(); unsaved != nil {
		return fmt.Errorf("the draft was not saved: %w", unsaved)
	}
	if err = cmp.Or(a.chat.fatal, ctx.Err(), err); err != nil {
		return err
	}
	if id := a.chat.conv.agent.ID; id != "" {
		fmt.Println("To carry on: staple -r", plain.Line(wire.Cut(id, shortID)))
	}
	return nil
}
