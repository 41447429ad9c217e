package composer

import (
	"bufio"
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/staple/staple/internal/sample"
)

func need(t *testing.T, programs ...string) {
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("%s is not installed", program)
		}
	}
}

func serve(t *testing.T, cmd *exec.Cmd) {
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
}

func TestX11Clipboard(t *testing.T) {
	t.Parallel()
	need(t, "Xvfb", "xclip")
	server := exec.Command("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "64x64x24")
	out, err := server.StdoutPipe()
	must(t, err)
	serve(t, server)
	number, err := bufio.NewReader(out).ReadString('\n')
	must(t, err)
	display := "DISPLAY=:" + strings.TrimSpace(number)
	put, get := []string{"xclip", "-selection", "clipboard", "-t"}, []string{"xclip", "-selection", "clipboard", "-out", "-t"}
	t.Run("alone", func(t *testing.T) { useClipboard(t, put, get, display) })
	t.Run("with a Wayland that has gone", func(t *testing.T) {
		environ := []string{display, "XDG_RUNTIME_DIR=" + t.TempDir(), "WAYLAND_DISPLAY=gone"}
		term := launch(t, t.TempDir(), environ...)
		copyTo(t, put, get, environ, "UTF8_STRING", []byte("by way of xclip"))
		term.Press("ctrl+v")
		term.WaitFor("│ by way of xclip")
	})
}

func TestWaylandClipboard(t *testing.T) {
	t.Parallel()
	need(t, "sway", "wl-copy", "wl-paste")
	runtime, err := os.MkdirTemp("", "sway") // a socket's path must be short
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(runtime) })
	config := filepath.Join(runtime, "config")
	must(t, os.WriteFile(config, []byte("xwayland disable\n"), 0o644))
	server := exec.Command("sway", "--config", config)
	server.Env = []string{"XDG_RUNTIME_DIR=" + runtime, "WLR_BACKENDS=headless", "WLR_RENDERER=pixman", "WLR_LIBINPUT_NO_DEVICES=1"}
	if os.Getuid() == 0 { // sway will not run as root
		const nobody = 65534
		must(t, os.Chown(runtime, nobody, nobody))
		server.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	serve(t, server)
	eventually(t, "sway", func() bool { _, err := os.Stat(filepath.Join(runtime, "wayland-1")); return err == nil })
	useClipboard(t, []string{"wl-copy", "--type"}, []string{"wl-paste", "--no-newline", "--type"}, "XDG_RUNTIME_DIR="+runtime, "WAYLAND_DISPLAY=wayland-1")
}

func command(words, environ []string, mime string) *exec.Cmd {
	cmd := exec.Command(words[0], append(slices.Clone(words[1:]), mime)...)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH")}, environ...)
	return cmd
}

func awaitClipboard(t *testing.T, get, environ []string, mime string, data []byte) {
	t.Helper()
	eventually(t, "the clipboard", func() bool { out, _ := command(get, environ, mime).Output(); return bytes.Equal(out, data) })
}

func copyTo(t *testing.T, put, get, environ []string, mime string, data []byte) {
	t.Helper()
	cmd := command(put, environ, mime)
	cmd.Stdin = bytes.NewReader(data)
	must(t, cmd.Run())
	awaitClipboard(t, get, environ, mime, data)
}

func useClipboard(t *testing.T, put, get []string, environ ...string) {
	term := launch(t, t.TempDir(), environ...)
	term.Press("ctrl+v")
	term.WaitFor("the clipboard has no file, image or text")

	png := sample.Noise(1, 600, 600)
	copyTo(t, put, get, environ, "image/png", png)
	term.Press("ctrl+v")
	term.WaitFor("▣ image-1.png")

	folder := t.TempDir()
	must(t, os.WriteFile(filepath.Join(folder, "my notes.txt"), []byte("notes"), 0o600))
	must(t, os.WriteFile(filepath.Join(folder, "b.txt"), []byte("b"), 0o600))
	copyTo(t, put, get, environ, "text/uri-list", []byte("file://"+folder+"/my%20notes.txt\r\nfile://"+folder+"/b.txt\r\n"))
	term.Paste("")
	term.WaitFor("▤ my notes.txt", "▤ b.txt")

	copyTo(t, put, get, environ, "image/png", []byte("stale text under an image's label"))
	term.Press("ctrl+v")
	term.WaitFor("the clipboard has no file, image or text")

	copyTo(t, put, get, environ, "UTF8_STRING", []byte("naïve\ttext"))
	term.Press("alt+v")
	term.WaitFor("│ naïve→text")
	term.Type("!")
	term.Press("ctrl+o")
	term.WaitFor("Copied.")
	awaitClipboard(t, get, environ, "UTF8_STRING", []byte("naïve\ttext!"))
	term.Press("enter")
	term.WaitFor("image-1.png "+digest(png), "my notes.txt "+digest([]byte("notes")))
}
