package tools

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const (
	maxPlacesNamed = 10   // line numbers in one message
	maxHintBytes   = 2000 // of the file's text quoted back after a near miss
)

type editInput struct {
	Path string  `json:"path"`
	Old  string  `json:"old"`
	New  *string `json:"new"`
	All  bool    `json:"all"`
}

func (s *Set) edit(ctx context.Context, call Call, in editInput) (action, error) {
	switch {
	case in.Old == "":
		return action{}, errors.New("old is required; to create or fill a file, use write")
	case in.New == nil:
		return action{}, errors.New("new is required; give an empty string to delete the text")
	case normalized(in.Old) == normalized(*in.New):
		return action{}, errors.New("old and new are the same, so there is nothing to change")
	}
	return s.change(ctx, call, in.Path, func(file *original) (string, string, error) {
		if file.missing {
			return "", "", missingError{file.name}
		}
		text, old := normalized(file.text), normalized(in.Old)
		found := occurrences(text, old)
		switch {
		case len(found) == 0:
			return "", "", fmt.Errorf("old is not in the file. %s", nearMiss(text, old))
		case !in.All && strings.LastIndex(text, old) != found[0]: // overlapping ones count too
			return "", "", fmt.Errorf("old occurs more than once, at %s; add neighbouring lines to pick one, or set all", lineNumbers(text, found))
		case len(found)*(len(*in.New)-len(old)) > maxEditBytes:
			return "", "", fmt.Errorf("replacing all %d occurrences would make it too large", len(found))
		}
		report := fmt.Sprintf("Edited %s at %s.", file.name, lineNumbers(text, found))
		return splice(file.text, found, old, normalized(*in.New)), report, file.accepts(*in.New)
	})
}

func occurrences(text, old string) []int {
	var found []int
	for from := 0; ; from += len(old) {
		i := strings.Index(text[from:], old)
		if i < 0 {
			return found
		}
		from += i
		found = append(found, from)
	}
}

func lineNumbers(text string, offsets []int) string {
	var numbers []string
	for _, offset := range offsets[:min(len(offsets), maxPlacesNamed)] {
		numbers = append(numbers, strconv.Itoa(1+strings.Count(text[:offset], "\n")))
	}
	switch more := len(offsets) - len(numbers); {
	case more > 0:
		return fmt.Sprintf("lines %s and %d more", strings.Join(numbers, ", "), more)
	case len(numbers) > 1:
		return "lines " + strings.Join(numbers, ", ")
	}
	return "line " + numbers[0]
}

// splice replaces old at each of found, which are offsets into raw as it would
// be with plain newlines. Only the bytes that differ are touched, and new lines
// end as the line that they are put in does, so even mixed endings are kept.
func splice(raw string, found []int, old, replacement string) string {
	head, tail := 0, 0
	for head < min(len(old), len(replacement)) && old[head] == replacement[head] {
		head++
	}
	for head+tail < min(len(old), len(replacement)) && old[len(old)-1-tail] == replacement[len(replacement)-1-tail] {
		tail++
	}
	plain := replacement[head : len(replacement)-tail]
	crlf := strings.ReplaceAll(plain, "\n", "\r\n")

	at, offset := 0, 0
	seek := func(target int) int {
		for ; offset < target; at, offset = at+1, offset+1 {
			if strings.HasPrefix(raw[at:], "\r\n") {
				at++
			}
		}
		return at
	}
	var out strings.Builder
	copied, newline, last := 0, -1, strings.LastIndexByte(raw, '\n')
	for _, match := range found {
		start := seek(match + head)
		out.WriteString(raw[copied:start])
		if start > last {
			newline = last
		} else if start > newline {
			newline = start + strings.IndexByte(raw[start:], '\n')
		}
		if newline > 0 && raw[newline-1] == '\r' {
			out.WriteString(crlf)
		} else {
			out.WriteString(plain)
		}
		copied = seek(match + len(old) - tail)
	}
	return out.String() + raw[copied:]
}

// nearMiss quotes the lines that old was most likely meant to be: those that
// start as it does, white space aside, and go on agreeing for longest.
func nearMiss(text, old string) string {
	const maxCompared = 50 // lines, which keeps a repetitive file from taking quadratic time
	squeeze := func(s string) []string {
		lines := strings.Split(s, "\n")
		for i, line := range lines {
			lines[i] = strings.Join(strings.Fields(line), " ")
		}
		return lines
	}
	have, want := squeeze(text), squeeze(strings.TrimSpace(old))
	best, agreed := 0, 0
	for i := range have {
		n := 0
		for n < min(len(want), len(have)-i, maxCompared) && (have[i+n] == want[n] || n == 0 && strings.Contains(have[i], want[0])) {
			n++
		}
		if n > agreed {
			best, agreed = i, n
		}
	}
	if agreed == 0 {
		return "Read the file again and copy the text exactly, without line numbers."
	}
	lines := strings.Split(text, "\n")[best:min(best+len(want), len(have))]
	return fmt.Sprintf("The closest text starts at line %d; mind its white space:\n%s", best+1, clip([]byte(strings.Join(lines, "\n")), maxHintBytes))
}
