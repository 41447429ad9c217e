package picture

import (
	"image"
	"math"
	"runtime"
	"sync"
)

// A colourSpace is what a file says that its numbers mean. The zero value is sRGB, in JPEG's YCbCr.
type colourSpace struct {
	profile []byte // ICC, which overrides primaries

	// Code points of ITU-T H.273.
	primaries, matrix int
	videoRange        bool
}

const (
	matrixBT709     = 1
	matrixBT2020    = 9
	primariesBT2020 = 9
	primariesP3     = 12
)

// toSRGB converts img, in place if it can, to NRGBA or 4:2:0 YCbCr in sRGB.
func (c colourSpace) toSRGB(img image.Image) image.Image {
	if inks, ok := img.(*image.CMYK); ok {
		if convert := fromProfile(c.profile, 4); convert != nil {
			return inBands((*image.NRGBA)(inks), convert)
		}
		return NRGBA(inks)
	}
	convert := c.conversion()
	if planes, ok := img.(*image.YCbCr); ok {
		usual := !c.videoRange && c.matrix != matrixBT709 && c.matrix != matrixBT2020
		if usual && convert == nil && planes.SubsampleRatio == image.YCbCrSubsampleRatio420 {
			return planes
		}
		img = c.fromPlanes(planes)
	}
	if convert == nil {
		return img
	}
	return inBands(NRGBA(img), convert)
}

// conversion converts NRGBA pixels in place. It is nil when they are sRGB already.
func (c colourSpace) conversion() func(pix []byte) {
	var m shaper
	switch {
	case c.profile != nil:
		return fromProfile(c.profile, 3)
	case c.primaries == primariesP3:
		m.matrix = [3][3]float64{{1.22494, -0.22494, 0}, {-0.04206, 1.04206, 0}, {-0.01964, -0.07864, 1.09828}}
	case c.primaries == primariesBT2020:
		m.matrix = [3][3]float64{{1.66049, -0.58764, -0.07285}, {-0.12455, 1.13290, -0.00835}, {-0.01815, -0.10058, 1.11873}}
	default:
		return nil
	}
	for i := range m.curve {
		m.curve[i] = toLinear(float64(i) / 255)
	}
	return m.conversion()
}

func (c colourSpace) fromPlanes(src *image.YCbCr) *image.NRGBA {
	red, blue := 0.299, 0.114 // their shares of luma
	switch c.matrix {
	case matrixBT709:
		red, blue = 0.2126, 0.0722
	case matrixBT2020:
		red, blue = 0.2627, 0.0593
	}
	black, luma, chroma := 0, 65536.0, 65536.0
	if c.videoRange {
		black, luma, chroma = 16, luma*255/219, chroma*255/224
	}
	toRed, toBlue, green := 2*(1-red)*chroma, 2*(1-blue)*chroma, 1-red-blue
	gain, rr, bb, gr, gb := int(luma), int(toRed), int(toBlue), int(toRed*red/green), int(toBlue*blue/green)
	halved := 0
	if src.SubsampleRatio == image.YCbCrSubsampleRatio420 {
		halved = 1
	}
	dst := image.NewNRGBA(src.Rect)
	for y := range src.Rect.Dy() {
		cbs, crs, out := src.Cb[y>>halved*src.CStride:], src.Cr[y>>halved*src.CStride:], dst.Pix[y*dst.Stride:]
		for x, value := range src.Y[y*src.YStride:][:src.Rect.Dx()] {
			l, cb, cr := (int(value)-black)*gain+1<<15, int(cbs[x>>halved])-128, int(crs[x>>halved])-128
			*(*[4]byte)(out[4*x:]) = [4]byte{clamp((l + rr*cr) >> 16), clamp((l - gr*cr - gb*cb) >> 16), clamp((l + bb*cb) >> 16), 255}
		}
	}
	return dst
}

func clamp(n int) byte { return byte(min(max(n, 0), 255)) }

// A shaper is an RGB space as most profiles give it: a curve to linear light, and a matrix to linear sRGB.
type shaper struct {
	curve  [256]float64
	matrix [3][3]float64
}

func (m *shaper) conversion() func(pix []byte) {
	const one = 1<<14 - 1 // enough levels of linear light to tell all of sRGB's apart
	var shares [3][256][4]int32
	for from := range shares {
		for value, light := range m.curve {
			for to := range 3 {
				shares[from][value][to] = int32(math.Round(light * m.matrix[to][from] * one))
			}
		}
	}
	var encoded [one + 1]byte
	for value, level := 0, 0; level <= one; value++ {
		for end := min(int(toLinear((float64(value)+0.5)/255)*one), one); level <= end; level++ {
			encoded[level] = byte(value)
		}
	}
	return func(pix []byte) {
		for ; len(pix) >= 4; pix = pix[4:] {
			r, g, b := &shares[0][pix[0]], &shares[1][pix[1]], &shares[2][pix[2]]
			pix[0] = encoded[min(max(r[0]+g[0]+b[0], 0), one)]
			pix[1] = encoded[min(max(r[1]+g[1]+b[1], 0), one)]
			pix[2] = encoded[min(max(r[2]+g[2]+b[2], 0), one)]
		}
	}
}

// toLinear is sRGB's curve.
func toLinear(v float64) float64 {
	if v <= 0.04045 {
		return v / 12.92
	}
	return math.Pow((v+0.055)/1.055, 2.4)
}

// inBands converts img in place, on every core.
func inBands(img *image.NRGBA, convert func(pix []byte)) *image.NRGBA {
	var group sync.WaitGroup
	for i, n, pixels := 0, runtime.GOMAXPROCS(0), len(img.Pix)/4; i < n; i++ {
		group.Go(func() { convert(img.Pix[pixels*i/n*4 : pixels*(i+1)/n*4]) })
	}
	group.Wait()
	return img
}
