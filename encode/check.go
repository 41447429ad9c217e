package encode

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/staple/staple/encode/internal/pdf"
	"github.com/staple/staple/encode/internal/picture"
	"github.com/staple/staple/wire"
)

// proved holds what this process has decoded or made, so that sending a file
// just fitted costs a hash and not a second decode.
var proved = sync.OnceValue(func() *lru.Cache[[sha256.Size]byte, Info] {
	const entries = 512 // many drafts' worth, in some 100 KB

	cache, _ := lru.New[[sha256.Size]byte, Info](entries) // fails only for a size under 1
	return cache
})

func remember(data []byte, info Info) { proved().Add(sha256.Sum256(data), info) }

// Check proves that data is a sound file of this type: an image that decodes
// to its end, a PDF that is readable and not encrypted, or UTF-8 without NUL.
// The error gives the cause but no name. Sizes are for package wire to check.
func Check(ctx context.Context, mediaType string, data []byte) (Info, error) {
	switch {
	case wire.MaxBytes(mediaType) == 0:
		return Info{}, fmt.Errorf("type %q is not accepted; send PNG, JPEG, WebP, PDF or text/plain", mediaType)
	case len(data) == 0:
		return Info{}, errEmpty
	case mediaType == wire.Text && !isUTF8(data):
		return Info{}, errors.New("the text is not UTF-8 without NUL; convert it, or upload the file")
	case mediaType == wire.Text:
		return Info{MediaType: wire.Text}, nil
	}
	if found := sniffHead(data); found != mediaType {
		return Info{}, fmt.Errorf("its type is given as %s, but its bytes are %s", mediaType, found)
	}
	sum := sha256.Sum256(data)
	if info, ok := proved().Get(sum); ok {
		return info, nil
	}
	prove := proveImage
	if mediaType == wire.PDF {
		prove = provePDF
	}
	info, err := prove(ctx, data)
	if err != nil {
		return Info{}, err
	}
	proved().Add(sum, info)
	return info, nil
}

func provePDF(ctx context.Context, data []byte) (Info, error) {
	pages, err := pdf.Count(ctx, data)
	return Info{MediaType: wire.PDF, Pages: pages}, err
}

func proveImage(ctx context.Context, data []byte) (Info, error) {
	src, err := picture.Open(data)
	if err != nil {
		return Info{}, err
	}
	return run(ctx, src.Memory(0, 0), func() (Info, error) { return infoOf(src), src.Verify(ctx) })
}

func infoOf(src *picture.Source) Info {
	return Info{MediaType: src.MediaType, Width: src.Width, Height: src.Height}
}
