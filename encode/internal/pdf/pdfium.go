package pdf

import (
	"context"
	"errors"
	"fmt"
	"image"
	"io"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	readTime    = 30 * time.Second
	memoryPages = 256 << 20 >> 16 // 256 MiB, in WebAssembly's pages; the heap may come to hold two
	maxReaders  = 2
	maxText     = 32 << 20 // far more than any model reads
	maxSide     = 4000     // 64 MB of pixels
)

// engine is PDFium as WebAssembly: it sees no file and prints nothing.
var engine = sync.OnceValues(func() (pdfium.Pool, error) {
	ctx := experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0))
	return webassembly.Init(webassembly.Config{
		Context:  experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(newMemory)),
		MaxTotal: maxReaders,
		FSConfig: wazero.NewFSConfig(),
		Stdout:   io.Discard,
		Stderr:   io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(memoryPages).
			WithCloseOnContextDone(true),
	})
})

// A document is a PDF open in an instance of its own.
type document struct {
	reader pdfium.Pdfium
	ref    references.FPDF_DOCUMENT
	pages  int
}

func (d document) page(index int) requests.Page {
	return requests.Page{ByIndex: &requests.PageByIndex{Document: d.ref, Index: index}}
}

// Text returns the text of each page.
func Text(ctx context.Context, data []byte) ([]string, error) {
	return read(ctx, data, func(d document) ([]string, error) {
		var pages []string
		total := 0
		for i := range d.pages {
			page, err := d.reader.GetPageText(&requests.GetPageText{Page: d.page(i)})
			if err != nil {
				return nil, unreadable(fmt.Errorf("page %d: %w", i+1, untraced(err)))
			}
			if total += len(page.Text); total > maxText {
				return nil, unreadable(errors.New("it holds too much text"))
			}
			pages = append(pages, strings.TrimSpace(tidy(page.Text)))
		}
		return pages, nil
	})
}

// tidy undoes PDFium's marks: CRLF between lines, and U+0002 or U+FFFE for a hyphen that ends one.
func tidy(text string) string {
	return strings.NewReplacer("\r\n", "\n", "\x02", "-", "\uFFFE", "-", "\x00", "").Replace(strings.ToValidUTF8(text, "\uFFFD"))
}

// Page draws a page, counted from 1, on white and inside a square of this side.
func Page(ctx context.Context, data []byte, page, side int) (*image.NRGBA, error) {
	return read(ctx, data, func(d document) (*image.NRGBA, error) {
		if page < 1 || page > d.pages {
			return nil, fmt.Errorf("there is no page %d; the PDF has pages 1 to %d", page, d.pages)
		}
		side := min(side, maxSide)
		drawn, err := d.reader.RenderPageInPixels(&requests.RenderPageInPixels{Page: d.page(page - 1), Width: side, Height: side})
		if err != nil {
			return nil, unreadable(fmt.Errorf("page %d: %w", page, untraced(err)))
		}
		defer drawn.Cleanup()
		return onWhite(drawn.Result.RenderedImage.(*image.RGBA)), nil // only a request for grey gives another type
	})
}

// onWhite copies a page out of PDFium's memory. Its alpha is straight, whatever the type says.
func onWhite(page *image.RGBA) *image.NRGBA {
	img := image.NewNRGBA(page.Rect)
	for y := range page.Rect.Dy() {
		from, to := page.Pix[y*page.Stride:], img.Pix[y*img.Stride:][:img.Stride]
		for i := range to {
			to[i] = 255 - byte(int(255-from[i])*int(from[i|3])/255)
			if i&3 == 3 {
				to[i] = 255
			}
		}
	}
	return img
}

// read runs use on data, and stops it when ctx ends or it has run too long.
func read[T any](ctx context.Context, data []byte, use func(document) (T, error)) (none T, _ error) {
	pool, err := engine()
	if err != nil {
		return none, fmt.Errorf("start the PDF reader: %w", err)
	}
	reader, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return none, errors.Join(ctx.Err(), err)
	}
	limited, cancel := context.WithTimeoutCause(ctx, readTime, unreadable(errSlow))
	defer cancel()
	stop := context.AfterFunc(limited, func() { _ = reader.Kill() })

	result := none
	doc, err := open(reader, data)
	if err == nil {
		result, err = use(doc)
	}
	if !stop() {
		return none, context.Cause(limited)
	}
	_ = reader.Kill() // frees the whole instance, whatever state the file has left it in
	return result, err
}

func open(reader pdfium.Pdfium, data []byte) (document, error) {
	opened, err := reader.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return document{}, ErrEncrypted
	} else if err != nil {
		return document{}, unreadable(untraced(err))
	}
	count, err := reader.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return document{}, unreadable(untraced(err))
	}
	return document{reader, opened.Document, count.PageCount}, nil
}

// untraced words a crash of PDFium's, which otherwise comes as a stack trace.
func untraced(err error) error {
	if strings.Contains(err.Error(), "wasm error") {
		return errors.New("it needs too much memory, or is damaged")
	}
	return err
}
