//go:build unix

package composer

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"

	"github.com/staple/staple/composer/clipboard"
	"github.com/staple/staple/internal/picture"
	"github.com/staple/staple/internal/termtest"
	"github.com/staple/staple/internal/theme"
)

// TestMain lets the test binary stand as a program that is only a composer.
func TestMain(m *testing.M) {
	folder := os.Getenv("COMPOSER_TEST_DRAFTS")
	if folder == "" {
		os.Exit(m.Run())
	}
	h := &host{Model: New(Config{Theme: theme.New(true), Pictures: picture.New(nil), Drafts: folder, Key: "one", Environ: os.Environ()})}
	if _, err := tea.NewProgram(h, tea.WithInput(clipboard.Input(os.Stdin))).Run(); err != nil {
		fmt.Println(err)
	}
}

// A host prints a digest of each message, and acknowledges none.
type host struct {
	*Model
	log string
}

func (h *host) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case SendMsg:
		h.log += "key " + msg.Key + "\nwords " + digest([]byte(msg.Words)) + "\n"
		for _, file := range msg.Files {
			h.log += file.Name + " " + digest(file.Data) + "\n"
		}
	case tea.KeyPressMsg:
		switch msg.String() {
		case "ctrl+o":
			return h, h.Copy(h.Words())
		case "ctrl+r":
			return h, h.Screenshot()
		}
	}
	return h, h.Model.Update(msg)
}

func (h *host) View() tea.View {
	view := tea.NewView(h.log + h.Model.View())
	view.AltScreen = true
	return view
}

func digest(data []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(data)) }

// launch gives the program only this environment, so it cannot reach the
// clipboard of whoever runs the tests.
func launch(t *testing.T, folder string, environ ...string) *termtest.Term {
	cmd := exec.Command(os.Args[0])
	cmd.Env = append([]string{"COMPOSER_TEST_DRAFTS=" + folder, "TERM=xterm-256color", "PATH=" + os.Getenv("PATH")}, environ...)
	term := termtest.Start(t, cmd, termtest.Options{})
	term.WaitFor("╰─")
	return term
}

func sentKey(screen string) string {
	_, rest, _ := strings.Cut(screen, "key ")
	return strings.Fields(rest)[0]
}
