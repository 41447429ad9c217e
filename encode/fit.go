package encode

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/staple/staple/encode/internal/pdf"
	"github.com/staple/staple/encode/internal/picture"
	"github.com/staple/staple/wire"
)

// maxTextFile is the largest file that can hold wire.MaxTextBytes of text: UTF-16 with its BOM.
const maxTextFile = 2*wire.MaxTextBytes + 2

var errEmpty = errors.New("the file is empty")

// Fit chooses the route of one file and converts it where it must. It reads no
// more of the file than the route needs. An error names the file and the cause.
func Fit(ctx context.Context, in Input) (File, error) {
	file, err := fit(ctx, in)
	if ctx.Err() != nil {
		return File{}, ctx.Err()
	}
	if err != nil {
		return File{}, fmt.Errorf("%s: %w", in.name(), err)
	}
	return file, nil
}

func fit(ctx context.Context, in Input) (File, error) {
	src, err := in.open()
	if err != nil {
		return File{}, err
	}
	defer src.Close()
	size := src.Size()
	if size == 0 {
		return File{}, errEmpty
	}
	if size > wire.MaxUploadBytes {
		return File{}, fmt.Errorf("%s bytes is over the limit of %s; attach a part of it, or give its path in words", grouped(size), Size(wire.MaxUploadBytes))
	}
	mediaType, err := sniff(src, size)
	if err != nil {
		return File{}, err
	}
	file := File{Name: in.name(), MediaType: mediaType, Original: in, OriginalBytes: size}

	var convert func(context.Context, File, []byte) (File, error)
	switch {
	case picture.Reads(mediaType):
		convert = fitImage
	case mediaType == wire.PDF && size > wire.MaxPDFBytes:
		return file.staged("PDF over " + Size(wire.MaxPDFBytes)), nil
	case mediaType == wire.PDF:
		convert = fitPDF
	case mediaType == wire.Text && size > maxTextFile:
		return file.staged(tooLong), nil
	case mediaType == wire.Text:
		convert = fitText
	case strings.HasPrefix(mediaType, "text/"):
		return file.staged(notUTF8), nil
	default:
		return file.staged("not a type that models read"), nil
	}
	data, err := in.load(src)
	if err != nil {
		return File{}, err
	}
	return convert(ctx, file, data)
}

const (
	tooLong = "too long"
	notUTF8 = "not UTF-8 text"
)

func fitText(_ context.Context, file File, data []byte) (File, error) {
	text, ok := Text(data)
	switch {
	case !ok:
		return file.staged(notUTF8), nil
	case text == "":
		return File{}, errEmpty
	case len(text) > wire.MaxTextBytes:
		return file.staged(tooLong), nil
	}
	return file.sent(wire.Inline, Info{MediaType: wire.Text}, []byte(text), ""), nil
}

func fitPDF(ctx context.Context, file File, data []byte) (File, error) {
	info, err := Check(ctx, wire.PDF, data)
	if err == nil {
		return file.sent(wire.Native, info, data, ""), nil
	}
	if _, ok := Text(data); ok && !errors.Is(err, pdf.ErrEncrypted) {
		file.MediaType = wire.Text
		return fitText(ctx, file, data)
	}
	return file.staged(err.Error()), nil
}
