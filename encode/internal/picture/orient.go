package picture

import "image"

// An orientation is EXIF's number for how the stored pixels must be turned. 0 means that none was given.
type orientation int

const (
	upright         orientation = 1
	firstSideways   orientation = 5
	lastOrientation orientation = 8
)

// size converts between the stored size and the upright one, either way.
func (o orientation) size(p image.Point) image.Point {
	if o >= firstSideways {
		return image.Pt(p.Y, p.X)
	}
	return p
}

// apply turns an NRGBA or YCbCr image upright.
func (o orientation) apply(img image.Image) image.Image {
	if o <= upright {
		return img
	}
	turned := image.Rectangle{Max: o.size(img.Bounds().Size())}
	if src, ok := img.(*image.YCbCr); ok {
		dst := image.NewYCbCr(turned, src.SubsampleRatio)
		eachPlane(dst, src, func(dst, src *image.Gray) {
			start, right, down := o.walk(src.Rect.Size(), 1, src.Stride)
			for y := range dst.Rect.Dy() {
				row := dst.Pix[y*dst.Stride:][:dst.Rect.Dx()]
				for x := range row {
					row[x] = src.Pix[start+y*down+x*right]
				}
			}
		})
		return dst
	}
	src, dst := NRGBA(img), image.NewNRGBA(turned)
	start, right, down := o.walk(src.Rect.Size(), 4, src.Stride)
	for y := range turned.Dy() {
		for x := range turned.Dx() {
			*(*[4]byte)(dst.Pix[y*dst.Stride+4*x:]) = [4]byte(src.Pix[start+y*down+x*right:])
		}
	}
	return dst
}

// walk gives the offset in the stored pixels of the upright top left, and the steps to its neighbours.
func (o orientation) walk(size image.Point, pixel, stride int) (start, right, down int) {
	right, down = pixel, stride
	if o == 2 || o == 3 || o == 7 || o == 8 {
		start, right = (size.X-1)*pixel, -pixel
	}
	if o == 3 || o == 4 || o == 6 || o == 7 {
		start, down = start+(size.Y-1)*stride, -stride
	}
	if o >= firstSideways {
		right, down = down, right
	}
	return start, right, down
}
