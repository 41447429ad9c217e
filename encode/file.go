// Package encode turns bytes into a file that is sound and can be sent.
//
// Fit chooses one file's route and converts it where it must, Share makes
// several files fit one message, and Check is how the receiving end proves the
// result. ForModel makes the copy of an image that one provider takes.
//
// A file's type always comes from its bytes, never from its name.
package encode

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/wire"
)

// An Input is a file as the user gave it: Data, or else a Path on disk. Name
// defaults to the last element of Path.
type Input struct {
	Name, Path string
	Data       []byte
}

// Info is what a file's bytes say about it. Width and Height are set for an
// image, as it stands upright, and Pages for a PDF.
type Info struct {
	MediaType            string
	Width, Height, Pages int
}

// A File is an Input made ready to send.
type File struct {
	Name string
	Info
	Route  wire.Route
	Reason string // why it is staged, or what was done to it; empty when it goes as it came
	Data   []byte // nil for a staged file
	Bytes  int64  // how many are sent

	Original      Input // its Path must outlive the File: Share and Open read it again
	OriginalBytes int64

	again *conversion // kept for an image that Share may have to shrink, to save decoding it twice
}

// Open returns the bytes that are sent. A staged file streams from its
// original, and ends at Bytes even if that has grown since.
func (f File) Open() (io.ReadCloser, error) {
	if f.Route != wire.Staged {
		return io.NopCloser(bytes.NewReader(f.Data)), nil
	}
	src, err := f.Original.open()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name, err)
	}
	if src.Size() < f.Bytes {
		src.Close()
		return nil, fmt.Errorf("%s: the file has shrunk since it was attached; attach it again", f.Name)
	}
	return source{io.NewSectionReader(src, 0, f.Bytes), src}, nil
}

// Attachment is f on the wire. For a staged file the caller fills in Upload.
func (f File) Attachment() wire.Attachment {
	if f.Route == wire.Staged {
		return wire.Attachment{Name: f.Name, MediaType: f.MediaType, Reason: f.Reason}
	}
	return wire.Attachment{Name: f.Name, MediaType: f.MediaType, Data: f.Data}
}

func (f File) sent(route wire.Route, info Info, data []byte, reason string) File {
	f.Route, f.Info, f.Data, f.Bytes, f.Reason = route, info, data, int64(len(data)), reason
	return f
}

func (f File) staged(reason string) File {
	const maxReason = 200 // it goes on a chip, and a parser's words can quote the file at length
	f.Route, f.Data, f.Bytes, f.Reason = wire.Staged, nil, f.OriginalBytes, wire.Cut(plain.Line(reason), maxReason)
	return f
}

// A source is an open Input.
type source struct {
	*io.SectionReader
	io.Closer
}

func (in Input) open() (source, error) {
	if in.Data != nil || in.Path == "" {
		return source{io.NewSectionReader(bytes.NewReader(in.Data), 0, int64(len(in.Data))), io.NopCloser(nil)}, nil
	}
	stat, err := os.Stat(in.Path) // before opening, which a FIFO would block
	switch {
	case err != nil:
		return source{}, withoutPath(err)
	case stat.IsDir():
		return source{}, errors.New("it is a folder; attach the files in it, or an archive of it")
	case !stat.Mode().IsRegular():
		return source{}, errors.New("it is not a regular file; save its content to one and attach that")
	}
	file, err := os.Open(in.Path)
	if err != nil {
		return source{}, withoutPath(err)
	}
	return source{io.NewSectionReader(file, 0, stat.Size()), file}, nil
}

// load returns the whole content of in, which is open as src.
func (in Input) load(src source) ([]byte, error) {
	if in.Data != nil {
		return in.Data, nil
	}
	return readFirst(src, src.Size())
}

func readFirst(r io.ReaderAt, n int64) ([]byte, error) {
	data := make([]byte, n)
	read, err := r.ReadAt(data, 0)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return data[:read], withoutPath(err)
}

// withoutPath leaves the cause alone, since every error is given the file's name.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// name is a base name that the wire accepts. A long one keeps its extension.
func (in Input) name() string {
	const maxExtension = 16
	name := wire.Trim(plain.Line(filepath.Base(cmp.Or(in.Name, in.Path))))
	if strings.Trim(name, `./\`) == "" {
		return "file"
	}
	if wire.Length(name) <= wire.MaxFileName {
		return name
	}
	extension := wire.Cut(filepath.Ext(name), maxExtension)
	return wire.Trim(wire.Cut(name, wire.MaxFileName-wire.Length(extension)) + extension)
}

// Size writes a byte count in decimal units: "812 B", "41 KB", "5.1 MB".
func Size(bytes int64) string {
	n, units := float64(bytes), []string{"B", "KB", "MB", "GB", "TB"}
	for n >= 999.5 && len(units) > 1 {
		n, units = n/1000, units[1:]
	}
	if n >= 10 {
		return fmt.Sprintf("%.0f %s", n, units[0])
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", n), ".0") + " " + units[0]
}
