package tui

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"github.com/staple/staple/client"
	"github.com/staple/staple/internal/termtest"
)

// The test binary runs the screen when this variable names a drafts folder.
const childVariable = "STAPLE_TEST_DRAFTS"

// faulty never answers, and panics once it has been asked before.
type faulty chan struct{}

func (f faulty) RoundTrip(r *http.Request) (*http.Response, error) {
	select {
	case f <- struct{}{}:
	default:
		panic("a fault")
	}
	<-r.Context().Done()
	return nil, r.Context().Err()
}

func TestMain(m *testing.M) {
	drafts := os.Getenv(childVariable)
	if drafts == "" {
		os.Exit(m.Run())
	}
	service, err := client.New("http://localhost", "", client.Options{Transport: make(faulty, 1)})
	if err != nil || Run(context.Background(), Config{Client: service, Directory: drafts, Drafts: drafts, Environ: os.Environ()}) != nil {
		os.Exit(1)
	}
}

func TestPanicRestoresTheTerminalAndKeepsTheDraft(t *testing.T) {
	drafts := t.TempDir()
	start := func() *termtest.Term {
		cmd := exec.Command(os.Args[0])
		cmd.Env = []string{childVariable + "=" + drafts, "TERM=xterm-256color"}
		term := termtest.Start(t, cmd, termtest.Options{})
		term.WaitFor("staple")
		return term
	}
	term := start()
	term.Type("typed before the service answers")
	term.WaitFor("│ typed before the service answers")
	term.Press("ctrl+r")
	if status := term.Wait(); status != 1 || !strings.Contains(term.Raw(), "a fault") {
		t.Fatalf("exit status %d:\n%s", status, term.Screen())
	}
	for _, reset := range []string{ansi.ResetModeAltScreenSaveCursor, ansi.ResetModeMouseButtonEvent, ansi.ResetModeBracketedPaste} {
		if !strings.Contains(term.Raw(), reset) {
			t.Errorf("%q was not sent", reset)
		}
	}
	start().WaitFor("│ typed before the service answers")
}
