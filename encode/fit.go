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
	file := File{Name: in.name(), Info: Info{MediaType: mediaType}, Original: in, OriginalBytes: size}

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

func fitImage(ctx context.Context, file File, data []byte) (File, error) {
	fitted, err := fitImageWithin(ctx, file, data, wire.MaxImageBytes)
	if errors.Is(err, picture.ErrUnsupported) { // sound for all we know, and a tool may read it
		return file.staged(err.Error()), nil
	}
	return fitted, err
}

func fitImageWithin(ctx context.Context, file File, data []byte, budget int) (File, error) {
	src, err := picture.Open(data)
	if err != nil {
		return File{}, err
	}
	if wire.IsImage(src.MediaType) && len(data) <= budget && isBare(src) {
		info, err := Check(ctx, src.MediaType, data)
		return file.sent(wire.Native, info, data, ""), err
	}
	fitted, err := toWebP(ctx, src, budget)
	if err != nil {
		return File{}, err
	}
	remember(fitted.Data, fitted.Info)
	return file.sent(wire.Native, fitted.Info, fitted.Data, changes(src, fitted.Info)), nil
}

// isBare reports whether every reader sees the same one picture in src, and learns no location from it.
func isBare(src *picture.Source) bool { return !src.Animated && !src.Turned() && !src.Located }

// changes tells the user what became of src.
func changes(src *picture.Source, now Info) string {
	done := []string{"converted to WebP"}
	switch {
	case src.Frames > 1:
		done = append(done, fmt.Sprintf("a sheet of %d of its %d frames", min(src.Frames, picture.SheetFrames), src.Frames))
	case now.Width != src.Width || now.Height != src.Height:
		done = append(done, fmt.Sprintf("scaled from %dx%d", src.Width, src.Height))
	}
	if src.Turned() {
		done = append(done, "turned upright")
	}
	if src.Located {
		done = append(done, "location removed")
	}
	return strings.Join(done, ", ")
}
