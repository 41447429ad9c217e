//go:build linux

package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/disintegration/imaging"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/internal/sample"
)

//go:embed sharp.mjs
var sharpScript []byte

// A fitting is what one way of fitting an image took and made.
type fitting struct{ ms, ssim, kilobytes float64 }

// fitRows set Staple's whole process beside sharp in a warm one.
func fitRows(b *bench) {
	const usualEffort, leastEffort = 4, 0
	a := b.newStaple()
	for _, c := range []struct {
		name, label string
		ratio       float64
	}{{shot4K, "4K PNG", 0.5}, {shot5K, "5K PNG", 0.5}, {photo, "12 MP JPEG", 2.0 / 3}} {
		source, out := b.image(c.name), b.folder()
		output(a.command("fit", source, "--out", out))
		took := timed(3*b.runs, func() { output(a.command("fit", source)) })
		ours := judge(took, source, must(filepath.Glob(out + "/*"))[0])
		usual, fastest := b.sharp(source, usualEffort), b.sharp(source, leastEffort)

		what := "`staple fit`, " + c.label
		b.waits.add(what, ours.ms, "ms").beside("sharp", usual.ms).atMostTimes(c.ratio)
		b.waits.add(what, ours.ms, "ms").beside("sharp at effort 0", fastest.ms)
		b.waits.add("Its SSIM", ours.ssim, "SSIM").beside("sharp", usual.ssim).want("within 0.001", ours.ssim-usual.ssim+0.001)
		b.waits.add("Its size", ours.kilobytes, "KB").beside("sharp", usual.kilobytes)
		if peak := b.waits.add("Its peak memory", peakOf(a.command("fit", source)), "MB"); c.name != photo {
			peak.atMost(64)
		}
	}
}

func (b *bench) sharp(source string, effort int) fitting {
	if b.peer("node_modules/sharp") == "" {
		return fitting{math.NaN(), math.NaN(), math.NaN()}
	}
	var took samples
	result := b.file("sharp.webp", nil)
	node := exec.Command("node", b.file("sharp.mjs", sharpScript), b.peers, strconv.Itoa(effort), strconv.Itoa(2*b.runs-1), source, result)
	check(json.Unmarshal(output(node), &took))
	return judge(took.median(), source, result)
}

// judge compares a result with imaging's Lanczos at the same size.
func judge(ms float64, source, result string) fitting {
	data := must(os.ReadFile(result))
	got := must(encode.Decode(context.Background(), data, 0))
	want := imaging.Resize(must(imaging.Open(source, imaging.AutoOrientation(true))), got.Rect.Dx(), got.Rect.Dy(), imaging.Lanczos)
	return fitting{ms, sample.SSIM(got, want), float64(len(data)) / 1000}
}
