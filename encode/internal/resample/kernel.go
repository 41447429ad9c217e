package resample

// downBlock is how many bytes the vector versions of down take at a time.
const downBlock = 32

// down sets each byte of dst to the weighted sum of that column of rows.
func down(dst []byte, rows [][]byte, weights []int16) {
	done := 0
	if hasVector && len(dst) >= downBlock {
		done = len(dst) / downBlock * downBlock
		downVector(dst[:done], rows, weights)
	}
	downPortable(dst, rows, weights, done)
}

// across sets each pixel of dst to the weighted sum of its run of pixels in
// src, which must have room for f.taps pixels past its last.
func across(dst, src []byte, f *filter) {
	dst, src = dst[:4*len(f.starts)], src[:4*(f.size+f.taps)]
	if hasVector {
		acrossVector(dst, src, f.starts, f.weights, f.taps)
	} else {
		acrossPortable(dst, src, f)
	}
}

func downPortable(dst []byte, rows [][]byte, weights []int16, from int) {
	for x := from; x < len(dst); x++ {
		var sum int32
		for t, weight := range weights {
			sum += int32(weight) * int32(rows[t][x])
		}
		dst[x] = narrow(sum)
	}
}

func acrossPortable(dst, src []byte, f *filter) {
	for x, start := range f.starts {
		var sums [4]int32
		for t, weight := range f.at(x) {
			for c, value := range src[4*(int(start)+t):][:4] {
				sums[c] += int32(weight) * int32(value)
			}
		}
		for c, sum := range sums {
			dst[4*x+c] = narrow(sum)
		}
	}
}

func narrow(sum int32) byte { return byte(min(max((sum+1<<(shift-1))>>shift, 0), 255)) }
