//go:build unix

package termtest_test

import (
	"os/exec"
	"testing"

	"github.com/staple/staple/internal/termtest"
)

func TestDrivesAProgramAndReadsItsScreen(t *testing.T) {
	script := `echo ready; read name; stty size; echo "  hello, $name"; exit 3`
	term := termtest.Start(t, exec.Command("sh", "-c", script), termtest.Options{})
	term.WaitFor("ready")
	term.Resize(50, 10)
	term.Type("you")
	term.Press("enter")
	term.WaitFor("10 50")
	if x, y := term.Locate("hello, you"); x != 2 || y != 3 {
		t.Errorf("the greeting is at %d,%d; want 2,3", x, y)
	}
	if status := term.Wait(); status != 3 {
		t.Errorf("exit status %d; want 3", status)
	}
}
