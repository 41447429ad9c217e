package client

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/staple/staple/wire"
)

// Upload streams a staged file's bytes to the service. Put the result's ID in
// an Attachment's Upload. It is tried once, since r cannot be read again.
func (c *Client) Upload(ctx context.Context, r io.Reader) (wire.Upload, error) {
	if err := c.need(ctx, wire.CanUpload, "take staged files"); err != nil {
		return wire.Upload{}, err
	}
	return c.exchange[wire.Upload](ctx, http.MethodPost, "/api/uploads", "application/octet-stream", io.NopCloser(r))
}

// Open streams a file part's bytes, from its data: URL or its reference. It
// follows no other URL.
func (c *Client) Open(ctx context.Context, file wire.Part) (io.ReadCloser, error) {
	if _, ok := wire.FileHash(file.URL); ok {
		return c.open(ctx, http.MethodGet, file.URL, "", nil)
	}
	data, err := wire.ReadDataURL(file.URL)
	if err != nil {
		return nil, fmt.Errorf("the server kept only the name of %s", file.Filename)
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}

// Fetch is Open, read to its end.
func (c *Client) Fetch(ctx context.Context, file wire.Part) ([]byte, error) {
	r, err := c.Open(ctx, file)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(io.LimitReader(r, wire.MaxUploadBytes))
}

// A File is something to attach. An encode.File is one.
type File interface {
	// Attachment has no Data for a file that is to be staged.
	Attachment() wire.Attachment
	Open() (io.ReadCloser, error)
}

// Attach uploads the staged ones among files and returns a message's
// attachments. progress, which may be nil, is told how many bytes have gone.
func Attach[F File](ctx context.Context, c *Client, files []F, progress func(sent int64)) ([]wire.Attachment, error) {
	var attachments []wire.Attachment
	sent := &counter{report: progress}
	for _, file := range files {
		attachment := file.Attachment()
		if attachment.Data == nil {
			upload, err := c.uploadFile(ctx, file, sent)
			if err != nil {
				return nil, fmt.Errorf("upload %s: %w", attachment.Name, err)
			}
			attachment.Upload = upload.ID
		}
		attachments = append(attachments, attachment)
	}
	return attachments, nil
}

func (c *Client) uploadFile(ctx context.Context, file File, sent io.Writer) (wire.Upload, error) {
	r, err := file.Open()
	if err != nil {
		return wire.Upload{}, err
	}
	defer r.Close()
	return c.Upload(ctx, io.TeeReader(r, sent))
}

type counter struct {
	total  int64
	report func(int64)
}

func (c *counter) Write(p []byte) (int, error) {
	if c.total += int64(len(p)); c.report != nil {
		c.report(c.total)
	}
	return len(p), nil
}
