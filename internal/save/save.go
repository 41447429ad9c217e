// Package save writes an attachment into one of the user's folders.
package save

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/wire"
)

// maxStem leaves room for a number and an extension in a name of 255 bytes.
const (
	maxStem      = 200
	maxExtension = 20
)

// File writes what open gives into dir, and returns its path. It overwrites
// nothing: a name that is taken gains a number. Whatever the name holds, the
// file lands directly in dir, and an image or a PDF gets its true extension.
func File(dir, name, mediaType string, open func() (io.ReadCloser, error)) (string, error) {
	source, err := open()
	if err != nil {
		return "", err
	}
	defer source.Close()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	out, err := create(dir, name, mediaType)
	if err != nil {
		return "", err
	}
	_, err = io.Copy(out, source)
	if err = errors.Join(err, out.Close()); err != nil {
		return "", errors.Join(err, os.Remove(out.Name()))
	}
	return out.Name(), nil
}

func create(dir, name, mediaType string) (*os.File, error) {
	stem, extension := split(name, mediaType)
	for n, suffix := 2, ""; ; n, suffix = n+1, fmt.Sprintf("-%d", n) {
		out, err := os.OpenFile(filepath.Join(dir, stem+suffix+extension), os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
		if !errors.Is(err, fs.ErrExist) {
			return out, err
		}
	}
}

func split(name, mediaType string) (stem, extension string) {
	name = plain.Line(name[strings.LastIndexAny(name, `/\`)+1:])
	if !filepath.IsLocal(name) || strings.Trim(name, ". ") == "" {
		name = "file"
	}
	if extension = filepath.Ext(name); len(extension) > maxExtension || extension == name {
		extension = ""
	}
	stem = strings.TrimSuffix(name, extension)
	if usual := extensions(mediaType); usual != nil && !slices.Contains(usual, strings.ToLower(extension)) {
		extension = usual[0]
	}
	return cmp.Or(strings.ToValidUTF8(stem[:min(len(stem), maxStem)], ""), "file"), extension
}

func extensions(mediaType string) []string {
	switch mediaType {
	case wire.JPEG:
		return []string{".jpg", ".jpeg"}
	case wire.PNG, wire.WebP, wire.PDF:
		return []string{"." + filepath.Base(mediaType)}
	}
	return nil
}
