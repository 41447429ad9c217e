package resample

import "math"

const (
	lobes = 3
	shift = 14 // weights are in units of 1<<shift, so that a pair of products fits the vector multipliers

	// The kernels take this many taps at a time.
	downStep   = 2
	acrossStep = 4
)

// A filter gives each output position a run of source positions and their weights.
type filter struct {
	size    int // of the source
	taps    int // in each run, padded with zero weights that may lie past the source's end
	starts  []int32
	weights []int16
}

func (f *filter) at(i int) []int16 { return f.weights[i*f.taps:][:f.taps] }

func (f *filter) end(i int) int { return min(int(f.starts[i])+f.taps, f.size) }

func newFilter(from, to, step int) filter {
	ratio := float64(from) / float64(to)
	stretch := max(ratio, 1)
	reach := lobes * stretch
	taps := min(int(math.Ceil(2*reach)), from)
	f := filter{size: from, taps: (taps + step - 1) / step * step, starts: make([]int32, to)}
	f.weights = make([]int16, to*f.taps)
	sums := make([]float64, taps)
	for i := range to {
		centre := (float64(i)+0.5)*ratio - 0.5
		start := max(0, int(math.Floor(centre-reach))+1)
		f.starts[i] = int32(start)
		run, total := sums[:min(taps, from-start)], 0.0
		for t := range run {
			total += lanczos((float64(start+t) - centre) / stretch)
			run[t] = total
		}
		// Rounding the running sum makes the weights add up to exactly one, so a flat area keeps its value.
		given := 0
		for t, sum := range run {
			due := int(math.Round(sum / total * (1 << shift)))
			f.at(i)[t], given = int16(due-given), due
		}
	}
	return f
}

func lanczos(x float64) float64 {
	switch x = math.Abs(x) * math.Pi; {
	case x == 0:
		return 1
	case x >= lobes*math.Pi:
		return 0
	}
	return lobes * math.Sin(x) * math.Sin(x/lobes) / (x * x)
}
