package tools

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/staple/staple/harness/sandbox/nofollow"
)

// One result must leave room in the smallest context that is worth using.
const (
	maxReadLines = 2000
	maxReadBytes = 60_000
	maxLineBytes = 2000 // longer lines are minified or data
	maxListed    = 500  // names in one listing
	sniffBytes   = 8192 // every image format has a NUL well within this
)

type readInput struct {
	Path   string `json:"path"`
	Offset int    `json:"offset"`
	Limit  int    `json:"limit"`
}

// first is the first wanted of total lines or pages, counted from 1.
func (in readInput) first(total int) int {
	if in.Offset < 0 {
		return max(total+in.Offset+1, 1)
	}
	return max(in.Offset, 1)
}

func (s *Set) read(ctx context.Context, call Call, in readInput) (action, error) {
	p, err := s.locate(in.Path, call.Mode)
	if err != nil {
		return action{}, err
	}
	if in.Limit < 0 {
		return action{}, errors.New("limit must be positive; to read the end of a file, give a negative offset")
	}
	return action{Review{Title: p.name, Ask: askToLook("Read", p, call.Mode)}, func() (Result, error) {
		if p.isDir() {
			return list(p)
		}
		result, err := s.readFile(ctx, p, in)
		if err == nil {
			result.Text += s.nestedInstructions(p.path)
		}
		return result, err
	}}, nil
}

func list(p place) (Result, error) {
	root, err := nofollow.Dir(p.base, p.path)
	if err != nil {
		return Result{}, p.explain(err)
	}
	defer root.Close()
	dir, err := root.Open(".")
	if err != nil {
		return Result{}, p.explain(err)
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	names := make([]string, len(entries))
	for i, entry := range entries {
		if names[i] = entry.Name(); entry.IsDir() {
			names[i] += "/"
		}
	}
	slices.Sort(names)
	if len(names) > maxListed {
		names = append(names[:maxListed], fmt.Sprintf("[%d more; search with a glob to find one.]", len(names)-maxListed))
	}
	return Result{Text: cmp.Or(strings.Join(names, "\n"), "[The folder is empty.]")}, p.explain(err)
}

func (s *Set) readFile(ctx context.Context, p place, in readInput) (Result, error) {
	file, err := p.open()
	if err != nil {
		return Result{}, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return Result{}, p.explain(err)
	}
	// A file small enough to edit is read once, so that what is recorded is what was shown.
	wanted := int64(maxEditBytes + 1)
	if info.Size() > maxEditBytes {
		wanted = sniffBytes
	}
	start, err := io.ReadAll(io.LimitReader(file, wanted))
	if err != nil {
		return Result{}, p.explain(err)
	}
	var content io.ReadSeeker = file
	if int64(len(start)) < wanted {
		content = bytes.NewReader(start)
		s.seen.record(p.path, start)
	}
	if head := start[:min(len(start), sniffBytes)]; isBinary(head) || bytes.Contains(head, []byte("%PDF-")) {
		if result, err := readMedia(ctx, p, io.NewSectionReader(file, 0, info.Size()), in); !errors.Is(err, errIsText) {
			return result, err
		}
	}
	from := func() io.Reader {
		_, _ = content.Seek(0, io.SeekStart) // a regular file can always seek
		if bomEncoding(start) != nil {
			return decoded(cancellable{ctx, content})
		}
		return cancellable{ctx, content}
	}
	total := 0
	if in.Offset < 0 {
		if total, err = countLines(from()); err != nil {
			return Result{}, err
		}
	}
	text, err := numbered(from(), in.first(total), min(cmp.Or(in.Limit, maxReadLines), maxReadLines))
	return Result{Text: text}, err
}

func countLines(r io.Reader) (int, error) {
	buffer, lines, last := make([]byte, 64<<10), 0, byte('\n')
	for {
		n, err := r.Read(buffer)
		if n > 0 {
			lines, last = lines+bytes.Count(buffer[:n], []byte{'\n'}), buffer[n-1]
		}
		switch {
		case err == io.EOF && last != '\n':
			return lines + 1, nil
		case err == io.EOF:
			return lines, nil
		case err != nil:
			return 0, err
		}
	}
}

// numbered is up to limit lines of r from line first, and a note on what is left.
func numbered(r io.Reader, first, limit int) (string, error) {
	lines := bufio.NewReaderSize(r, maxReadBytes)
	width := maxLineBytes
	if limit == 1 {
		width = maxReadBytes - 1
	}
	var out strings.Builder
	for number := 1; ; number++ {
		line, more, err := lines.ReadLine()
		switch {
		case err == io.EOF && number == 1:
			return "[The file is empty.]", nil
		case err == io.EOF && number <= first:
			return "", fmt.Errorf("offset %d is past the end: the file has %d lines", first, number-1)
		case err == io.EOF:
			return out.String(), nil
		case err != nil:
			return "", err
		case number-first >= limit || out.Len() >= maxReadBytes:
			return out.String() + fmt.Sprintf("[The file goes on. Continue with offset %d.]", number), nil
		}
		if number >= first {
			fmt.Fprintf(&out, "%d\t%s", number, clip(line, width))
		}
		length := len(line)
		for more {
			line, more, _ = lines.ReadLine() // an error comes again with the next line
			length += len(line)
		}
		if number >= first && length > width {
			fmt.Fprintf(&out, " [cut: the line has %d bytes; limit 1 shows up to %d]", length, maxReadBytes)
		}
		if number >= first {
			out.WriteByte('\n')
		}
	}
}
