package clipboard

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const (
	osc5522    = "\x1b]5522;"
	serverHint = "run `staple --server URL` on your own machine, which keeps the clipboard local"
)

var (
	// ErrSilent is for the caller to report when a Transfer gets no reply.
	ErrSilent = errors.New("this terminal does not share its clipboard; paste text with its own paste key, or " + serverHint)

	errDamaged = errors.New("the clipboard arrived damaged; paste again")
)

// A Transfer reads the terminal's clipboard with OSC 5522: first the list of
// types, which needs no permission, then the best of them in one request. It
// does no I/O, because only the program's own input loop may read the replies.
type Transfer struct {
	id     string
	wanted []string // nil while the list is on its way
	data   map[string][]byte
	bytes  int
}

// NewTransfer begins one, and returns what to write to the terminal. The
// number tells its replies from those to an earlier one.
func NewTransfer(number int) (*Transfer, string) {
	t := &Transfer{id: fmt.Sprint("staple", number)}
	return t, t.ask(".")
}

func (t *Transfer) ask(types ...string) string {
	t.data = map[string][]byte{}
	return osc5522 + "type=read:id=" + t.id + ";" + base64.StdEncoding.EncodeToString([]byte(strings.Join(types, " "))) + "\x1b\\"
}

// Bytes is how much has arrived.
func (t *Transfer) Bytes() int { return t.bytes }

// Asked reports whether the terminal has listed its types, and so may now be
// asking the user for permission.
func (t *Transfer) Asked() bool { return t.wanted != nil }

// IsReply reports whether text is an OSC 5522 sequence, or the start of one.
func IsReply(text string) bool {
	return strings.HasPrefix(text, osc5522) || len(text) > len("\x1b]") && strings.HasPrefix(osc5522, text)
}

// Feed takes one sequence from the terminal. It returns something more to
// write, or the content, or an error, or nothing if more is to come.
func (t *Transfer) Feed(sequence string) (write string, content *Content, err error) {
	body, ok := strings.CutPrefix(sequence, osc5522)
	metadata, payload, _ := strings.Cut(strings.TrimRight(body, "\a\x1b\\"), ";")
	fields := map[string]string{}
	for field := range strings.SplitSeq(metadata, ":") {
		name, value, _ := strings.Cut(field, "=")
		fields[name] = value
	}
	if !ok || fields["type"] != "read" || cmp.Or(fields["id"], t.id) != t.id {
		return "", nil, nil
	}
	switch fields["status"] {
	case "OK":
		return "", nil, nil
	case "DATA":
		return "", nil, t.add(fields["mime"], payload)
	case "DONE":
		if t.Asked() {
			content, err = t.content()
			return "", content, err
		}
		write, err = t.choose()
		return write, nil, err
	case "EPERM":
		return "", nil, errors.New("the terminal did not allow reading its clipboard")
	case "EBUSY":
		return "", nil, errors.New("the terminal's clipboard is busy; paste again")
	}
	return "", nil, ErrSilent
}

func (t *Transfer) add(mime, payload string) error {
	name, badName := base64.StdEncoding.DecodeString(mime)
	chunk, badChunk := base64.StdEncoding.DecodeString(payload)
	if badName != nil || badChunk != nil {
		return errDamaged
	}
	if t.bytes += len(chunk); t.bytes > maxBytes {
		return errTooLarge
	}
	t.data[string(name)] = append(t.data[string(name)], chunk...)
	return nil
}

func (t *Transfer) choose() (string, error) {
	types := strings.Fields(string(t.data["."]))
	t.wanted = slices.DeleteFunc([]string{filesType(types), imageType(types), textType(types)}, func(s string) bool { return s == "" })
	if len(t.wanted) == 0 {
		return "", ErrEmpty
	}
	t.bytes = 0
	return t.ask(t.wanted...), nil
}

func (t *Transfer) content() (*Content, error) {
	if fileURLs(t.data[filesType(t.wanted)]) != nil { // an image beside them is only an icon
		return nil, errors.New("the copied files are on your own machine; copy the picture itself, or " + serverHint)
	}
	if image := t.data[imageType(t.wanted)]; !isText(image) {
		return &Content{Image: image}, nil
	}
	if text := t.data[textType(t.wanted)]; len(text) > 0 {
		return &Content{Text: string(text)}, nil
	}
	return nil, ErrEmpty
}
