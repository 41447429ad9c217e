//go:build unix

package walktest

import (
	"syscall"
	"time"
)

// CPU is the processor time used so far by this process and its ended children.
// Unlike the clock, it can be compared on a busy machine.
func CPU() (used time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		if syscall.Getrusage(who, &usage) == nil {
			used += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
		}
	}
	return used
}
