package prompt

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"image/jpeg"
	"io"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/wire"
)

const (
	maxPageImages = 20   // of one PDF's scanned pages; the read tool reaches the rest
	pageSide      = 1568 // pixels: legible, and no provider shrinks it further
	pageQuality   = 85
	maxDecoding   = 4 // images at once: each takes tens of megabytes
)

// A form is how a file is sent.
type form string

const (
	asText     form = "text"
	asImage    form = "image"
	asDocument form = "document"
	asPages    form = "pages" // a PDF's text, and pictures of the pages that have none
)

// A modelCopy is a file in one form, for one set of limits.
type modelCopy struct {
	Pieces    []piece
	Unread    []int  `json:",omitzero"` // pages that gave nothing
	Failure   string `json:",omitzero"` // why there are no pieces; it is kept, since finding out can take half a minute
	Unchanged bool   // the one piece is the source itself, which is not stored again
	Sum       uint32 // of the stored pieces
}

type piece struct {
	MediaType           string
	Width, Height, Page int
	Bytes               int
	data                []byte
}

func (m *modelCopy) add(p piece) {
	p.Bytes = len(p.data)
	m.Pieces = append(m.Pieces, p)
}

func (m *modelCopy) size() int {
	n := 0
	for _, p := range m.Pieces {
		n += p.Bytes
	}
	return n
}

func checksum(data []byte) uint32 { return crc32.ChecksumIEEE(data) }

// fill shares stored bytes out among the pieces, and reports whether they are sound.
func (m *modelCopy) fill(body []byte) bool {
	if m.Unchanged {
		return len(m.Pieces) == 1
	}
	if len(body) != m.size() || checksum(body) != m.Sum {
		return false
	}
	for i := range m.Pieces {
		p := &m.Pieces[i]
		p.data, body = body[:p.Bytes], body[p.Bytes:]
	}
	return true
}

type loaded struct {
	made *modelCopy
	err  error
}

// preload makes the copies of one message's images side by side.
func (b *Builder) preload(ctx context.Context, files []*file) {
	if len(files) < 2 || len(b.Limits.ImageTypes) == 0 {
		return
	}
	var group errgroup.Group
	group.SetLimit(min(runtime.GOMAXPROCS(0), maxDecoding))
	for _, f := range files {
		if f.dropped == "" && f.Route == wire.Native && wire.IsImage(f.MediaType) {
			group.Go(func() error {
				_, err := b.load(ctx, f, asImage)
				return err
			})
		}
	}
	_ = group.Wait() // load keeps each error for when its file's turn comes
}

func (b *Builder) load(ctx context.Context, f *file, as form) (*modelCopy, error) {
	key := copyKey{source: sourceKey(f.ref), variant: string(as)}
	if as == asImage || as == asPages {
		key.variant += fmt.Sprintf("-%08x", checksum(fmt.Append(nil, b.target(), b.pageImages())))
	}
	b.mu.Lock()
	result, ok := b.loaded[key]
	b.mu.Unlock()
	if !ok {
		if result.made, result.err = b.fetch(ctx, f, as, key); result.err == nil {
			b.Copies.remember(key, result.made)
		}
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.loaded == nil {
			b.loaded = map[copyKey]loaded{}
		}
		b.loaded[key] = result
	}
	return result.made, result.err
}

func (b *Builder) fetch(ctx context.Context, f *file, as form, key copyKey) (*modelCopy, error) {
	made := b.Copies.get(key)
	if made != nil && (!made.Unchanged || made.Pieces[0].data != nil) {
		return made, nil
	}
	data, err := b.read(ctx, f.URL)
	if err != nil {
		return nil, err
	}
	if made != nil {
		made.Pieces[0].data = data
		return made, nil
	}
	if made, err = b.convert(ctx, data, as); err != nil && ctx.Err() != nil {
		return nil, err
	} else if err != nil {
		made = &modelCopy{Failure: err.Error()}
	}
	made.Unchanged = len(made.Pieces) == 1 && bytes.Equal(made.Pieces[0].data, data)
	b.Copies.store(key, made)
	return made, nil
}

func (b *Builder) read(ctx context.Context, url string) ([]byte, error) {
	src, err := b.Open(ctx, url)
	if err != nil {
		return nil, err
	}
	defer src.Close()
	var data bytes.Buffer
	if _, err := data.ReadFrom(io.LimitReader(src, wire.MaxTotalBytes+1)); err != nil {
		return nil, err
	}
	if data.Len() > wire.MaxTotalBytes {
		return nil, errors.New("it is too large to show")
	}
	if hash, ok := wire.FileHash(url); ok && hash != digest(data.Bytes()) {
		return nil, errors.New("its bytes are damaged")
	}
	return data.Bytes(), nil
}

func (b *Builder) target() encode.Target {
	return encode.Target{Types: b.Limits.ImageTypes, Side: b.Limits.ImageSide, Bytes: b.Limits.ImageBytes}
}

func (b *Builder) pageImages() int {
	if len(b.Limits.ImageTypes) == 0 {
		return 0
	}
	return min(maxPageImages, orUnlimited(b.Limits.Images))
}

func (b *Builder) convert(ctx context.Context, data []byte, as form) (*modelCopy, error) {
	made := &modelCopy{}
	switch as {
	case asImage:
		return made, b.addPictures(ctx, made, data, 0)
	case asPages:
		return made, b.addPages(ctx, made, data)
	case asDocument:
		made.add(piece{MediaType: wire.PDF, data: data})
	case asText:
		content, ok := encode.Text(data)
		if !ok {
			return nil, errors.New("it is not text")
		}
		made.add(piece{MediaType: wire.Text, data: []byte(content)})
	}
	return made, nil
}

func (b *Builder) addPictures(ctx context.Context, made *modelCopy, image []byte, page int) error {
	pictures, err := encode.ForModel(ctx, image, b.target())
	for _, p := range pictures {
		made.add(piece{MediaType: p.MediaType, Width: p.Width, Height: p.Height, Page: page, data: p.Data})
	}
	return err
}

func (b *Builder) addPages(ctx context.Context, made *modelCopy, pdf []byte) error {
	pages, err := encode.PDFText(ctx, pdf)
	if err != nil {
		return err
	}
	var content []string
	var scanned []int
	for i, page := range pages {
		if blank(page) {
			scanned = append(scanned, i+1)
		} else {
			content = append(content, fmt.Sprintf("[Page %d of %d]\n%s", i+1, len(pages), strings.TrimSpace(page)))
		}
	}
	if content != nil {
		made.add(piece{MediaType: wire.Text, data: []byte(strings.Join(content, "\n\n"))})
	}
	for i, page := range scanned {
		if i >= b.pageImages() || b.addPage(ctx, made, pdf, page) != nil {
			made.Unread = append(made.Unread, page)
		}
	}
	return ctx.Err() // a stop must not be kept as unread pages
}

func (b *Builder) addPage(ctx context.Context, made *modelCopy, pdf []byte, page int) error {
	picture, err := encode.PDFPage(ctx, pdf, page, min(pageSide, orUnlimited(b.Limits.ImageSide)))
	if err != nil {
		return err
	}
	var image bytes.Buffer
	if err := jpeg.Encode(&image, picture, &jpeg.Options{Quality: pageQuality}); err != nil {
		return err
	}
	return b.addPictures(ctx, made, image.Bytes(), page)
}
