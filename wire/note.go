package wire

// The "data-" parts that Staple writes. Each holds a Note.
const (
	// ReceiptPart marks the step at which the user rows in IDs, sent during
	// the turn, reached the model.
	ReceiptPart = "data-receipt"
	// NoticePart tells the user something. The model does not see it.
	NoticePart = "data-notice"
	// ErrorPart says why a turn failed. The model does not see it.
	ErrorPart = "data-error"
	// RetryPart says that a model call failed and is tried again at Until.
	RetryPart = "data-retry"
	// DroppedPart takes the files in URLs out of the model's view, for the
	// reason in Text: in a System row every appearance of each, and in a reply
	// one for each listing. IDs names a user row to hand back to the composer;
	// with no URLs, that whole row leaves the view.
	DroppedPart = "data-dropped"
	// CompactionPart holds in Text the summary that replaces, for the model,
	// everything before it.
	CompactionPart = "data-compaction"
	// ForgetPart records that no reasoning before it is replayed.
	ForgetPart = "data-forget"
	// ModePart records that plan mode began or ended. The model reads its Text,
	// and IDs holds the new Mode.
	ModePart = "data-mode"
	// UndoPart records that the file changes of the turns in IDs were taken
	// back. Both the user and the model read its Text.
	UndoPart = "data-undo"
)

// A Note is the data of one of Staple's "data-" parts.
type Note struct {
	Text  string   `json:"text,omitzero"`
	IDs   []string `json:"ids,omitzero"`
	URLs  []string `json:"urls,omitzero"`
	Until int64    `json:"until,omitzero"`
}

// Part wraps n in a part of the given type.
func (n Note) Part(partType string) Part { return Part{Type: partType, Data: Marshal(n)} }

// Note reads a "data-" part. Data of another shape gives the zero Note.
func (p Part) Note() Note {
	var n Note
	if Unmarshal(p.Data, &n) != nil {
		return Note{}
	}
	return n
}
