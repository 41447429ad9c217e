package sample

import (
	"image"

	"github.com/disintegration/imaging"
)

// SSIM is the mean structural similarity of two images' luma, over windows of 8x8.
func SSIM(a, b image.Image) float64 {
	const c1, c2 = 6.5025, 58.5225
	p, q := imaging.Grayscale(a), imaging.Grayscale(b)
	var total, windows float64
	for top := 0; top+8 <= p.Rect.Dy(); top += 4 {
		for left := 0; left+8 <= p.Rect.Dx(); left += 4 {
			var x, y, xx, yy, xy float64
			for i := range 64 {
				at := p.PixOffset(left+i%8, top+i/8)
				u, v := float64(p.Pix[at]), float64(q.Pix[at])
				x, y, xx, yy, xy = x+u/64, y+v/64, xx+u*u/64, yy+v*v/64, xy+u*v/64
			}
			total += (2*x*y + c1) * (2*(xy-x*y) + c2) / ((x*x + y*y + c1) * (xx - x*x + yy - y*y + c2))
			windows++
		}
	}
	return total / windows
}
