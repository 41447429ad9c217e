//go:build unix

package tools_test

import (
	"os/exec"
	"testing"
	"time"

	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/internal/walk/walktest"
)

func reportCPU(b *testing.B, since time.Duration) {
	b.ReportMetric((walktest.CPU()-since).Seconds()*1000/float64(b.N), "cpu-ms")
}

// BenchmarkSearch times each pattern on 100,000 files, beside ripgrep if it is installed.
func BenchmarkSearch(b *testing.B) {
	w := newBench(b, func(w *tools.Workspace) { w.Project = walktest.Large(b) })
	w.run("search", input{Pattern: "absent"}) // a first read also pays for writing each access time
	for _, c := range []struct{ name, pattern string }{
		{"literal", "NeedleHandler"},
		{"any-case", "(?i)needlehandler"},
		{"alternatives", "NeedleHandler|TODO|FIXME"},
		{"common-literal", `func \w+\(\) \{`},
		{"no-literal", `\d{4}\W\d\d`},
		{"many-matches", `err != nil`},
	} {
		b.Run(c.name+"/staple", func(b *testing.B) {
			defer reportCPU(b, walktest.CPU())
			for b.Loop() {
				w.contains(w.run("search", input{Pattern: c.pattern}).Text, ".go\n")
			}
		})
		b.Run(c.name+"/ripgrep", func(b *testing.B) {
			defer reportCPU(b, walktest.CPU())
			for b.Loop() {
				if _, err := exec.Command("rg", "--line-number", "--hidden", "--no-require-git", c.pattern, w.Project).Output(); err != nil {
					b.Skip(err)
				}
			}
		})
	}
}

// BenchmarkShell times the sandbox's start, and a stop, which must take under 100 ms.
func BenchmarkShell(b *testing.B) {
	w := newBench(b)
	w.needsSandbox()
	w.repository()
	b.Run("start", func(b *testing.B) {
		for b.Loop() {
			w.output("true")
		}
	})
	b.Run("stop", func(b *testing.B) {
		var worst time.Duration
		for b.Loop() {
			took, _ := stopped(w)
			worst = max(worst, took)
		}
		b.ReportMetric(worst.Seconds()*1000, "worst-ms")
	})
}
