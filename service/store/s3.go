package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

// s3Tries outlasts a blip, yet lets an upload fail while its sender still waits.
const s3Tries = 4

// OpenBlobs opens file:///DIR, or s3://BUCKET/PREFIX?endpoint=URL&region=NAME.
// Files on their way to a bucket wait under spool.
func OpenBlobs(ctx context.Context, address, spool string) (Blobs, error) {
	u, err := url.Parse(address)
	switch {
	case err != nil || u.User != nil:
	case u.Scheme == "file" && u.Host == "" && u.Path != "":
		return Folder(filepath.FromSlash(u.Path)), nil
	case u.Scheme == "s3" && u.Host != "":
		return openBucket(ctx, u, Folder(spool))
	}
	return nil, errors.New("blobs go in file:///DIR or s3://BUCKET/PREFIX, with any keys in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
}

// A bucket is Blobs in an S3-compatible store.
type bucket struct {
	client       *minio.Client
	name, prefix string
	spool        Folder
}

// openBucket takes keys from the environment alone. It never asks a metadata service.
func openBucket(ctx context.Context, u *url.URL, spool Folder) (Blobs, error) {
	id, secret := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY")
	if id == "" || secret == "" {
		return nil, errors.New("the bucket needs keys; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	endpoint, err := url.Parse(cmp.Or(u.Query().Get("endpoint"), "https://s3.amazonaws.com"))
	if err != nil || endpoint.Host == "" || endpoint.Scheme != "http" && endpoint.Scheme != "https" {
		return nil, errors.New("the bucket's endpoint is not valid; write it as https://host:port")
	}
	b := &bucket{name: u.Host, prefix: strings.Trim(u.Path, "/"), spool: spool}
	b.client, err = minio.New(endpoint.Host, &minio.Options{
		Creds:  credentials.NewStaticV4(id, secret, os.Getenv("AWS_SESSION_TOKEN")),
		Secure: endpoint.Scheme == "https", Region: cmp.Or(u.Query().Get("region"), os.Getenv("AWS_REGION")), MaxRetries: s3Tries,
	})
	if err != nil {
		return nil, err
	}
	if exists, err := b.client.BucketExists(ctx, b.name); err != nil {
		return nil, fmt.Errorf("reach the bucket %s: %w", b.name, err)
	} else if !exists {
		return nil, fmt.Errorf("%s has no bucket called %s; create it first", endpoint.Host, b.name)
	}
	return b, nil
}

func (b *bucket) key(hash string) string { return path.Join(b.prefix, hash) }

func (b *bucket) Spool() (*os.File, error) { return b.spool.Spool() }

// Keep sends one request, straight from the file, so it leaves no unfinished parts behind.
func (b *bucket) Keep(ctx context.Context, hash string, spooled *os.File) error {
	info, err := spooled.Stat()
	if err == nil {
		_, err = b.client.PutObject(ctx, b.name, b.key(hash), io.NewSectionReader(spooled, 0, info.Size()), info.Size(), minio.PutObjectOptions{DisableMultipart: true})
	}
	return err
}

func (b *bucket) Open(ctx context.Context, hash string) (io.ReadSeekCloser, error) {
	object, err := b.client.GetObject(ctx, b.name, b.key(hash), minio.GetObjectOptions{})
	if err != nil {
		return nil, err
	}
	if _, err = object.Stat(); err == nil { // GetObject itself asks nothing
		return object, nil
	}
	_ = object.Close()
	if minio.ToErrorResponse(err).Code == minio.NoSuchKey {
		return nil, fs.ErrNotExist
	}
	return nil, err
}

func (b *bucket) Remove(ctx context.Context, hash string) error {
	return b.client.RemoveObject(ctx, b.name, b.key(hash), minio.RemoveObjectOptions{})
}
