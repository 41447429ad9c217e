//go:build unix

package encode

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestAFIFOIsRefusedWithoutWaitingForAWriter(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := Fit(t.Context(), Input{Path: path}); err == nil || !strings.Contains(err.Error(), "pipe: it is not a regular file") {
		t.Fatal(err)
	}
}
