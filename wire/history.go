package wire

// A Found is a conversation in a listing or a search.
type Found struct {
	Agent
	Project   string `json:"project"` // the plan's directory, or its name where it has none
	Files     int    `json:"files"`
	MessageID string `json:"messageId,omitzero"` // the newest matching message
	Snippet   string `json:"snippet,omitzero"`   // the words round the match
}

// FoundList is the answer to a search, most recently used first.
type FoundList struct {
	Agents []Found `json:"agents"`
}

// An Image is an attached image and where it was sent.
type Image struct {
	AgentID   string `json:"agentId"`
	MessageID string `json:"messageId"`
	CreatedAt int64  `json:"createdAt"`
	File      Part   `json:"file"`
}

// ImageList is a page of the gallery, newest first.
type ImageList struct {
	Images []Image `json:"images"`
	Older  int64   `json:"older,omitzero"` // the "before" of the next page
}
