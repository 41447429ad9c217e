package encode

import (
	"cmp"
	"context"
	"image"

	"github.com/staple/staple/encode/internal/pdf"
)

// PDFText returns the text of each page of a PDF; a scanned page gives an
// empty string. The first call in a process takes a moment to start the reader.
func PDFText(ctx context.Context, data []byte) ([]string, error) {
	return await(ctx, func() ([]string, error) { return pdf.Text(ctx, data) })
}

// PDFPage draws one page of a PDF, counted from 1, on white and inside a
// square of this side, or of 2000 for 0.
func PDFPage(ctx context.Context, data []byte, page, side int) (*image.NRGBA, error) {
	return await(ctx, func() (*image.NRGBA, error) { return pdf.Page(ctx, data, page, cmp.Or(side, maxSide)) })
}
