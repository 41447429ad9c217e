//go:build linux

package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// One program is timed at once, so all that descends from the benchmark belongs to it.

const mebibyte = 1 << 20

func descendants() []procfs.Proc {
	children := map[int][]procfs.Proc{}
	for _, p := range must(procfs.AllProcs()) {
		if stat, err := p.Stat(); err == nil {
			children[stat.PPID] = append(children[stat.PPID], p)
		}
	}
	found := children[os.Getpid()]
	for i := 0; i < len(found); i++ {
		found = append(found, children[found[i].PID]...)
	}
	return found
}

// endChildren kills all that the benchmark has started, daemons included.
func endChildren() {
	for left := descendants(); left != nil; left = descendants() {
		for _, p := range left {
			_ = unix.Kill(p.PID, unix.SIGKILL) // it may have ended
			_, _ = unix.Wait4(p.PID, nil, 0, nil)
		}
	}
}

// cpuUsed is the processor time of the living descendants and of the children that they have reaped.
func cpuUsed() (used time.Duration) {
	const tick = 10 * time.Millisecond
	for _, p := range descendants() {
		var own unix.Timespec
		_ = unix.ClockGettime(int32(^p.PID<<3|2), &own) // the id that clock_getcpuclockid(3) gives
		stat, _ := p.Stat()
		used += time.Duration(own.Nano()) + time.Duration(stat.CUTime+stat.CSTime)*tick
	}
	return used
}

// memoryUsed is the descendants' proportional set size, in MiB.
func memoryUsed() (used float64) {
	for _, p := range descendants() {
		rollup, _ := p.ProcSMapsRollup()
		used += float64(rollup.Pss) / mebibyte
	}
	return used
}

// wakeUps counts the times that a descendant's thread has gone back to sleep.
func wakeUps() (count int64) {
	for _, p := range descendants() {
		threads, _ := procfs.AllThreads(p.PID)
		for _, thread := range threads {
			status, _ := thread.NewStatus()
			count += int64(status.VoluntaryCtxtSwitches)
		}
	}
	return count
}

// peakMemory is the most that a process has held resident, in MB, or 0 once it has ended.
func peakMemory(pid int) float64 {
	p, err := procfs.NewProc(pid)
	if err != nil {
		return 0
	}
	status, _ := p.NewStatus()
	return float64(status.VmHWM) / 1e6
}

// peakOf runs cmd and watches its peakMemory. The figure that wait(2) gives
// would include the benchmark's own memory, from before the exec.
func peakOf(cmd *exec.Cmd) (peak float64) {
	check(cmd.Start())
	for now := peakMemory(cmd.Process.Pid); now > 0; now = peakMemory(cmd.Process.Pid) {
		peak = now
		time.Sleep(200 * time.Microsecond)
	}
	check(cmd.Wait())
	return peak
}

// output runs a command that must succeed.
func output(cmd *exec.Cmd) []byte {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		panic(fmt.Sprintf("%s: %v\n%s", cmd, err, &stderr))
	}
	return out
}
