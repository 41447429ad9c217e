package wire

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"
)

// A Plan is a project: a directory and the conversations held in it.
type Plan struct {
	ID         string  `json:"id"`
	Name       string  `json:"name"`
	Repository *string `json:"repository"`
	CreatedAt  int64   `json:"createdAt"`
	UpdatedAt  int64   `json:"updatedAt"`
	PinnedAt   int64   `json:"pinnedAt,omitzero"`
	ArchivedAt int64   `json:"archivedAt,omitzero"`

	Directory string `json:"directory,omitzero"`
}

// PlanAnswer is the answer to a request that acts on one project.
type PlanAnswer struct {
	Plan Plan `json:"plan"`
}

// PlanList is an account's projects, newest first.
type PlanList struct {
	Plans []Plan `json:"plans"`
}

// NewPlan creates a project. Without a Directory it gets a new folder under
// the server's root; with one that a project has already, that project is
// the answer.
type NewPlan struct {
	Name       string  `json:"name"`
	Repository *string `json:"repository,omitzero"`
	Directory  string  `json:"directory,omitzero"`
}

// Validate implements Request.
func (p *NewPlan) Validate() error {
	if len(p.Directory) > maxPath || strings.ContainsRune(p.Directory, 0) {
		return Invalid("directory is not a path")
	}
	return cmp.Or(bound("name", &p.Name, 1, maxName), validateRepository(p.Repository))
}

// PlanPatch changes at least one thing about a project.
type PlanPatch struct {
	Name       *string         `json:"name,omitzero"`
	Repository json.RawMessage `json:"repository,omitzero"` // raw, since null differs from absent
	Pinned     *bool           `json:"pinned,omitzero"`
	Archived   *bool           `json:"archived,omitzero"`
}

// NewRepository is the repository to set, and whether the patch sets one.
func (p *PlanPatch) NewRepository() (repository *string, given bool) {
	if Unmarshal(p.Repository, &repository) != nil {
		return nil, false
	}
	return repository, true
}

// Validate implements Request.
func (p *PlanPatch) Validate() error {
	if p.Name == nil && p.Repository == nil && p.Pinned == nil && p.Archived == nil {
		return Invalid("give at least one of name, repository, pinned and archived")
	}
	repository, given := p.NewRepository()
	if p.Repository != nil && !given {
		return Invalid("repository must be a string or null")
	}
	if p.Name != nil {
		return cmp.Or(bound("name", p.Name, 1, maxName), validateRepository(repository))
	}
	return validateRepository(repository)
}

func validateRepository(name *string) error {
	if name == nil {
		return nil
	}
	shaped, _ := regexp.MatchString(`^[A-Za-z0-9]+(-[A-Za-z0-9]+)*/[A-Za-z0-9_.-]+$`, *name)
	if !shaped || len(*name) > 140 || strings.HasSuffix(*name, "/.") || strings.HasSuffix(*name, "/..") {
		return Invalid("repository must be owner/name")
	}
	return nil
}
