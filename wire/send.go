package wire

import (
	"cmp"
	"strings"
)

// Start begins a conversation. Without a Task it is empty.
type Start struct {
	IdempotencyKey string `json:"idempotencyKey"` // a repeat returns the first one's conversation
	Choice
	Approve     Mode         `json:"approve,omitzero"`
	Task        *string      `json:"task,omitzero"`
	Attachments []Attachment `json:"attachments,omitzero"`
}

// Validate implements Request.
func (s *Start) Validate() error {
	err := cmp.Or(bound("idempotencyKey", &s.IdempotencyKey, 1, maxKey), s.validateOptional(), s.Approve.Validate())
	switch {
	case err != nil:
		return err
	case s.Task != nil:
		return cmp.Or(validateWords(s.Task, InvalidRequest), ValidateAttachments(s.Attachments))
	case s.Attachments != nil:
		return Invalid("files need a task: add a few words")
	}
	return nil
}

// Send adds a user's message to a conversation.
type Send struct {
	Text        string       `json:"text"`
	ClientKey   string       `json:"clientKey"` // a repeat changes nothing
	Attachments []Attachment `json:"attachments,omitzero"`
}

// Validate implements Request.
func (s *Send) Validate() error {
	return cmp.Or(
		bound("clientKey", &s.ClientKey, 1, maxKey),
		ValidateWords(&s.Text),
		ValidateAttachments(s.Attachments),
	)
}

// ValidateWords trims a message's words and checks that there are some, and not too many.
func ValidateWords(words *string) error { return validateWords(words, MessageTooLong) }

func validateWords(words *string, tooLong Word) error {
	*words = Trim(*words)
	switch n := Length(*words); {
	case n == 0:
		return Invalid("a message needs words: add a few")
	case n > MaxWords:
		return Refuse(tooLong, "the message has %d characters; the limit is %d", n, MaxWords)
	}
	return nil
}

// An Attachment is a file sent with a message: its bytes in Data, or for a
// staged file the Upload that holds them.
type Attachment struct {
	Name      string `json:"name"`
	MediaType string `json:"mediaType"`
	Data      []byte `json:"data,omitzero"`
	Upload    string `json:"upload,omitzero"` // an Upload's ID
	Reason    string `json:"reason,omitzero"` // why it is staged
}

// ValidateAttachments checks names, types, sizes and count, and trims the
// names. It does not look at the bytes; encode.Check does.
func ValidateAttachments(files []Attachment) error {
	if len(files) > MaxFiles {
		return Invalid("the message has %d files; the limit is %d", len(files), MaxFiles)
	}
	total := 0
	for i := range files {
		file := &files[i]
		if err := cmp.Or(bound("name", &file.Name, 1, MaxFileName), oneLine(file.Name)); err != nil {
			return Invalid("file %d: %v", i+1, err)
		}
		if err := file.validateContent(); err != nil {
			return Invalid("%s: %v", file.Name, err)
		}
		if total += len(file.Data); total > MaxTotalBytes {
			return Invalid("%s takes the message's files to %d bytes; the limit is %d", file.Name, total, MaxTotalBytes)
		}
	}
	return nil
}

func oneLine(name string) error {
	if strings.ContainsAny(name, "\r\n") {
		return Invalid("name must be one line")
	}
	return nil
}

func (a *Attachment) validateContent() error {
	if a.Upload != "" {
		if a.Data != nil || !IsHash(a.Upload) {
			return Invalid("upload must be the id of an upload, and comes without data")
		}
		return cmp.Or(bound("mediaType", &a.MediaType, 1, maxName), bound("reason", &a.Reason, 0, maxReason))
	}
	switch limit := MaxBytes(a.MediaType); {
	case limit == 0:
		return Invalid("type %q is not accepted; send PNG, JPEG, WebP, PDF or text/plain, or upload the file", Cut(a.MediaType, maxName))
	case len(a.Data) == 0:
		return Invalid("the file is empty")
	case len(a.Data) > limit:
		return Invalid("%d bytes is over the limit of %d for %s", len(a.Data), limit, a.MediaType)
	case a.Reason != "":
		return Invalid("reason goes only with upload")
	}
	return nil
}

// An Upload is a staged file's bytes, stored and waiting for their message.
type Upload struct {
	ID    string `json:"id"` // their SHA-256
	Bytes int64  `json:"bytes"`
}
