package wire

import (
	"cmp"
	"slices"
)

// Capabilities lists a service's additions to the base protocol. A service
// that answers 404 has none.
type Capabilities struct {
	Capabilities []Capability `json:"capabilities"`
}

// Has reports whether the service has this addition.
func (c Capabilities) Has(capability Capability) bool {
	return slices.Contains(c.Capabilities, capability)
}

// A Capability is one optional addition; docs/protocol.md lists their routes.
type Capability string

// The additions.
const (
	CanDirectories Capability = "directories"
	CanUpload      Capability = "uploads"
	CanReference   Capability = "file-references"
	CanPageBack    Capability = "newest-first"
	CanStream      Capability = "stream"
	CanApprove     Capability = "approvals"
	CanSearch      Capability = "search"
	CanAct         Capability = "actions" // compact, shell, drop, undo, fork and delete
	CanChat        Capability = "chat"
)

// Answer settles an Approval.
type Answer struct {
	Approved bool   `json:"approved"`
	Always   bool   `json:"always,omitzero"` // and do not ask again for this command in this project
	Reason   string `json:"reason,omitzero"` // told to the model with a denial
}

// Validate implements Request.
func (a *Answer) Validate() error { return bound("reason", &a.Reason, 0, maxReason) }

// Shell runs the user's own command, which the model sees afterwards.
type Shell struct {
	Command   string `json:"command"`
	ClientKey string `json:"clientKey"`
}

// Validate implements Request.
func (s *Shell) Validate() error {
	return cmp.Or(bound("command", &s.Command, 1, MaxWords), bound("clientKey", &s.ClientKey, 1, maxKey))
}

// Drop takes one file out of the model's view. It stays in the transcript.
type Drop struct {
	URL string `json:"url"` // the file's reference
}

// Validate implements Request.
func (d *Drop) Validate() error {
	if _, ok := FileHash(d.URL); !ok {
		return Invalid("url must be a file's reference")
	}
	return nil
}

// Point names a message to act from. Empty means the route's default.
type Point struct {
	MessageID string `json:"messageId,omitzero"`
}

// Validate implements Request.
func (p *Point) Validate() error { return bound("messageId", &p.MessageID, 0, maxKey) }

// Changes is what turns did to the project's files, or what an undo took back.
type Changes struct {
	Diff  string   `json:"diff"`
	Files []string `json:"files"`
	Kept  []string `json:"kept,omitzero"` // left alone, because the user has changed the same lines since
}

// Deleted is the answer to a DELETE.
type Deleted struct {
	Deleted bool     `json:"deleted"`
	HeldBy  []string `json:"heldBy,omitzero"` // conversations that still hold a copy of its messages or files
}
