// Package libwebp calls the copy of libwebp inside github.com/chai2010/webp.
//
// That module's own API always encodes at a slow method, darkens translucent
// pixels and refuses animations. The headers under include/ are libwebp's, and
// must be of the version that it bundles.
//
//nolint:gocritic // it reports the pointer checks that cgo generates
package libwebp

// #include "shim.h"
import "C"

import (
	"errors"
	"fmt"
	"image"
	"runtime"
	"unsafe"

	_ "github.com/chai2010/webp" // links libwebp
)

// MaxSide is the longest side that a WebP can have.
const MaxSide = C.WEBP_MAX_DIMENSION

// fastMethod takes a quarter of the default's time for a fifth more bytes.
const fastMethod = 0

// ErrOverflow is the error for an image with more detail than the format can index.
var ErrOverflow = errors.New("encode WebP: too much detail")

var errData = errors.New("its pixel data is invalid or cut short")

func version() int { return int(C.WebPGetEncoderVersion()) }

func pointer(data []byte) *C.uint8_t { return (*C.uint8_t)(unsafe.SliceData(data)) }

// Encode writes an *image.NRGBA or a 4:2:0 *image.YCbCr as a lossy WebP, without metadata.
func Encode(img image.Image, quality int) ([]byte, error) {
	var pix, u, v []byte
	var stride, uvStride int
	switch img := img.(type) {
	case *image.NRGBA:
		pix, stride = img.Pix, img.Stride
	case *image.YCbCr:
		pix, u, v = toVideoRange(img.Y, 16, 235), toVideoRange(img.Cb, 16, 240), toVideoRange(img.Cr, 16, 240)
		stride, uvStride = img.YStride, img.CStride
	default:
		return nil, fmt.Errorf("encode WebP: cannot take a %T", img)
	}
	var out C.WebPMemoryWriter
	defer C.WebPMemoryWriterClear(&out)
	size := img.Bounds().Size()
	status := C.encode(pointer(pix), C.int(stride), pointer(u), pointer(v), C.int(uvStride), C.int(size.X), C.int(size.Y), C.int(quality), fastMethod, &out)
	switch status {
	case C.VP8_ENC_OK:
		return C.GoBytes(unsafe.Pointer(out.mem), C.int(out.size)), nil
	case C.VP8_ENC_ERROR_PARTITION0_OVERFLOW, C.VP8_ENC_ERROR_PARTITION_OVERFLOW:
		return nil, ErrOverflow
	}
	return nil, fmt.Errorf("encode WebP: error %d", status)
}

// toVideoRange maps JPEG's 0 to 255 onto the narrower range that WebP stores.
func toVideoRange(plane []byte, low, high int) []byte {
	var table [256]byte
	for i := range table {
		table[i] = byte(low + (i*(high-low)+127)/255)
	}
	out := make([]byte, len(plane))
	for i, value := range plane {
		out[i] = table[value]
	}
	return out
}

// Decode reads a still WebP whose header gives this size.
func Decode(data []byte, w, h int) (*image.NRGBA, error) {
	img := image.NewNRGBA(image.Rect(0, 0, w, h))
	if C.WebPDecodeRGBAInto(pointer(data), C.size_t(len(data)), pointer(img.Pix), C.size_t(len(img.Pix)), C.int(img.Stride)) == nil {
		return nil, errData
	}
	return img, nil
}

// Play shows the first frames of an animated WebP to see, each composed on the
// whole canvas, which is valid only during the call. The canvas's size must be
// the one in the file's VP8X chunk.
func Play(data []byte, w, h, frames int, see func(canvas *image.NRGBA) error) error {
	var pinner runtime.Pinner // the decoder keeps data between calls
	defer pinner.Unpin()
	pinner.Pin(unsafe.SliceData(data))
	decoder := C.WebPAnimDecoderNewInternal(&C.WebPData{bytes: pointer(data), size: C.size_t(len(data))}, nil, C.DEMUX_ABI_VERSION)
	if decoder == nil {
		return errData
	}
	defer C.WebPAnimDecoderDelete(decoder)
	for range frames {
		var canvas *C.uint8_t
		var timestamp C.int
		if C.WebPAnimDecoderGetNext(decoder, &canvas, &timestamp) == 0 {
			return errData
		}
		if err := see(&image.NRGBA{Pix: unsafe.Slice((*byte)(canvas), 4*w*h), Stride: 4 * w, Rect: image.Rect(0, 0, w, h)}); err != nil {
			return err
		}
	}
	return nil
}
