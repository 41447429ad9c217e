package model

import (
	"strings"

	"github.com/staple/staple/wire"
)

// A thinking is how a model is asked to reason.
type thinking int

const (
	unasked  thinking = iota // it is sent no thinking parameter
	budgeted                 // it needs a budget in tokens
	adaptive                 // it decides, and gives a summary when asked
	bound                    // adaptive, with each block signed together with all before it
)

// A profile is all that is known of a model.
type profile struct {
	Limits
	thinking thinking
	listed   bool // the table or the config says which efforts it takes
	unloaded bool // its server can tell the window only once the model has run
}

// imageSide is Anthropic's limit from a request's 21st image on. It holds from
// the first, for every provider, so that no old image ever has to change.
const imageSide = 2000

// apiLimits is what any model behind this server is taken to accept.
func (s server) apiLimits() Limits {
	l := Limits{
		ImageTypes:   []string{wire.PNG, wire.JPEG, wire.WebP},
		ImageSide:    imageSide,
		ImageBytes:   3_750_000,  // 5 MB in base64, the least of the hosted platforms
		RequestBytes: 20_000_000, // Bedrock's and Gemini's, the least again
		Images:       100,
		PDF:          true,
	}
	switch s.API {
	case Anthropic:
		l.Pages = 100
		if s.at(anthropicHost) {
			l.RequestBytes = 128_000_000
		}
	case Responses:
		l.Images, l.RequestBytes = 1500, 50_000_000
	default:
		l.ImageTypes, l.PDF = portableImages(), s.at(openAIHost)
	}
	return l
}

// portableImages are the types that both llama.cpp and Ollama decode.
func portableImages() []string { return []string{wire.PNG, wire.JPEG} }

// A row describes the models whose names begin with its prefix. Its price
// holds only for that very name and its dated snapshots.
type row struct {
	prefix         string
	window, output int
	thinking       thinking
	efforts        string
	price          Price
}

const (
	upToHigh  = "low medium high"
	upToXHigh = "low medium high xhigh"
	upToMax   = "low medium high xhigh max"

	// OpenAI's newer models take more than this, at a higher price for the
	// whole request. Going past it is left to the config.
	gptWindow = 272_000
)

// table is searched from the top, so a longer prefix comes before a shorter.
var table = []row{
	{"claude-fable-5-2", 1_000_000, 128_000, bound, upToMax, Price{8, 40, 0.2, 10}},
	{"claude-fable-5-1", 1_000_000, 128_000, bound, upToMax, Price{10, 50, 0.25, 12.5}},
	{"claude-fable-5", 1_000_000, 128_000, adaptive, upToMax, Price{10, 50, 1, 12.5}},
	{"claude-opus-5-5", 1_000_000, 128_000, bound, upToMax, Price{4, 20, 0.2, 5}},
	{"claude-opus-5", 1_000_000, 128_000, adaptive, upToMax, Price{5, 25, 0.5, 6.25}},
	{"claude-opus-4-8", 1_000_000, 128_000, adaptive, upToMax, Price{5, 25, 0.5, 6.25}},
	{"claude-opus-4-7", 1_000_000, 128_000, adaptive, upToMax, Price{5, 25, 0.5, 6.25}},
	{"claude-opus-4-6", 1_000_000, 128_000, adaptive, upToHigh + " max", Price{5, 25, 0.5, 6.25}},
	{"claude-opus-4-5", 200_000, 64_000, budgeted, upToHigh, Price{5, 25, 0.5, 6.25}},
	{"claude-opus-4", 200_000, 32_000, budgeted, upToHigh, Price{}},
	{"claude-sonnet-5-5", 1_000_000, 128_000, bound, upToMax, Price{2, 10, 0.1, 2.5}},
	{"claude-sonnet-5", 1_000_000, 128_000, adaptive, upToMax, Price{2, 10, 0.2, 2.5}},
	{"claude-sonnet-4-6", 1_000_000, 64_000, adaptive, upToHigh, Price{3, 15, 0.3, 3.75}},
	{"claude-sonnet-4-5", 200_000, 64_000, budgeted, upToHigh, Price{3, 15, 0.3, 3.75}},
	{"claude-sonnet-4", 200_000, 64_000, budgeted, upToHigh, Price{}},
	{"claude-haiku-5-5", 1_000_000, 128_000, adaptive, upToMax, Price{}}, // priced by the prompt's length
	{"claude-haiku-4-5", 200_000, 64_000, budgeted, upToHigh, Price{1, 5, 0.1, 1.25}},
	{"claude-3", 200_000, 4096, unasked, "", Price{}},
	{"claude-", 200_000, 32_000, adaptive, upToHigh, Price{}},

	{"gpt-6.2-astra", gptWindow, 128_000, adaptive, upToMax, Price{8, 40, 0.4, 10}},
	{"gpt-6.2-sol", gptWindow, 128_000, adaptive, upToMax, Price{2, 10, 0.1, 2.5}},
	{"gpt-6.1-sol", gptWindow, 128_000, adaptive, upToMax, Price{2, 10, 0.1, 2.5}},
	{"gpt-6.1-terra", gptWindow, 128_000, adaptive, upToMax, Price{1, 5, 0.05, 1.25}},
	{"gpt-6", gptWindow, 128_000, adaptive, upToMax, Price{}},
	{"gpt-5.6", gptWindow, 128_000, adaptive, upToMax, Price{}},
	{"gpt-5.5", gptWindow, 128_000, adaptive, upToXHigh, Price{}},
	{"gpt-5.4", gptWindow, 128_000, adaptive, upToXHigh, Price{}},
	{"gpt-5", gptWindow, 128_000, adaptive, upToHigh, Price{}},
	{"gpt-4.1", 1_000_000, 32_768, unasked, "", Price{}},
	{"gpt-4o", 128_000, 16_384, unasked, "", Price{}},
}

// lookUp is what is known of a model without asking its server.
func (s server) lookUp(name string) profile {
	p := profile{Limits: s.apiLimits()}
	if _, bare, ok := strings.Cut(name, "anthropic."); ok {
		name = bare // as Bedrock spells it
	}
	for _, r := range table {
		rest, ok := strings.CutPrefix(name, r.prefix)
		if !ok || strings.Contains(rest, "-chat") { // OpenAI's chat variants are smaller, and do not reason
			continue
		}
		p.Window, p.MaxOutput, p.thinking, p.Efforts, p.listed = r.window, r.output, r.thinking, strings.Fields(r.efforts), true
		if rest == "" || strings.HasPrefix(rest, "-20") {
			p.Price = r.price
		}
		if s.API == Anthropic && r.window >= 1_000_000 {
			p.Images, p.Pages = 600, 600
		}
		break
	}
	return p
}
