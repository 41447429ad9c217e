package model

import "cmp"

// Overrides corrects what is known of a provider's models, by name. The entry
// "*" applies to all of them, below a model's own.
type Overrides map[string]Override

// An Override replaces the limits that it sets and leaves the others.
type Override struct {
	Window       int      `toml:"window,omitzero"`
	MaxOutput    int      `toml:"max_output,omitzero"`
	Images       *bool    `toml:"images,omitempty"`
	ImageSide    int      `toml:"image_side,omitzero"`
	MaxImages    int      `toml:"max_images,omitzero"`
	PDF          *bool    `toml:"pdf,omitempty"`
	MaxPages     int      `toml:"max_pages,omitzero"`
	RequestBytes int      `toml:"request_bytes,omitzero"`
	Thinking     *bool    `toml:"thinking,omitempty"` // whether to ask for thinking summaries
	Efforts      []string `toml:"efforts,omitempty"`
	Price        Price    `toml:"price,omitempty"`
}

// override applies the config to what is known of the named model.
func (s server) override(name string, p profile) profile {
	for _, o := range []Override{s.Overrides["*"], s.Overrides[name]} {
		p.Window = cmp.Or(o.Window, p.Window)
		p.MaxOutput = cmp.Or(o.MaxOutput, p.MaxOutput)
		p.ImageSide = cmp.Or(o.ImageSide, p.ImageSide)
		p.Images = cmp.Or(o.MaxImages, p.Images)
		p.Pages = cmp.Or(o.MaxPages, p.Pages)
		p.RequestBytes = cmp.Or(o.RequestBytes, p.RequestBytes)
		p.Price = cmp.Or(o.Price, p.Price)
		switch {
		case o.Images == nil:
		case !*o.Images:
			p.ImageTypes, p.PDF = nil, false // a document is read as page images too
		case p.ImageTypes == nil:
			p.ImageTypes = portableImages()
		}
		if o.PDF != nil {
			p.PDF = *o.PDF
		}
		switch {
		case o.Thinking == nil:
		case !*o.Thinking:
			p.thinking = unasked
		case p.thinking == unasked:
			p.thinking = adaptive
		}
		if o.Efforts != nil {
			p.Efforts, p.listed = o.Efforts, true
		}
	}
	// Where the config prices no cache, its tokens cost what others do.
	p.Price.CacheRead = cmp.Or(p.Price.CacheRead, p.Price.Input)
	p.Price.CacheWrite = cmp.Or(p.Price.CacheWrite, p.Price.Input)
	return p
}
