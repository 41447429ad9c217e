package service

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/service/store"
	"github.com/staple/staple/wire"
)

// checkFiles proves each attachment's bytes and describes it as a file part.
// Only a staged file has its URL yet.
func (s *Service) checkFiles(ctx context.Context, account string, attachments []wire.Attachment) ([]wire.Part, error) {
	files := make([]wire.Part, len(attachments))
	for i, a := range attachments {
		file := wire.Part{Type: wire.FilePart, Filename: a.Name, MediaType: a.MediaType, Bytes: int64(len(a.Data)), Route: wire.Native}
		if a.Upload != "" {
			size, err := s.store.Size(ctx, account, a.Upload)
			if wire.Is(err, wire.NotFound) {
				return nil, wire.Invalid("%s: there is no such upload; upload the file again", a.Name)
			} else if err != nil {
				return nil, err
			}
			file.Route, file.Reason, file.URL, file.Bytes = wire.Staged, a.Reason, wire.FileURL(a.Upload), size
		} else {
			info, err := encode.Check(ctx, a.MediaType, a.Data)
			if err != nil {
				return nil, wire.Invalid("%s: %v", a.Name, err)
			}
			file.Width, file.Height, file.Pages = info.Width, info.Height, info.Pages
			if a.MediaType == wire.Text {
				file.Route = wire.Inline
			}
		}
		files[i] = file
	}
	return files, nil
}

// keepFiles stores the attachments that came with their bytes, and gives their
// parts a URL. They go together because each waits for the disk.
func (s *Service) keepFiles(ctx context.Context, account string, attachments []wire.Attachment, files []wire.Part) error {
	var storing errgroup.Group
	for i, a := range attachments {
		if a.Upload == "" {
			storing.Go(func() error {
				stored, err := s.store.Put(ctx, account, bytes.NewReader(a.Data))
				files[i].URL = wire.FileURL(stored.ID)
				return err
			})
		}
	}
	return storing.Wait()
}

func (s *Service) upload(c *call) (wire.Upload, error) {
	if c.r.ContentLength == 0 {
		return wire.Upload{}, wire.Invalid("the file is empty")
	}
	if err := s.sweep(c.ctx); err != nil {
		return wire.Upload{}, err
	}
	if err := s.store.Fits(c.ctx, c.account, c.r.ContentLength); err != nil {
		return wire.Upload{}, err
	}
	return s.store.Put(c.ctx, c.account, c.body(wire.MaxUploadBytes))
}

// sweep removes the blobs that nothing uses, and the models' copies of them.
func (s *Service) sweep(ctx context.Context) error {
	removed, err := s.store.Sweep(ctx)
	if len(removed) == 0 {
		return err
	}
	accounts, failed := s.accounts(ctx)
	for _, account := range accounts {
		for _, hash := range removed {
			err = errors.Join(err, s.copiesOf(account).Remove(wire.FileURL(hash)))
		}
	}
	return errors.Join(err, failed)
}

// download gives bytes with no type: a browser must never run a user's file as our page.
func (s *Service) download(c *call) error {
	hash := c.r.PathValue("hash")
	blob, err := s.store.Open(c.ctx, c.account, wire.FileURL(hash))
	if err != nil {
		return err
	}
	defer blob.Close()
	size, err := s.store.Size(c.ctx, c.account, hash)
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", anyBytes)
	c.w.Header().Set("Content-Length", strconv.FormatInt(size, 10))
	_, err = io.Copy(c.w, blob)
	return err
}

// inline turns the references among parts into data: URLs. A staged file stays
// a reference, and one that is lost keeps only its name.
func (s *Service) inline(ctx context.Context, account string, parts []wire.Part) error {
	for i, part := range parts {
		if part.Type != wire.FilePart || part.Route == wire.Staged {
			continue
		}
		blob, err := s.store.Open(ctx, account, part.URL)
		if wire.Is(err, wire.NotFound) {
			parts[i].URL = ""
			continue
		} else if err != nil {
			return err
		}
		data, err := io.ReadAll(blob)
		if _ = blob.Close(); err != nil {
			return err
		}
		parts[i].URL = wire.DataURL(part.MediaType, data)
	}
	return nil
}

// conversationFiles is the store as one conversation's harness sees it.
type conversationFiles struct {
	store       *store.Store
	account, id string
}

func (f conversationFiles) Open(ctx context.Context, url string) (io.ReadCloser, error) {
	blob, err := outlast(ctx, func() (io.ReadCloser, error) { return f.store.Open(ctx, f.account, url) })
	if wire.Is(err, wire.NotFound) {
		return nil, fs.ErrNotExist
	}
	return blob, explain(f.account, err)
}

func (f conversationFiles) Put(ctx context.Context, data []byte) (string, error) {
	url, err := outlast(ctx, func() (string, error) { return f.put(ctx, data) })
	return url, explain(f.account, err)
}

func (f conversationFiles) put(ctx context.Context, data []byte) (string, error) {
	stored, err := f.store.Put(ctx, f.account, bytes.NewReader(data))
	if err != nil {
		return "", err
	}
	url := wire.FileURL(stored.ID)
	_, err = f.store.Update(ctx, f.account, f.id, store.Quick, func(tx *store.Tx) error { return tx.Hold(url) })
	return url, err
}
