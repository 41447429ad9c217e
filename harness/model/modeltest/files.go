package modeltest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/pdfcpu/pdfcpu/pkg/api"
	"golang.org/x/image/webp"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/wire"
)

const (
	maxSide       = 8000
	manyImages    = 20   // with more than this in a request,
	manyImageSide = 2000 // each must fit this
	maxPatches    = 30_000
	scaledSide    = 1568 // what an image is shrunk to before it is counted
	pageTokens    = 1500
)

// contents is what a file's bytes really hold.
type contents struct {
	mediaType            string
	sound, encrypted     bool
	width, height, pages int
}

// inspect reads a whole file, once however many requests hold it.
func (s *Server) inspect(data []byte) contents {
	sum := sha256.Sum256(data)
	if c, ok := s.files.Load(sum); ok {
		return c.(contents)
	}
	c := contents{mediaType: http.DetectContentType(data)}
	decoders := map[string]func(io.Reader) (image.Image, error){
		wire.PNG: png.Decode, wire.JPEG: jpeg.Decode, wire.WebP: webp.Decode, "image/gif": gif.Decode,
	}
	if decode := decoders[c.mediaType]; decode != nil {
		if img, err := decode(bytes.NewReader(data)); err == nil {
			c.sound, c.width, c.height = true, img.Bounds().Dx(), img.Bounds().Dy()
		}
	} else if bytes.Contains(data[:min(len(data), 1024)], []byte("%PDF-")) {
		config, err := api.LoadConfiguration(api.ConfigurationOptions{Mode: api.ConfigurationModeStateless})
		if err != nil {
			panic(err)
		}
		pages, err := api.PageCount(context.Background(), bytes.NewReader(data), config)
		c = contents{mediaType: wire.PDF, sound: err == nil && pages > 0, encrypted: bytes.Contains(data, []byte("/Encrypt")), pages: pages}
	}
	s.files.Store(sum, c)
	return c
}

func (j *judge) file(name, mediaType, encoded string) model.Block {
	data, err := base64.StdEncoding.Strict().DecodeString(encoded)
	j.require(err == nil, "invalid base64 data")
	return model.Block{Kind: model.File, Name: name, MediaType: mediaType, Data: data}
}

// dataURL reads a file whose media type must begin with kind.
func (j *judge) dataURL(name, url, kind string) model.Block {
	head, encoded, _ := strings.Cut(url, ";base64,")
	j.require(strings.HasPrefix(head, "data:"+kind), "Invalid data URL: expected a base64-encoded %s", kind)
	return j.file(name, strings.TrimPrefix(head, "data:"), encoded)
}

// checkFiles returns what the request's files cost in tokens.
func (j *judge) checkFiles(limits Limits) (tokens int) {
	v := vendors[j.API]
	files := j.Files()
	var images, pages int
	for _, f := range files {
		c := j.server.inspect(f.Data)
		bad := !c.sound || j.rules.refuse != nil && j.rules.refuse(f)
		if j.rules.blind {
			j.refuseWith(v.blindStatus, "%s", v.blind)
		}
		if f.MediaType == wire.PDF {
			j.require(!c.encrypted, "The PDF specified is password protected.")
			j.require(!bad && c.mediaType == wire.PDF, "The PDF specified was not valid.")
			pages += c.pages
			continue
		}
		images++
		side := max(c.width, c.height, 1)
		j.require(!bad && slices.Contains(v.imageTypes, c.mediaType), "%s", v.badFile)
		j.require(c.mediaType == f.MediaType, "The image was specified using the %s media type, but appears to be %s", f.MediaType, c.mediaType)
		j.require(base64.StdEncoding.EncodedLen(len(f.Data)) <= v.imageBytes, "image exceeds %d MB maximum", v.imageBytes/1e6)
		if j.API == model.Anthropic {
			j.require(side <= maxSide, "At least one of the image dimensions exceed max allowed size: %d pixels", maxSide)
			j.require(side <= manyImageSide || len(files) <= manyImages,
				"At least one of the image dimensions exceed max allowed size for many-image requests: %d pixels", manyImageSide)
		} else {
			j.require(patches(c.width, c.height, 32) <= maxPatches, "The image is too large: it needs more than %d patches.", maxPatches)
		}
		scaled := min(side, scaledSide)
		tokens += patches(c.width*scaled/side, c.height*scaled/side, 28)
	}
	j.require(images <= limits.Images, "Too much media: %d images > %d", images, limits.Images)
	j.require(pages <= limits.Pages, "A maximum of %d PDF pages may be provided.", limits.Pages)
	return tokens + pages*pageTokens
}

func patches(width, height, size int) int {
	return ((width + size - 1) / size) * ((height + size - 1) / size)
}
