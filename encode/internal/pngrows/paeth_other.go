//go:build !amd64 && !arm64

package pngrows

var paethKernel = paethPortable
