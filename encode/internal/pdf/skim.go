package pdf

import (
	"bufio"
	"bytes"
	"io"
	"regexp"
	"strconv"
	"sync"

	"github.com/klauspost/compress/zlib"
)

const (
	skimWindow   = 1 << 20 // holds the root of a flat page tree of some 80,000 pages
	skimUnpacked = 64 << 20
)

type patterns struct{ pages, count, encrypt *regexp.Regexp }

var skimPatterns = sync.OnceValue(func() patterns {
	return patterns{
		pages:   regexp.MustCompile(`/Type\s*/Pages\b`),
		count:   regexp.MustCompile(`/Count\s+(\d+)`),
		encrypt: regexp.MustCompile(`/Encrypt\s*(\d+\s+\d+\s+R|<<)`),
	}
})

// Skim reads a PDF of any size in one pass and little memory, without proving
// it sound. It returns the page count that the file states, or 0.
func Skim(r io.Reader) (pages int, encrypted bool) {
	patterns := skimPatterns()
	objects := bufio.NewScanner(r)
	objects.Buffer(make([]byte, skimWindow), skimWindow)
	objects.Split(splitObjects)
	for left := skimUnpacked; objects.Scan(); {
		text, stream, _ := bytes.Cut(objects.Bytes(), []byte("stream"))
		encrypted = encrypted || patterns.encrypt.Match(text)
		if bytes.Contains(text, []byte("/ObjStm")) && left > 0 {
			text = inflate(bytes.TrimLeft(stream, "\r\n"))
			left -= len(text)
		}
		for at := patterns.pages.FindIndex(text); at != nil; at = patterns.pages.FindIndex(text) {
			var node []byte
			node, text = cutDict(text, at[0])
			if found := patterns.count.FindSubmatch(node); found != nil && !bytes.Contains(node, []byte("/Parent")) {
				pages, _ = strconv.Atoi(string(found[1])) // the last root wins, as in an updated file
			}
		}
	}
	return pages, encrypted
}

// splitObjects cuts after each object, and anywhere in one that fills the window.
func splitObjects(data []byte, atEOF bool) (advance int, token []byte, err error) {
	if end := bytes.Index(data, []byte("endobj")); end >= 0 {
		return end + len("endobj"), data[:end], nil
	}
	if len(data) == skimWindow || atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// inflate gives as much as can be read.
func inflate(packed []byte) []byte {
	r, err := zlib.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil
	}
	text, _ := io.ReadAll(io.LimitReader(r, skimWindow))
	return text
}

// cutDict returns the innermost dictionary that holds text[at], and what follows it.
func cutDict(text []byte, at int) (dict, rest []byte) {
	edge := func(step int, opens, closes byte) int {
		i := at
		for depth := 2; depth > 0 && i+step >= 0 && i+step < len(text); {
			switch i += step; text[i] {
			case opens:
				depth++
			case closes:
				depth--
			}
		}
		return i
	}
	end := edge(1, '<', '>') + 1
	return text[edge(-1, '>', '<'):end], text[end:]
}
