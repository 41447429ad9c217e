package wire

import "cmp"

// DefaultEffort leaves the effort to the provider.
const DefaultEffort = "default"

// A Choice is a model and how hard it thinks. Where a request may leave it
// out, Model and Effort come together or not at all.
type Choice struct {
	Model         string `json:"model,omitzero"` // "provider/name"
	Effort        string `json:"effort,omitzero"`
	ContextWindow string `json:"contextWindow,omitzero"` // "standard" or "long"
}

func (c *Choice) validate() error {
	if c.ContextWindow != "" && c.ContextWindow != "standard" && c.ContextWindow != "long" {
		return Invalid("contextWindow must be standard or long")
	}
	return cmp.Or(bound("model", &c.Model, 1, maxName), bound("effort", &c.Effort, 1, maxName))
}

func (c *Choice) validateOptional() error {
	if *c == (Choice{}) {
		return nil
	}
	return c.validate()
}

// Preferences holds the Choice of a conversation that names none.
type Preferences struct {
	CodingAgent Choice `json:"codingAgent"`
}

// Validate implements Request.
func (p *Preferences) Validate() error { return p.CodingAgent.validate() }

// A Model is one entry of a provider's list.
type Model struct {
	ID       string   `json:"id"` // "provider/name"
	Name     string   `json:"name"`
	Provider string   `json:"provider"`
	Efforts  []string `json:"efforts"`
}

// ModelList is the models of every configured provider.
type ModelList struct {
	Models   []Model  `json:"models"`
	Problems []string `json:"problems,omitzero"` // why a provider's list is missing
}
