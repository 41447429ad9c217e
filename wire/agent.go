package wire

import (
	"cmp"
	"slices"
)

// A Status is the state of a conversation's newest turn.
type Status string

// The statuses. A turn that waits for an approval is Running, and a
// conversation with no turn yet is Completed.
const (
	Starting  Status = "starting"
	Running   Status = "running"
	Completed Status = "completed"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// Ended reports whether nothing more will happen until the user acts.
func (s Status) Ended() bool { return s != Starting && s != Running }

// A Mode says what the agent may do without asking.
type Mode string

// The modes.
const (
	ApproveAsk  Mode = "ask"  // ask before every edit and command
	ApproveAuto Mode = "auto" // edit the project and run sandboxed commands; ask for the rest
	ApproveAll  Mode = "all"  // never ask
	ApprovePlan Mode = "plan" // read only
)

// Validate accepts the modes, and "" for the default.
func (m Mode) Validate() error {
	if !slices.Contains([]Mode{"", ApproveAsk, ApproveAuto, ApproveAll, ApprovePlan}, m) {
		return Invalid("approve must be ask, auto, all or plan")
	}
	return nil
}

// An Agent is a conversation.
type Agent struct {
	ID            string  `json:"id"`
	PlanID        string  `json:"planId"`
	Model         string  `json:"model"`
	Effort        string  `json:"effort"`
	ContextWindow string  `json:"contextWindow,omitzero"`
	Title         *string `json:"title"`
	CreatedAt     int64   `json:"createdAt"`
	Status        Status  `json:"status"`
	TurnID        *string `json:"turnId"`
	RunStartedAt  int64   `json:"runStartedAt,omitzero"`
	Brief         string  `json:"brief,omitzero"`
	ArchivedAt    int64   `json:"archivedAt,omitzero"`

	Approve   Mode  `json:"approve,omitzero"`
	UpdatedAt int64 `json:"updatedAt,omitzero"`
}

// Name is the title, or "untitled".
func (a Agent) Name() string {
	if a.Title == nil {
		return "untitled"
	}
	return *a.Title
}

// AgentAnswer is the answer to a request that acts on one conversation.
type AgentAnswer struct {
	Agent Agent `json:"agent"`
}

// AgentList is a project's conversations, oldest first.
type AgentList struct {
	Agents []Agent `json:"agents"`
}

// AgentPatch changes exactly one thing: the title, whether the conversation is
// archived, the mode, or the Choice.
type AgentPatch struct {
	Title    *string `json:"title,omitzero"`
	Archived *bool   `json:"archived,omitzero"`
	Approve  Mode    `json:"approve,omitzero"`
	Choice
}

// Validate implements Request.
func (p *AgentPatch) Validate() error {
	given := 0
	for _, is := range []bool{p.Title != nil, p.Archived != nil, p.Approve != "", p.Choice != Choice{}} {
		if is {
			given++
		}
	}
	if given != 1 {
		return Invalid("give exactly one of title, archived, approve, or model with effort")
	}
	if p.Title != nil {
		return bound("title", p.Title, 0, MaxTitle)
	}
	return cmp.Or(p.Approve.Validate(), p.validateOptional())
}
