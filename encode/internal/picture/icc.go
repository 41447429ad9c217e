package picture

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/kovidgoyal/imaging/prism/meta/icc"
)

// fromProfile returns what converts pixels of 3 channels and alpha, or of 4
// inks, to NRGBA in place. It is nil for sRGB, and for a profile that cannot
// be used: as in a browser, that leaves the picture as it is.
func fromProfile(data []byte, channels int) (convert func(pix []byte)) {
	if !isBounded(data) {
		return nil
	}
	defer func() {
		if recover() != nil {
			convert = nil
		}
	}()
	profile, err := icc.DecodeProfile(bytes.NewReader(data))
	if err != nil || channels == 3 && profile.Header.DataColorSpace != icc.ColorSpaceRGB {
		return nil
	}
	pipeline, err := profile.CreateTransformerToSRGB(icc.RelativeColorimetricRenderingIntent, true, channels, true, false, true)
	if err != nil {
		return nil
	}
	exact := exactly(pipeline, channels)
	if channels == 4 {
		return exact
	}

	// The pipeline takes a hundred times as long as tables, so they are used wherever they give its results.
	probes := probeColours()
	want, got := slices.Clone(probes), slices.Clone(probes)
	if exact(want); alike(want, probes) {
		return nil
	}
	quick := measureShaper(pipeline).conversion()
	if quick(got); alike(want, got) {
		return quick
	}
	return exact
}

// isBounded reports whether the counts that the parser allocates by, unchecked, lie within the profile.
func isBounded(profile []byte) bool {
	const tableAt = 132
	if len(profile) < tableAt || len(profile) > maxMetadata {
		return false
	}
	field := func(at int) int64 { return int64(binary.BigEndian.Uint32(profile[at:])) }
	size, tags := int64(len(profile)), field(tableAt-4)
	if tableAt+12*tags > size {
		return false
	}
	for tag := range int(tags) {
		if at := tableAt + 12*tag; field(at+4) < tableAt+12*tags || field(at+4)+field(at+8) > size {
			return false
		}
	}
	for at := 0; at+12 <= len(profile); at++ {
		if string(profile[at:at+4]) == "curv" && field(at+8) > size {
			return false
		}
	}
	return true
}

func exactly(pipeline *icc.Pipeline, channels int) func(pix []byte) {
	return func(pix []byte) {
		defer func() { _ = recover() }() // it runs on goroutines of its own, and a bad table must not end the program
		in, out := make([]float64, 4), make([]float64, 4)
		var from, to [4]byte
		for i := 0; i < len(pix); i += 4 {
			if pixel := [4]byte(pix[i:]); pixel != from || i == 0 {
				for c := range channels {
					in[c] = float64(pixel[c]) / 255
				}
				pipeline.TransformGeneral(out, in)
				from, to = pixel, [4]byte{clamp(int(out[0]*255 + 0.5)), clamp(int(out[1]*255 + 0.5)), clamp(int(out[2]*255 + 0.5)), 255}
			}
			copy(pix[i:], to[:channels])
		}
	}
}

// measureShaper reads the curve off the greys, and the matrix off steps from mid-grey, where nothing clips.
func measureShaper(pipeline *icc.Pipeline) *shaper {
	light := func(in [3]int) [3]float64 {
		r, g, b := pipeline.Transform(float64(in[0])/255, float64(in[1])/255, float64(in[2])/255)
		return [3]float64{toLinear(r), toLinear(g), toLinear(b)}
	}
	var m shaper
	for v := range m.curve {
		m.curve[v] = light([3]int{v, v, v})[1]
	}
	const grey, step = 128, 32
	base := light([3]int{grey, grey, grey})
	for from := range 3 {
		in := [3]int{grey, grey, grey}
		in[from] += step
		for to, value := range light(in) {
			m.matrix[to][from] = (value - base[to]) / (m.curve[grey+step] - m.curve[grey])
		}
	}
	return &m
}

func probeColours() (pix []byte) {
	levels := []byte{0, 40, 100, 170, 255}
	for i := range 125 {
		pix = append(pix, levels[i%5], levels[i/5%5], levels[i/25], 255)
	}
	return pix
}

func alike(a, b []byte) bool {
	const tolerance = 3 // of 255
	return slices.EqualFunc(a, b, func(x, y byte) bool { return max(x, y)-min(x, y) <= tolerance })
}
