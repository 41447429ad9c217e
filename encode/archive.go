package encode

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/staple/staple/wire"
)

const (
	officeType   = "application/vnd.openxmlformats-officedocument."
	workbookType = officeType + "spreadsheetml.sheet"
	slidesType   = officeType + "presentationml.presentation"
	documentType = officeType + "wordprocessingml.document"
	workbookPart = "xl/workbook.xml"

	maxZipIndex = 2 << 20   // some 20,000 entries, which archive/zip holds in memory all at once
	maxUnpacked = 256 << 20 // about a second of inflating
	maxListed   = 8         // names in a summary
	maxListName = 60
)

// A listing counts the things in a file and keeps the first few names.
type listing struct {
	total int64
	names []string
}

func (l *listing) add(name string) {
	if l.total++; l.total <= maxListed {
		l.names = append(l.names, wire.Cut(name, maxListName))
	} else if l.total == maxListed+1 {
		l.names = append(l.names, "…")
	}
}

func (l *listing) summary(noun string) string {
	if l.total == 0 {
		return ""
	}
	return count(l.total, noun) + ": " + strings.Join(l.names, ", ")
}

// rationed fails once it has given a number of bytes.
type rationed struct {
	r    io.ReaderAt
	left int
}

func (r *rationed) ReadAt(p []byte, offset int64) (int, error) {
	if r.left -= len(p); r.left < 0 {
		return 0, errors.New("too much to read")
	}
	return r.r.ReadAt(p, offset)
}

// openZip returns what a zip file really is, and its index if that can be read.
func openZip(r io.ReaderAt, size int64) (string, *zip.Reader) {
	archive, err := zip.NewReader(&rationed{r, maxZipIndex}, size)
	if err != nil {
		return zipType, nil
	}
	for _, entry := range archive.File {
		switch entry.Name {
		case workbookPart:
			return workbookType, archive
		case "ppt/presentation.xml":
			return slidesType, archive
		case "word/document.xml":
			return documentType, archive
		}
	}
	return zipType, archive
}

func describeZip(file *io.SectionReader) string {
	mediaType, archive := openZip(file, file.Size())
	if archive == nil || mediaType == documentType {
		return ""
	}
	var entries listing
	for _, entry := range archive.File {
		switch {
		case entry.Name == workbookPart:
			return describeWorkbook(entry)
		case mediaType == slidesType && !strings.HasPrefix(entry.Name, "ppt/slides/slide"):
		case !entry.FileInfo().IsDir():
			entries.add(entry.Name)
		}
	}
	if mediaType == slidesType {
		return count(entries.total, "slide")
	}
	return entries.summary("file")
}

func describeWorkbook(part *zip.File) string {
	r, err := part.Open()
	if err != nil {
		return ""
	}
	defer r.Close()
	var workbook struct {
		Sheets []struct {
			Name string `xml:"name,attr"`
		} `xml:"sheets>sheet"`
	}
	if xml.NewDecoder(io.LimitReader(r, maxDescribed)).Decode(&workbook) != nil {
		return ""
	}
	var sheets listing
	for _, sheet := range workbook.Sheets {
		sheets.add(sheet.Name)
	}
	return sheets.summary("sheet")
}

func describeTar(r io.Reader) string {
	var entries listing
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF), err != nil && entries.total == 0:
			return entries.summary("file")
		case err != nil:
			return "at least " + entries.summary("file")
		case header.Typeflag != tar.TypeDir && header.Typeflag != tar.TypeXGlobalHeader:
			entries.add(header.Name)
		}
	}
}

func describeGzip(r io.Reader) string {
	unpacked, err := gzip.NewReader(r)
	if err != nil {
		return ""
	}
	content := bufio.NewReaderSize(&bounded{unpacked, maxUnpacked}, headBytes)
	head, _ := content.Peek(headBytes) // a short file gives what it has
	switch sniffHead(head) {
	case tarType:
		return describeTar(content)
	case wire.Text:
		return describeText(content)
	}
	return ""
}

// bounded is io.LimitReader with an error in place of EOF, so that a part is not taken for the whole.
type bounded struct {
	r    io.Reader
	left int
}

func (b *bounded) Read(p []byte) (int, error) {
	n, err := b.r.Read(p)
	if b.left -= n; b.left < 0 || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("cut short")
	}
	return n, err
}
