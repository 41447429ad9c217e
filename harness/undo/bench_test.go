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
		used := walktest.CPU()
		for b.Loop() {
			p.dir = b.TempDir()
			undo.Open(p.root, p.dir).Prepare(ctx)
		}
		b.ReportMetric(float64(p.stored())/1e6, "MB-stored")
		b.ReportMetric((walktest.CPU()-used).Seconds()*1000/float64(b.N), "cpu-ms")
	})
	log := undo.Open(p.root, b.TempDir())
	file := filepath.Join(p.root, "area0/part0/unit0/file0.go")
	for _, c := range []struct {
		name, user string // what the user does while the model thinks
		paths      []string
	}{{"edit", "", []string{file}}, {"shell", "", nil}, {"shell-after-user-edit", "echo >> " + file, nil}} {
		b.Run(c.name, func(b *testing.B) {
			var before, cpu time.Duration
			for b.Loop() {
				log.Prepare(ctx)
				p.sh(c.user)
				start, used := time.Now(), walktest.CPU()
				if err := log.Track(ctx, "t", func() {
					before, cpu = before+time.Since(start), cpu+walktest.CPU()-used
					p.sh("echo >> " + file)
				}, c.paths...); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(before.Seconds()*1000/float64(b.N), "ms-before-tool")
			b.ReportMetric(cpu.Seconds()*1000/float64(b.N), "cpu-ms-before-tool")
		})
	}
}
