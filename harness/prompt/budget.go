package prompt

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/staple/staple/wire"
)

const (
	bytesPerToken = 4
	blockTokens   = 4    // the framing of one block
	blockBytes    = 100  // its JSON
	patchSide     = 28   // pixels of an image that make one token
	pageTokens    = 2000 // a document's page is read as text and as a picture
	maxReserve    = 32_000
	minAllowance  = 500
	minClip       = 100 // tokens that any text keeps, so that it can be recognised
)

// Tokens estimates the tokens in s: four ASCII characters, or one of any other.
func Tokens(s string) int {
	other := (len(s) - utf8.RuneCountInString(s) + 1) / 2
	return max(0, len(s)-3*other+bytesPerToken-1)/bytesPerToken + other
}

func imageTokens(width, height int) int {
	return (width/patchSide + 1) * (height/patchSide + 1)
}

// Fixed is the part of the context that every call carries.
func (b *Builder) Fixed() wire.Estimated {
	return wire.Estimated{
		SystemPromptTokens:   int64(Tokens(b.System)),
		ToolDefinitionTokens: int64(Tokens(string(wire.Marshal(b.Tools)))),
	}
}

func (b *Builder) fixedTokens() int {
	fixed := b.Fixed()
	return int(fixed.SystemPromptTokens + fixed.ToolDefinitionTokens)
}

// Threshold is the count of tokens past which a history is compacted, leaving
// room for the reply. It is 0 when the window is unknown.
func (b *Builder) Threshold() int { return b.Limits.Window - min(b.Limits.Window/5, maxReserve) }

// allowance is the most tokens of text that one message or one step's results
// may take, so that it always fits beside a summary.
func (b *Builder) allowance() int {
	if b.Limits.Window == 0 {
		return math.MaxInt32
	}
	return max(minAllowance, (b.Threshold()-b.fixedTokens())*2/3)
}

// byteBudget leaves a twentieth of the limit for JSON's escapes.
func (b *Builder) byteBudget() int { return orUnlimited(b.Limits.RequestBytes) / 20 * 19 }

func orUnlimited(limit int) int {
	if limit == 0 {
		return math.MaxInt32
	}
	return limit
}

// full reports whether only a summary can make the view fit.
func (w *writer) full() bool {
	return w.Limits.Window > 0 && w.Tokens+w.Correction > w.Threshold() || w.bytes-w.mediaBytes > w.byteBudget()
}

// clip takes s out of the allowance, cutting its middle if it does not fit.
func (w *writer) clip(s string) string {
	s = Clip(s, max(w.allowance, minClip))
	w.allowance -= Tokens(s)
	return s
}

// Clip cuts the middle out of s, saying so, to leave about this many tokens.
func Clip(s string, tokens int) string {
	have := Tokens(s)
	if have <= tokens {
		return s
	}
	keep := int(int64(len(s)) * int64(tokens) / int64(have))
	head, tail := s[:keep*2/3], s[len(s)-keep/3:]
	return fmt.Sprintf("%s\n[... %d bytes left out to fit the context window ...]\n%s",
		strings.ToValidUTF8(head, ""), len(s)-keep, strings.ToValidUTF8(tail, ""))
}

// Excess chooses the files to drop from a view that has too many images or
// bytes, and says which limit it is over. Old files go first, down to half the
// limit, so that the prefix changes seldom. New ones go only if nothing else
// will do.
func (b *Builder) Excess(v *View) (files []Shown, why string) {
	if limit := orUnlimited(b.Limits.Images); v.images > limit {
		return shed(v.Files, v.images, limit, func(f Shown) int { return f.images }),
			fmt.Sprintf("%s takes %d images in a request, and this one would have %d", b.Model, limit, v.images)
	}
	if limit := b.byteBudget(); v.bytes > limit {
		return shed(v.Files, v.bytes, limit, func(f Shown) int { return f.bytes }),
			fmt.Sprintf("%s takes %s in a request, and this one would have %s", b.Model,
				humanize.Bytes(uint64(b.Limits.RequestBytes)), humanize.Bytes(uint64(v.bytes)))
	}
	return nil, ""
}

// Lighten chooses the files to drop when a provider's limit proves lower than
// the known one: the older half of the images and documents, by size.
func Lighten(files []Shown) []Shown {
	total := 0
	for _, f := range files {
		total += f.bytes
	}
	size := func(f Shown) int { return f.bytes }
	if old := shed(files, total, total, size); old != nil {
		return old
	}
	return shed(files, total, total/2, size)
}

func shed(from []Shown, total, limit int, weight func(Shown) int) []Shown {
	var files []Shown
	for _, f := range from {
		if weight(f) > 0 && (total > limit || total > limit/2 && !f.Fresh) {
			files = append(files, f)
			total -= weight(f)
		}
	}
	return files
}
