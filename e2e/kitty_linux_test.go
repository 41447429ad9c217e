package e2e

import (
	"bufio"
	"bytes"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/staple/staple/internal/sample"
)

func TestAScreenshotIsPastedThroughKittyAndSSH(t *testing.T) {
	var major, minor int
	version, _ := exec.Command("kitty", "--version").Output()
	if _, err := fmt.Sscanf(string(version), "kitty %d.%d", &major, &minor); err != nil || major == 0 && minor < 28 {
		t.Skip("needs kitty 0.28 or later")
	}
	for _, program := range []string{"Xvfb", "xclip", "xdotool", "/usr/sbin/sshd"} {
		if _, err := exec.LookPath(program); err != nil {
			t.Skipf("needs %s", program)
		}
	}
	w := newWorld(t)
	d := newDesktop(t)
	image := sample.Screenshot(1, 1280, 720)
	d.keep("xclip", "-quiet", "-selection", "clipboard", "-t", "image/png", w.write("shot.png", image))

	remote := w.write("remote.sh", fmt.Appendf(nil, "cd %q && exec env '%s' TERM=xterm-kitty %q", w.project, strings.Join(w.env, "' '"), binary))
	d.keep(append(append([]string{"kitty", "--config=NONE", "-o", "clipboard_control=read-clipboard"}, d.ssh(w.home)...), "sh", remote)...)
	d.await("the screen", func() bool {
		return d.command("xdotool", "search", "--name", "^staple", "windowfocus", "--sync").Run() == nil
	})
	d.run("xdotool", "key", "ctrl+v", "type", "look")
	d.run("xdotool", "sleep", "0.3", "key", "Return")
	d.await("the request", func() bool { return len(w.model.Requests()) > 0 })
	if files := w.model.Last().Files(); len(files) != 1 || !bytes.Equal(files[0].Data, image) {
		t.Errorf("the model got %d files, and not the clipboard's image", len(files))
	}
}

// A desktop is an X server of the test's own.
type desktop struct {
	t       *testing.T
	display string
}

func newDesktop(t *testing.T) *desktop {
	d := &desktop{t: t}
	server := d.command("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", "1024x768x24")
	out, _ := server.StdoutPipe()
	d.start(server)
	number, _ := bufio.NewReader(out).ReadString('\n')
	d.display = ":" + strings.TrimSpace(number)
	return d
}

func (d *desktop) command(argv ...string) *exec.Cmd {
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = append(os.Environ(), "DISPLAY="+d.display, "LIBGL_ALWAYS_SOFTWARE=1")
	return cmd
}

func (d *desktop) run(argv ...string) {
	if out, err := d.command(argv...).CombinedOutput(); err != nil {
		d.t.Fatalf("%q: %v\n%s", argv, err, out)
	}
}

// keep runs a program until the test ends.
func (d *desktop) keep(argv ...string) { d.start(d.command(argv...)) }

func (d *desktop) start(cmd *exec.Cmd) {
	if err := cmd.Start(); err != nil {
		d.t.Fatal(err)
	}
	d.t.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
}

func (d *desktop) await(what string, done func() bool) {
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			d.t.Fatalf("waited in vain for %s", what)
		}
	}
}

// ssh starts an sshd on loopback with a key of its own, and returns the command that logs in.
func (d *desktop) ssh(dir string) []string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	me, userErr := user.Current()
	if err != nil || userErr != nil {
		d.t.Fatal(err, userErr)
	}
	listener.Close()
	key, address := filepath.Join(dir, "key"), listener.Addr().String()
	d.run("ssh-keygen", "-q", "-N", "", "-t", "ed25519", "-f", key)
	d.keep("/usr/sbin/sshd", "-D", "-f", os.DevNull, "-h", key, "-oListenAddress="+address, "-oAuthorizedKeysFile="+key+".pub",
		"-oStrictModes=no", "-oPasswordAuthentication=no", "-oPidFile=none")
	return []string{"ssh", "-t", "-F", os.DevNull, "-i", key, "-oStrictHostKeyChecking=no", "-oUserKnownHostsFile=" + os.DevNull,
		"-oConnectionAttempts=10", "ssh://" + me.Username + "@" + address}
}
