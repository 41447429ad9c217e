package harness

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"mime/multipart"
	"os"
	"path/filepath"
	"slices"

	"github.com/staple/staple/harness/prompt"
	"github.com/staple/staple/harness/stage"
	"github.com/staple/staple/wire"
)

// stagedMessage records that a user message's files have been seen to.
type stagedMessage struct {
	Parts   string `json:"parts"` // a digest of its file parts, since an edit keeps the id
	Uploads string `json:"uploads,omitzero"`
	// Taken holds the files of a message that came raw, as encode made them.
	Taken []taken `json:"taken,omitzero"`

	Done   bool   `json:"done,omitzero"` // the hook has succeeded
	Notice string `json:"notice,omitzero"`
	Folder string `json:"folder,omitzero"` // of its first staged file
}

// stageHistory stages whatever the conversation so far still needs.
func (t *turn) stageHistory(ctx context.Context) error {
	received := map[string]bool{}
	for _, m := range t.messages {
		for _, id := range prompt.Received(m) {
			received[id] = true
		}
	}
	newest := -1
	for i, m := range t.messages[:t.at] {
		if m.Role == wire.User && !m.Queued {
			newest = i
		}
	}
	for i, m := range t.messages {
		if m.Role != wire.User || m.Queued && !received[m.ID] {
			continue
		}
		var uploads []*multipart.FileHeader
		if i == newest {
			uploads = t.req.Uploads
		}
		unanswered := i == newest && !slices.ContainsFunc(t.messages[i:t.at], func(m wire.Message) bool { return m.Role == wire.Assistant })
		if err := t.stage(ctx, i, uploads, unanswered); err != nil {
			return err
		}
	}
	return nil
}

// stage readies the files of the user message at index. Trouble with a new
// message fails the turn. With an old one it becomes a note, and is tried
// again next turn: it must not spoil the conversation.
func (t *turn) stage(ctx context.Context, index int, uploads []*multipart.FileHeader, isNew bool) error {
	m := t.messages[index]
	parts := slices.DeleteFunc(slices.Clone(m.Parts), func(p wire.Part) bool { return p.Type != wire.FilePart })
	record := t.state.Staged[m.ID]
	want := stagedMessage{Parts: digestParts(parts), Uploads: cmp.Or(digestUploads(uploads), record.Uploads)}
	if record.Parts != want.Parts || record.Uploads != want.Uploads {
		record = want
	}
	if len(parts)+len(uploads)+len(record.Taken) == 0 {
		return nil
	}

	raw := uploads != nil || slices.ContainsFunc(parts, func(p wire.Part) bool { return p.Route == "" })
	if raw && record.Taken == nil {
		var refused error
		if record.Taken, refused = t.takeIn(ctx, parts, uploads); refused != nil && (isNew || ctx.Err() != nil) {
			return refused
		}
		if refused != nil {
			t.notifyOnce(fmt.Sprintf("The model gets a note in place of an earlier file. %v", refused))
		}
	}
	files := record.Taken
	if files == nil {
		for _, p := range parts {
			files = append(files, taken{Shown: p, Original: p})
		}
	}
	if record.Taken != nil {
		t.messages[index].Parts = slices.DeleteFunc(slices.Clone(m.Parts), func(p wire.Part) bool { return p.Type == wire.FilePart })
		for _, f := range files {
			t.messages[index].Parts = append(t.messages[index].Parts, f.Shown)
		}
	}

	var err error
	if !record.Done || t.req.Restage || gone(record.Folder) {
		err = t.callHook(ctx, m, files, &record)
		t.state.Staged[m.ID], t.changed = record, true
	}
	t.notices[m.ID] = record.Notice
	switch {
	case err == nil:
		return nil
	case isNew || ctx.Err() != nil:
		return fmt.Errorf("the files could not be staged: %w", err)
	}
	t.notices[m.ID] = "[This message's files could not be saved for your tools.]"
	t.notifyOnce(fmt.Sprintf("The files of an earlier message could not be staged: %v", err))
	return nil
}

func (t *turn) callHook(ctx context.Context, m wire.Message, files []taken, record *stagedMessage) error {
	in := stage.Input{
		Writer:  stage.NewWriter(t.session.Dir),
		Extra:   slices.Clone(t.req.Extra),
		Session: stage.Session{ID: t.req.SessionID, Dir: t.session.Dir},
	}
	if err := wire.Unmarshal(wire.Marshal(m), &in.Message); err != nil {
		return err
	}
	var given []string
	for _, f := range files {
		if p := f.Original; p.URL != "" {
			open := func(ctx context.Context) (io.ReadCloser, error) { return t.openFile(ctx, p.URL) }
			in.Files = append(in.Files, stage.File{Name: p.Filename, MediaType: p.MediaType, Size: p.Bytes, Open: open})
			given = append(given, p.Filename)
		}
	}
	for i, name := range stage.SafeNames(given) {
		in.Files[i].SafeName = name
	}

	var out stage.Output
	var err error
	switch {
	case in.Files == nil:
	case t.StageMessage != nil:
		out, err = t.StageMessage(ctx, in)
	default:
		out, err = stage.Default(ctx, in)
	}
	record.Done, record.Notice, record.Folder = err == nil, out.Notice, ""
	if len(out.Files) > 0 {
		record.Folder = filepath.Dir(out.Files[0].Path)
		if record.Folder == t.session.Dir {
			record.Folder = out.Files[0].Path // the host makes that folder again, empty
		}
	}
	return err
}

func gone(path string) bool {
	_, err := os.Lstat(path)
	return path != "" && err != nil
}

func digestParts(parts []wire.Part) string {
	sum := sha256.New()
	for _, p := range parts {
		fmt.Fprintf(sum, "%q %d ", p.Filename, len(p.URL))
		_, _ = io.WriteString(sum, p.URL)
	}
	return hex.EncodeToString(sum.Sum(nil)[:digestBytes])
}

// digestBytes is plenty to tell two versions of one message apart.
const digestBytes = 8

func digestUploads(uploads []*multipart.FileHeader) string {
	if uploads == nil {
		return ""
	}
	sum := sha256.New()
	for _, upload := range uploads {
		fmt.Fprintf(sum, "%q %d ", upload.Filename, upload.Size)
		if f, err := upload.Open(); err == nil { // takeIn reports the error
			_, _ = io.Copy(sum, f)
			f.Close()
		}
	}
	return hex.EncodeToString(sum.Sum(nil)[:digestBytes])
}
