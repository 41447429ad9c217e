//go:build amd64 || arm64

package resample

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

var hasVector = runtime.GOARCH == "arm64" || cpu.X86.HasAVX2

// Neither takes an empty dst, and neither checks a bound.

//go:noescape
func downVector(dst []byte, rows [][]byte, weights []int16)

//go:noescape
func acrossVector(dst, src []byte, starts []int32, weights []int16, taps int)
