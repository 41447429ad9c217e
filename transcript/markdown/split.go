package markdown

import (
	"strconv"
	"strings"
)

const (
	maxBlock    = 4096 // bytes after which a block ends, and of one line: this bounds the work of a delta
	maxLines    = 160  // since short lines cost more than their bytes
	easyCodeCut = 40   // lines after which code ends between two declarations, where lexing can start afresh
	maxDepth    = 8    // of lists; deeper items are drawn at this depth
	codeIndent  = 4    // columns that turn a line into code, whatever it starts with
)

// A piece is a block whose Source is held as offsets, so that it keeps no
// outgrown copy of a streaming text alive.
type piece struct {
	Block
	from, to int
}

// An item is an open list item.
type item struct {
	indent, margin int // where its content starts, in the source and on screen
	number         int // 0 for a bullet
}

type fence struct {
	mark   byte
	length int // 0 when no fence is open
	indent int
}

// A splitter reads a text line by line. It knows only as much Markdown as it
// takes to find safe cuts: fences, list items and table heads. A copy of it can
// read on without disturbing the original.
type splitter struct {
	kind    Kind
	pieces  []piece
	current piece // empty between blocks
	lines   int   // in current
	at      int   // how much has been read
	midLine bool  // what was read last has no newline
	blank   bool  // a blank line or a fence came last

	items [maxDepth + 1]item // from the margin, items[0], inward
	depth int
	fence fence
	last  string // the line before
	head  string // of the open table
}

// read takes the next n bytes of text, which are at most one line.
func (s *splitter) read(text string, n int) {
	line := text[s.at : s.at+n]
	if s.kind != Prose || s.fence.length > 0 {
		s.literal(line)
	} else {
		s.prose(line)
	}
	s.at += n
	s.last, s.midLine = line, !strings.HasSuffix(line, "\n")
}

// cut ends the current block.
func (s *splitter) cut() {
	if s.lines > 0 {
		s.pieces = append(s.pieces, s.current)
	}
	s.lines = 0
}

// add puts the next n bytes in the current block, or starts that with them.
func (s *splitter) add(n int) {
	if s.lines == 0 {
		s.current.from = s.at
	}
	s.current.to = s.at + n
	s.lines++
}

func (s *splitter) full() bool {
	return s.lines > 0 && (s.midLine || s.lines >= maxLines || s.current.to-s.current.from >= maxBlock)
}

// start begins a block inside the open list items.
func (s *splitter) start(kind Kind) {
	s.cut()
	in := s.items[s.depth]
	s.current.Block = Block{Kind: kind, indent: in.indent, margin: in.margin, gap: s.blank && s.current.to > 0}
	s.blank = false
}

func (s *splitter) literal(line string) {
	indent, rest := unindent(line, len(line)*codeIndent)
	rest = strings.TrimSpace(rest)
	if f := s.fence; f.length > 0 && !s.midLine && indent < f.indent+codeIndent &&
		len(rest) >= f.length && strings.Trim(rest, string(f.mark)) == "" {
		s.cut()
		s.fence, s.blank = fence{}, true
		return
	}
	between := s.lines >= easyCodeCut && indent <= s.fence.indent && strings.TrimSpace(s.last) == ""
	if s.full() || between {
		s.cut()
		s.current.gap, s.current.more, s.current.midLine = false, true, s.midLine
	}
	if s.kind != Prose {
		s.current.Kind = s.kind
	}
	s.add(len(line))
}

func (s *splitter) prose(line string) {
	indent, rest := unindent(line, len(line)*codeIndent)
	rest = strings.TrimRight(rest, " \t\r\n")
	switch {
	case rest == "":
		s.cut()
		s.blank, s.head = s.blank || !s.midLine, ""
		return
	case s.midLine:
		s.start(Prose)
		s.current.midLine, s.head = true, ""
		s.add(len(line))
		return
	}

	depth := s.depth
	for s.items[depth].indent > indent {
		depth--
	}
	var width, number int
	var opening fence
	var language string
	if indent < s.items[depth].indent+codeIndent || depth > 0 { // in a list, models indent as they please
		width, number = listMarker(rest)
		opening, language = openingFence(rest[width:])
	}
	if number > 1 && s.depth == 0 && s.lines > 0 && s.head == "" && !strings.HasSuffix(strings.TrimSpace(s.last), ":") {
		width, opening = 0, fence{} // a sentence that wraps before a year starts no list
	}

	switch {
	case width > 0:
		s.startItem(depth, indent, width, number)
		if opening.length == 0 {
			s.add(len(line))
			return
		}
		s.add(strings.Index(line, rest) + width)
	case opening.length > 0:
		s.depth, s.blank = depth, true
	default:
		s.paragraph(line, rest, depth)
		return
	}
	s.start(Code)
	opening.indent = indent + width
	s.fence, s.head = opening, ""
	s.current.Language, s.current.indent = language, opening.indent
}

// startItem begins a list item inside depth others.
func (s *splitter) startItem(depth, indent, width, number int) {
	depth = min(depth, maxDepth-1)
	if sibling := s.items[depth+1]; s.depth > depth && number == 1 && sibling.number > 0 {
		number = sibling.number + 1 // a list written as 1. 1. 1.
	}
	s.depth, s.head = depth, ""
	s.start(Prose)
	s.current.indent, s.current.number = indent, number
	s.depth++
	s.items[s.depth] = item{indent + width, s.items[depth].margin + len([]rune(marker(number))), number}
}

// paragraph takes a line that starts neither an item nor a fence.
func (s *splitter) paragraph(line, rest string, depth int) {
	heading := strings.HasPrefix(strings.TrimLeft(rest, "#"), " ")
	switch {
	case s.lines == 0 || heading || depth < s.depth && strings.ContainsAny(rest[:1], ">|-*_"):
		s.depth, s.head, s.blank = depth, "", s.blank || heading
		s.start(Prose)
	case s.full():
		s.start(Prose)
		s.current.head, s.current.gap = s.head, s.head != ""
	case s.head == "" && strings.Contains(rest, "|") && strings.Contains(rest, "-") && strings.Trim(rest, "|:- \t") == "":
		s.head = s.last + line
	}
	s.add(len(line))
}

// unindent removes up to most columns of leading white space, and counts them.
func unindent(line string, most int) (columns int, rest string) {
	for ; line != "" && columns < most; line = line[1:] {
		switch line[0] {
		case ' ':
			columns++
		case '\t':
			columns += codeIndent - columns%codeIndent
		default:
			return columns, line
		}
	}
	return columns, line
}

// listMarker measures the marker that line starts with, if any, and the space after it.
func listMarker(line string) (width, number int) {
	word, _, spaced := strings.Cut(line[:min(len(line), len("999999999. "))], " ")
	switch {
	case !spaced:
		return 0, 0
	case word == "-" || word == "*" || word == "+":
		if word != "+" && strings.Trim(line, word+" ") == "" { // a rule, as in "* * *"
			return 0, 0
		}
	case strings.HasSuffix(word, ".") || strings.HasSuffix(word, ")"):
		n, err := strconv.ParseUint(word[:len(word)-1], 10, 31)
		if err != nil {
			return 0, 0
		}
		number = int(n)
	default:
		return 0, 0
	}
	spaces := len(line) - len(word) - len(strings.TrimLeft(line[len(word):], " "))
	if spaces > codeIndent {
		spaces = 1
	}
	return len(word) + spaces, number
}

func openingFence(line string) (f fence, language string) {
	if !strings.HasPrefix(line, "```") && !strings.HasPrefix(line, "~~~") {
		return fence{}, ""
	}
	info := strings.TrimLeft(line, line[:1])
	if line[0] == '`' && strings.Contains(info, "`") { // inline code
		return fence{}, ""
	}
	language = strings.TrimSpace(info)
	if end := strings.IndexAny(language, " \t,:{"); end >= 0 {
		language = language[:end]
	}
	return fence{mark: line[0], length: len(line) - len(info)}, strings.Clone(language)
}
