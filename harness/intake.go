package harness

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"mime/multipart"
	"net/http"
	"os"
	"strings"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/wire"
)

// keptScheme begins the URL of a file in the session's private folder.
const keptScheme = "kept:"

// taken is a file in two forms: as it was sent, for the hook, and as encode
// made it, for the model. Neither has a URL if the file was refused.
type taken struct {
	Original wire.Part `json:"original"`
	Shown    wire.Part `json:"shown"`
}

// openFile reads a file part's URL, whatever its transport.
func (t *turn) openFile(ctx context.Context, url string) (io.ReadCloser, error) {
	hash, kept := strings.CutPrefix(url, keptScheme)
	switch {
	case strings.HasPrefix(url, "data:"):
		data, err := wire.ReadDataURL(url)
		if err != nil {
			return nil, errors.New("its data: URL is malformed")
		}
		return io.NopCloser(bytes.NewReader(data)), nil
	case kept && wire.IsHash(hash):
		return os.Open(t.private(keptDir, hash))
	case isWeb(url):
		return t.SignedURLs.Open(ctx, url)
	case t.Files != nil && url != "":
		return t.Files.Open(ctx, url)
	}
	return nil, fmt.Errorf("its URL leads to no file; send a data: URL (%w)", fs.ErrNotExist)
}

func isWeb(url string) bool {
	scheme, _, _ := strings.Cut(url, ":")
	return strings.EqualFold(scheme, "https") || strings.EqualFold(scheme, "http")
}

// takeIn puts the files of a raw message through encode, as the composer
// would. It keeps their bytes, since a link expires and an upload comes once.
// The error names every file that was refused.
func (t *turn) takeIn(ctx context.Context, parts []wire.Part, uploads []*multipart.FileHeader) ([]taken, error) {
	files := make([]taken, len(parts)+len(uploads))
	var refusals []error
	var fitted []encode.File
	var places []int
	for i := range files {
		var name string
		var open func() (io.ReadCloser, error)
		if i < len(parts) {
			name, open = parts[i].Filename, func() (io.ReadCloser, error) { return t.openFile(ctx, parts[i].URL) }
		} else {
			upload := uploads[i-len(parts)]
			name, open = upload.Filename, func() (io.ReadCloser, error) { return upload.Open() }
		}
		name = cmp.Or(wire.Cut(oneLine(name), wire.MaxFileName), fmt.Sprintf("file-%d", i+1))
		if i >= wire.MaxFiles {
			open = func() (io.ReadCloser, error) {
				return nil, fmt.Errorf("a message holds at most %d files", wire.MaxFiles)
			}
		}
		file, original, err := t.fit(ctx, name, open)
		if err != nil {
			refusals = append(refusals, err)
			files[i].Shown = wire.Part{Type: wire.FilePart, Filename: name, Route: wire.Staged, Reason: err.Error()}
			continue
		}
		files[i].Original = original
		fitted, places = append(fitted, file), append(places, i)
	}

	fitted, err := encode.Share(ctx, fitted)
	if err != nil {
		return nil, err
	}
	for n, file := range fitted {
		f := &files[places[n]]
		f.Shown = filePart(file)
		f.Shown.URL = f.Original.URL
		if file.Route != wire.Staged {
			if f.Shown.URL, err = t.keep(bytes.NewReader(file.Data)); err != nil {
				return nil, err
			}
		}
	}
	return files, errors.Join(refusals...)
}

// fit keeps one file as it was sent, and chooses its route.
func (t *turn) fit(ctx context.Context, name string, open func() (io.ReadCloser, error)) (file encode.File, original wire.Part, err error) {
	original = wire.Part{Type: wire.FilePart, Filename: name}
	src, err := open()
	if err == nil {
		original.URL, err = t.keep(http.MaxBytesReader(nil, src, wire.MaxUploadBytes))
		src.Close()
	}
	if tooLarge, ok := errors.AsType[*http.MaxBytesError](err); ok {
		err = fmt.Errorf("it is over the limit of %s", encode.Size(tooLarge.Limit))
	}
	if err != nil {
		return file, original, fmt.Errorf("%s: %w", name, err)
	}
	path := t.private(keptDir, strings.TrimPrefix(original.URL, keptScheme))
	if file, err = encode.Fit(ctx, encode.Input{Name: name, Path: path}); err != nil {
		return file, original, err
	}
	original.MediaType, original.Bytes = file.MediaType, file.OriginalBytes
	if wire.IsImage(file.MediaType) { // it may have been converted
		kept, err := os.Open(path)
		if err != nil {
			return file, original, err
		}
		defer kept.Close()
		original.MediaType, _ = encode.Describe(ctx, kept, original.Bytes)
	}
	return file, original, nil
}

// keep streams src into the private folder and returns its URL.
func (t *turn) keep(src io.Reader) (string, error) {
	if err := os.MkdirAll(t.private(keptDir), 0o700); err != nil {
		return "", err
	}
	f, err := os.CreateTemp(t.private(keptDir), "partial-")
	if err != nil {
		return "", err
	}
	defer os.Remove(f.Name())
	sum := sha256.New()
	_, err = io.Copy(io.MultiWriter(f, sum), src)
	if err = cmp.Or(err, f.Close()); err != nil {
		return "", err
	}
	hash := hex.EncodeToString(sum.Sum(nil))
	return keptScheme + hash, os.Rename(f.Name(), t.private(keptDir, hash))
}

func filePart(file encode.File) wire.Part {
	p := wire.Part{
		Type: wire.FilePart, Filename: file.Name, MediaType: file.MediaType, Route: file.Route,
		Bytes: file.Bytes, Width: file.Width, Height: file.Height, Pages: file.Pages,
	}
	if file.Route == wire.Staged {
		p.Reason = file.Reason
	}
	return p
}
