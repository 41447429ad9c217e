//go:build !amd64 && !arm64

package resample

const hasVector = false

func downVector([]byte, [][]byte, []int16) { panic("no vector kernel") }

func acrossVector([]byte, []byte, []int32, []int16, int) { panic("no vector kernel") }
