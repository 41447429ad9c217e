package tools

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image/png"
	"io"
	"path/filepath"
	"strings"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/wire"
)

const (
	defaultPages    = 20
	maxScannedPages = 4 // pictures in one result; each costs as much as several pages of text
)

// errIsText says that a file which looked like an image or PDF is not one.
var errIsText = errors.New("the file is text")

func readMedia(ctx context.Context, p place, file *io.SectionReader, in readInput) (Result, error) {
	if file.Size() > wire.MaxUploadBytes {
		return Result{}, fmt.Errorf("%s is not plain text, and at %s is too large to show; use a shell command on it", p.name, encode.Size(file.Size()))
	}
	data := make([]byte, file.Size())
	if _, err := file.ReadAt(data, 0); err != nil && err != io.EOF {
		return Result{}, p.explain(err)
	}
	fitted, err := encode.Fit(ctx, encode.Input{Name: filepath.Base(p.path), Data: data})
	switch {
	case err != nil:
		return Result{}, err
	case fitted.MediaType == wire.PDF && (fitted.Route != wire.Native || in.Offset != 0 || in.Limit != 0):
		return readPages(ctx, p, data, in)
	case fitted.Route == wire.Native:
		return Result{Text: p.name + ": " + summary(fitted), Files: []wire.Attachment{fitted.Attachment()}}, nil
	case !isBinary(data):
		return Result{}, errIsText
	}
	mediaType, about := encode.Describe(ctx, bytes.NewReader(data), file.Size())
	about = strings.TrimSuffix(fmt.Sprintf("%s, %s, %s", mediaType, encode.Size(file.Size()), about), ", ")
	return Result{}, fmt.Errorf("%s is not text, an image or a PDF (%s); use a shell command to look inside it", p.name, about)
}

func summary(f encode.File) string {
	if f.MediaType == wire.PDF {
		return fmt.Sprintf("a PDF of %d pages", f.Pages)
	}
	return strings.TrimSuffix(fmt.Sprintf("an image of %d×%d; %s", f.Width, f.Height, f.Reason), "; ")
}

// readPages gives the text of a range of pages, and pictures of those that have none.
func readPages(ctx context.Context, p place, data []byte, in readInput) (Result, error) {
	pages, err := encode.PDFText(ctx, data)
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", p.name, err)
	}
	first := in.first(len(pages))
	if first > len(pages) {
		return Result{}, fmt.Errorf("offset %d is past the end: %s has %d pages", first, p.name, len(pages))
	}
	var result Result
	var out strings.Builder
	for page := first; page <= len(pages); page++ {
		if page-first >= cmp.Or(in.Limit, defaultPages) || out.Len() >= maxReadBytes || len(result.Files) == maxScannedPages {
			fmt.Fprintf(&out, "[The PDF goes on. Continue with offset %d.]", page)
			break
		}
		text := strings.TrimSpace(normalized(pages[page-1]))
		if len(text) > maxReadBytes {
			text = clip([]byte(text), maxReadBytes) + "\n[The page is cut here for length.]"
		}
		if text == "" {
			picture, err := drawPage(ctx, data, page)
			if text = "[No text; the page is attached as an image.]"; err != nil {
				text = fmt.Sprintf("[No text, and the page could not be drawn: %v]", err)
			} else {
				result.Files = append(result.Files, picture.Attachment())
			}
		}
		fmt.Fprintf(&out, "[Page %d of %d]\n%s\n\n", page, len(pages), text)
	}
	result.Text = out.String()
	return result, ctx.Err()
}

func drawPage(ctx context.Context, data []byte, page int) (encode.File, error) {
	picture, err := encode.PDFPage(ctx, data, page, 0)
	if err != nil {
		return encode.File{}, err
	}
	var encoded bytes.Buffer
	if err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, picture); err != nil {
		return encode.File{}, err
	}
	return encode.Fit(ctx, encode.Input{Name: fmt.Sprintf("page-%d.png", page), Data: encoded.Bytes()})
}
