package harness

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/wire"
)

// The harness's own entries in a session's private folder.
const (
	stateFile    = "state.json"
	questionFile = "question.json"
	keptDir      = "files"
	copiesDir    = "copies"
)

// state is what a session remembers besides its messages. All of it can be
// made again, so it is never synced and a damaged file counts as none.
type state struct {
	System string                   `json:"system"`
	Tools  []model.Tool             `json:"tools"`
	Staged map[string]stagedMessage `json:"staged"`
	Learnt learnt                   `json:"learnt"`
	// CompactedAt is when the history was last replaced by a summary.
	CompactedAt int64 `json:"compactedAt,omitzero"`
}

// learnt is what the last model's answers showed about it.
type learnt struct {
	Model      string `json:"model"`
	Blind      bool   `json:"blind,omitzero"`
	Correction int    `json:"correction,omitzero"` // see prompt.Builder
}

func (t *turn) private(names ...string) string {
	return filepath.Join(t.session.Private, filepath.Join(names...))
}

func (t *turn) loadState() {
	data, _ := os.ReadFile(t.private(stateFile))
	if wire.Unmarshal(data, &t.state) != nil {
		t.state = state{}
	}
	if t.state.Staged == nil {
		t.state.Staged = map[string]stagedMessage{}
	}
}

func (t *turn) saveState() error {
	if !t.changed || t.reply.ended() {
		return nil // once Run has returned, the next turn may own the file
	}
	t.changed = false
	f, err := os.CreateTemp(t.session.Private, "state-")
	if err != nil {
		return fmt.Errorf("save the session's state: %w", err)
	}
	defer os.Remove(f.Name())
	_, err = f.Write(wire.Marshal(t.state))
	if err = cmp.Or(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), t.private(stateFile))
	}
	if err != nil {
		return fmt.Errorf("save the session's state: %w", err)
	}
	return nil
}
