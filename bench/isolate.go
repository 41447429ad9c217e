//go:build linux

package main

import (
	"errors"
	"fmt"
	"log"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
)

// scratchVariable names the run's folder, and tells the isolated copy of this program what it is.
const scratchVariable = "STAPLE_BENCH_SCRATCH"

// isolate builds Staple, then runs this program again in a network namespace
// of its own, where nothing that it starts can reach another machine.
func isolate(o options) error {
	dir, err := os.MkdirTemp("", "staple-bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	signal.Notify(make(chan os.Signal, 1), os.Interrupt) // the children end, and this process clears up
	if o.staple == "" {
		log.Print("go install")
		install := exec.Command("go", "install", "github.com/staple/staple")
		install.Env, install.Stderr = append(os.Environ(), "GOBIN="+dir), os.Stderr
		if err := install.Run(); err != nil {
			return fmt.Errorf("build Staple: %w", err)
		}
	}
	again := exec.Command("/proc/self/exe", os.Args[1:]...)
	again.Env, again.Stdout, again.Stderr = append(os.Environ(), scratchVariable+"="+dir), os.Stdout, os.Stderr
	again.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	if err := again.Start(); err != nil {
		return fmt.Errorf("the benchmark needs unprivileged user namespaces, to keep peers off the network: %w", err)
	}
	return again.Wait()
}

// settleIn raises loopback in the new namespace, and adopts the daemons that peers will start.
func settleIn() error {
	for _, link := range must(net.Interfaces()) {
		if link.Flags&(net.FlagUp|net.FlagLoopback) == net.FlagUp {
			return fmt.Errorf("%s is up, so this is no namespace of the benchmark's; unset %s", link.Name, scratchVariable)
		}
	}
	interrupt := make(chan os.Signal, 1)
	signal.Notify(interrupt, os.Interrupt, syscall.SIGTERM)
	go func() {
		<-interrupt
		endChildren()
		os.Exit(1)
	}()
	socket, loopback := must(unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)), must(unix.NewIfreq("lo"))
	defer unix.Close(socket)
	loopback.SetUint16(unix.IFF_UP)
	return errors.Join(unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback), unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}
