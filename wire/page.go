package wire

import (
	"fmt"
	"strconv"
	"strings"
)

// A Page is what changed in a conversation since a cursor, from one snapshot.
// Replace a row whose ID you hold and add any other.
type Page struct {
	Messages      []Message `json:"messages"`
	Cursor        string    `json:"cursor"`
	Status        Status    `json:"status"`
	Title         *string   `json:"title"`
	RunStartedAt  int64     `json:"runStartedAt,omitzero"`
	Usage         *Usage    `json:"usage,omitzero"`     // of all turns
	TurnUsage     *Usage    `json:"turnUsage,omitzero"` // of the newest
	FailureReason Failure   `json:"failureReason,omitzero"`
	Context       *Context  `json:"context,omitzero"`

	Growth []Growth `json:"growth,omitzero"` // only on the stream route
	Older  int64    `json:"older,omitzero"`  // on a newest-first page: the "before" of the next one
}

// Empty reports whether the page changes no row.
func (p Page) Empty() bool { return len(p.Messages) == 0 && len(p.Growth) == 0 }

// A Failure is the kind of fault that ended a turn.
type Failure string

// The failures that Staple's service reports.
const (
	FailedModel       Failure = "model"
	FailedProviderKey Failure = "provider_key"
	FailedAbandoned   Failure = "abandoned"
	FailedOther       Failure = "other"
)

// Usage is what turns have cost. CostUSD is absent where the price is unknown.
type Usage struct {
	InputTokens       int64   `json:"inputTokens"`
	OutputTokens      int64   `json:"outputTokens"`
	CachedInputTokens int64   `json:"cachedInputTokens,omitzero"`
	CostUSD           float64 `json:"costUsd,omitzero"`
}

// Context is how full the model's window was at its last call.
type Context struct {
	WindowTokens              int64     `json:"windowTokens"`
	CompactionThresholdTokens int64     `json:"compactionThresholdTokens"`
	InputTokens               int64     `json:"inputTokens"`
	OutputTokens              int64     `json:"outputTokens"`
	CachedInputTokens         int64     `json:"cachedInputTokens,omitzero"`
	CacheWriteTokens          int64     `json:"cacheWriteTokens,omitzero"`
	Estimated                 Estimated `json:"estimated"`
	MeasuredAt                int64     `json:"measuredAt"`
	CompactedAt               int64     `json:"compactedAt,omitzero"`
}

// Estimated is the part of the context that every call carries.
type Estimated struct {
	SystemPromptTokens   int64 `json:"systemPromptTokens"`
	ToolDefinitionTokens int64 `json:"toolDefinitionTokens"`
}

// A Cursor is the service's reading of Page.Cursor; clients keep that opaque.
// A row is new past Seq, and has changed in place past Revision.
type Cursor struct{ Seq, Revision int64 }

func (c Cursor) String() string { return fmt.Sprintf("%d:%d", c.Seq, c.Revision) }

// ParseCursor reads "seq:revision".
func ParseCursor(s string) (Cursor, error) {
	left, right, _ := strings.Cut(s, ":")
	seq, seqErr := strconv.ParseUint(left, 10, 63)
	revision, revisionErr := strconv.ParseUint(right, 10, 63)
	if seqErr != nil || revisionErr != nil {
		return Cursor{}, Invalid("the cursor must be two numbers, as in 0:0")
	}
	return Cursor{Seq: int64(seq), Revision: int64(revision)}, nil
}
