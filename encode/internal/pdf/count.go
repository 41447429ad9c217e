// Package pdf reads PDFs that may be damaged or hostile, within limits on time and memory.
//
// Counting pages is on the way of every attachment, so it uses pdfcpu, which
// starts at once. Text and pictures need PDFium, which is started on first use.
package pdf

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/model"
	"github.com/pdfcpu/pdfcpu/pkg/pdfcpu/types"
)

const (
	countTime  = 5 * time.Second // a sound file takes milliseconds
	maxStream  = 16 << 20        // of one unpacked stream of objects
	maxObjects = 500_000
)

// ErrEncrypted is the error for an encrypted PDF, even one that opens without a password.
var ErrEncrypted = errors.New("encrypted PDF")

var errSlow = errors.New("it takes too long to read")

func unreadable(cause error) error { return fmt.Errorf("unreadable PDF: %w", cause) }

// Count proves that a PDF's objects and page tree can be read, and returns how
// many pages it has. It does not look inside the pages.
func Count(ctx context.Context, data []byte) (pages int, err error) {
	limited, cancel := context.WithTimeout(ctx, countTime)
	defer cancel()
	pages, err = count(limited, data)
	switch {
	case err == nil || errors.Is(err, ErrEncrypted):
		return pages, err
	case ctx.Err() != nil:
		return 0, ctx.Err()
	case limited.Err() != nil:
		return 0, unreadable(errSlow)
	}
	if _, encrypted := Skim(bytes.NewReader(data)); encrypted { // in any scheme, known to pdfcpu or not
		return 0, ErrEncrypted
	}
	return 0, unreadable(err)
}

func count(ctx context.Context, data []byte) (pages int, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	// Built by hand because pdfcpu's default is read from, and written to, the user's config folder.
	config := &model.Configuration{Reader15: true, ValidationMode: model.ValidationRelaxed, Offline: true, Limits: model.DefaultResourceLimits()}
	config.Limits.MaxDecodeBytes, config.Limits.MaxObjectBytes = maxStream, maxStream
	config.Limits.MaxObjectCount, config.Limits.MaxXRefEntries, config.Limits.MaxObjectStreamCount = maxObjects, maxObjects, maxObjects
	file, err := pdfcpu.Read(ctx, bytes.NewReader(data), config)
	if err != nil {
		return 0, err
	}
	if file.Encrypt != nil {
		return 0, ErrEncrypted
	}
	catalog, err := file.Catalog()
	if err != nil {
		return 0, err
	}
	return walk(ctx, file, catalog["Pages"])
}

// walk counts the leaves of the page tree, since the count that the file states may be false.
func walk(ctx context.Context, file *model.Context, root types.Object) (pages int, err error) {
	seen := map[types.Integer]bool{}
	for queue := []types.Object{root}; len(queue) > 0; queue = queue[1:] {
		ref, ok := queue[0].(types.IndirectRef)
		if ok && seen[ref.ObjectNumber] {
			return 0, errors.New("its page tree loops")
		}
		seen[ref.ObjectNumber] = true
		node, err := file.DereferenceDict(queue[0])
		if err != nil || node == nil {
			return 0, errors.New("a page is missing")
		}
		if node["Kids"] == nil {
			pages++
			continue
		}
		kids, err := file.DereferenceArray(node["Kids"])
		if err != nil {
			return 0, err
		}
		if queue = append(queue, kids...); len(queue)+pages > maxObjects || ctx.Err() != nil {
			return 0, errors.New("its page tree is too large")
		}
	}
	if pages == 0 {
		return 0, errors.New("it has no pages")
	}
	return pages, nil
}
