//go:build unix

package undo_test

import (
	"context"
	"path/filepath"
	"testing"
	"time"

	"github.com/staple/staple/harness/undo"
	"github.com/staple/staple/internal/walk/walktest"
)

// BenchmarkLargeRepository reports, for 100,000 files, the first Prepare of a
// conversation and the wait before a tool, which must be under 100 ms.
func BenchmarkLargeRepository(b *testing.B) {
	ctx := context.Background()
	p := newProject(b, "git --version")
	p.root = walktest.Large(b)
	p.sh("git init -q; git config core.compression 1; git -c core.bigFileThreshold=1 add -A" + commit) // into a pack, as after a clone
	b.Run("first-prepare", func(b *testing.B) {
		for b.Loop() {
			p.dir = b.TempDir()
			undo.Open(p.root, p.dir).Prepare(ctx)
		}
		b.ReportMetric(float64(p.stored())/1e6, "MB-stored")
	})
	log := undo.Open(p.root, b.TempDir())
	log.Prepare(ctx)
	file := filepath.Join(p.root, "area0/part0/unit0/file0.go")
	for name, paths := range map[string][]string{"shell": nil, "edit": {file}} {
		b.Run(name, func(b *testing.B) {
			var before time.Duration
			for b.Loop() {
				start := time.Now()
				if err := log.Track(ctx, "t", func() { before += time.Since(start); p.sh("echo >> " + file) }, paths...); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(before.Seconds()*1000/float64(b.N), "ms-before-tool")
		})
	}
}
