package harness

import (
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/harness/uistream"
	"github.com/staple/staple/wire"
)

const (
	// maxChatBytes holds the largest file as a data: URL, beside a long history.
	maxChatBytes = 2 * wire.MaxUploadBytes
	// maxFormMemory is how much of a form's files stays in memory; the rest
	// waits in temporary files.
	maxFormMemory = 1 << 20
)

// ReadRequest reads what an AI SDK client posts to a chat route: JSON, or a
// multipart form with that JSON in the field "chat" and uploads in "files".
// Keys that the app added become Extra. It fails with a *wire.Error.
//
// SessionID is the client's chat id. Where there are several users, put the
// user's own id before it, or one could name another's session.
func ReadRequest(r *http.Request) (Request, error) {
	var req Request
	var body []byte
	r.Body = http.MaxBytesReader(nil, r.Body, maxChatBytes)
	err := r.ParseMultipartForm(maxFormMemory)
	if errors.Is(err, http.ErrNotMultipart) {
		body, err = io.ReadAll(r.Body)
	} else if err == nil {
		body, req.Uploads = []byte(r.PostFormValue("chat")), r.MultipartForm.File["files"]
	}
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return Request{}, wire.Refuse(wire.RequestTooLarge, "the request is over %s; send large files by reference", encode.Size(maxChatBytes))
	}
	var fields map[string]json.RawMessage
	if err != nil || wire.Unmarshal(body, &fields) != nil {
		return Request{}, wire.Invalid(`the body must be a JSON object, or a form with one in the field "chat"`)
	}
	if err := wire.CheckDepth(body); err != nil {
		return Request{}, err
	}
	if wire.Unmarshal(fields["id"], &req.SessionID) != nil || req.SessionID == "" {
		return Request{}, wire.Invalid("id must be the chat's id")
	}
	if req.Messages, err = uistream.ReadMessages(fields["messages"]); err != nil {
		return Request{}, err
	}
	if err := checkMessages(req.Messages); err != nil {
		return Request{}, err
	}
	maps.DeleteFunc(fields, func(key string, _ json.RawMessage) bool {
		return slices.Contains([]string{"id", "messages", "trigger", "messageId"}, key)
	})
	req.Extra = wire.Marshal(fields)
	return req, nil
}

func checkMessages(messages []wire.Message) error {
	if !slices.ContainsFunc(messages, func(m wire.Message) bool { return m.Role == wire.User }) {
		return wire.Invalid("messages must hold a user message")
	}
	seen := map[string]bool{"": true}
	for i, m := range messages {
		if seen[m.ID] {
			return wire.Invalid("message %d needs an id of its own", i+1)
		}
		seen[m.ID] = true
	}
	return nil
}
