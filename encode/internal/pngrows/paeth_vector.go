//go:build amd64 || arm64

package pngrows

// paethKernel is paethPortable with a pixel's channels side by side, in SSE2
// or NEON. It takes no empty row and checks no bound.
//
//go:noescape
func paethKernel(row, src, above []byte, size int, left, corner, fill uint32)
