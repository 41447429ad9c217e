package e2e

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/staple/staple/harness/model/modeltest"
	"github.com/staple/staple/internal/sample"
	"github.com/staple/staple/internal/termtest"
)

// inOwnMounts runs the test again in a mount namespace of its own, and reports
// whether this is that second run.
func inOwnMounts(t *testing.T) bool {
	const inside = "STAPLE_TEST_OWN_MOUNTS"
	if os.Getenv(inside) != "" {
		return true
	}
	t.Parallel()
	cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), inside+"=1", "STAPLE_TEST_BINARY="+binary)
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	switch out, err := cmd.CombinedOutput(); {
	case cmd.Process == nil || bytes.Contains(out, []byte("--- SKIP")):
		t.Skipf("this system allows no mounts in a user namespace: %v\n%s", err, out)
	case err != nil:
		t.Errorf("%v\n%s", err, out)
	}
	return false
}

// A disk is a small file system under Staple's home.
type disk struct {
	t   *testing.T
	dir string
}

func (w *world) smallDisk() disk {
	if err := os.Mkdir(w.data, 0o700); err != nil {
		w.t.Fatal(err)
	}
	if err := syscall.Mount("tmpfs", w.data, "tmpfs", 0, "size=16m"); err != nil {
		w.t.Skip(err)
	}
	w.t.Cleanup(func() { _ = syscall.Unmount(w.data, syscall.MNT_DETACH) })
	return disk{w.t, w.data}
}

// leave fills the disk, but for so many bytes.
func (d disk) leave(free int64) {
	filler := filepath.Join(d.dir, "filler")
	if err := os.WriteFile(filler, make([]byte, 17<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		d.t.Errorf("filling the disk: %v", err)
	}
	if info, err := os.Stat(filler); err != nil || os.Truncate(filler, max(0, info.Size()-free)) != nil {
		d.t.Errorf("freeing the disk: %v", err)
	}
}

func (d disk) empty() { d.leave(16 << 20) }

func (d disk) remount(flags uintptr) {
	if err := syscall.Mount("", d.dir, "", syscall.MS_REMOUNT|flags, ""); err != nil {
		d.t.Fatal(err)
	}
}

const diskFull = "no space left on device"

// The disk fills at each point in turn of creating the store, keeping a file,
// journaling, staging and answering.
func TestAFullDiskIsNamedWhereverItStrikes(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	w := newWorld(t)
	d := w.smallDisk()
	log := bytes.Repeat([]byte("a line\n"), 20_000)
	w.write("big.log", log)
	w.write("a.png", sample.Noise(1, 60, 60))
	failures := 0
	for free := int64(0); ; free += 32 << 10 {
		d.leave(free)
		got := w.try("", "run", "look", "-a", "big.log", "-a", "a.png")
		d.empty()
		if got.status == 0 && got.stderr == "" {
			break
		}
		if failures++; !strings.Contains(got.stderr, diskFull) {
			t.Errorf("with %d bytes free: %+v", free, got)
		}
		if w.output("history") != "" {
			out := t.TempDir()
			w.output("show", "--save", out)
			if saved, _ := os.ReadFile(filepath.Join(out, "big.log")); !bytes.Equal(saved, log) {
				t.Errorf("with %d bytes free a message was stored without its file", free)
			}
			w.output("run", "-c", "hello")
		}
		w.output("run", "hello")
		entries, _ := os.ReadDir(w.data)
		for _, entry := range entries {
			_ = os.RemoveAll(filepath.Join(w.data, entry.Name()))
		}
	}
	if failures < 5 {
		t.Errorf("only %d runs met a full disk", failures)
	}
}

func TestADiskThatFillsDuringAnAnswerEndsTheTurnAndSaysWhy(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	w := newWorld(t)
	d := w.smallDisk()
	shown := make(chan struct{})
	w.model.Reply(modeltest.Say("So far"), modeltest.Wait(shown), modeltest.Say(strings.Repeat(" more", 50_000)))
	term := termtest.Start(t, w.command("run", "hi"), termtest.Options{Width: 400, Height: 20})
	term.WaitFor("So far")
	d.leave(0)
	close(shown)
	if term.WaitFor(diskFull); term.Wait() != 1 {
		t.Error("the run did not fail")
	}
	d.empty()
	if w.output("run", "-c", "hello") != "OK.\n" || !strings.HasPrefix(w.stored()[1].Words(), "So far") {
		t.Error("the words that were shown are lost")
	}
}

func TestTheScreenKeepsAMessageThatAFullDiskRefuses(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	w := newWorld(t)
	d := w.smallDisk()
	w.output("run", "first")
	term := w.screenOn(termtest.Options{Width: 250, Height: 30}, "-c")
	term.WaitFor("OK.")
	d.leave(0)
	term.Type("second")
	term.WaitFor("│ second")
	term.Press("enter")
	term.WaitFor("Not sent", diskFull, "│ second")
	d.empty()
	w.model.Reply(modeltest.Say("Room again."))
	term.Press("enter")
	term.WaitFor("Room again.")
	if got := said(w.stored()); !slices.Equal(got, []string{"first", "second"}) {
		t.Errorf("stored %q", got)
	}
}

func TestAReadOnlyHomeIsNamedAndNothingIsSent(t *testing.T) {
	if !inOwnMounts(t) {
		return
	}
	w := newWorld(t)
	d := w.smallDisk()
	d.remount(syscall.MS_RDONLY)
	w.fails(1, "read-only", "run", "first")
	d.remount(0)
	w.output("run", "first")

	d.remount(syscall.MS_RDONLY)
	w.fails(1, "read-only", "run", "-c", "second")
	w.fails(0, "", "fit", w.write("a.gif", sample.GIF(2)))
	term := termtest.Start(t, w.command("-c"), termtest.Options{Width: 400, Height: 20})
	if term.WaitFor("read-only", "STAPLE_HOME"); term.Wait() != 1 {
		t.Error("the screen did not fail")
	}
	d.remount(0)
	if got := said(w.stored()); !slices.Equal(got, []string{"first"}) || len(w.model.Requests()) != 1 {
		t.Errorf("stored %q after %d model calls", got, len(w.model.Requests()))
	}
}
