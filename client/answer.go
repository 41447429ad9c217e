package client

import (
	"encoding/json/jsontext"
	"errors"
	"io"

	"github.com/staple/staple/wire"
)

// maxAnswerBytes holds a full page of messages with files in data: URLs.
const maxAnswerBytes = 1 << 30

var errNonsense = errors.New("the server's answer is not Staple's protocol; check its address")

// An answers reads JSON values from a body, and stops at the first byte that is none.
type answers struct {
	body    io.LimitedReader
	decoder *jsontext.Decoder
}

func newAnswers(body io.Reader) *answers {
	a := &answers{body: io.LimitedReader{R: body}}
	a.decoder = jsontext.NewDecoder(&a.body, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	return a
}

func (a *answers) next[T any]() (answer T, err error) {
	a.body.N = maxAnswerBytes
	value, err := a.decoder.ReadValue()
	if broken, ok := errors.AsType[unreachable](err); ok {
		return answer, broken
	}
	switch {
	case a.body.N > 0 && (errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)):
		return answer, unreachable{io.ErrUnexpectedEOF}
	case errors.As(err, new(*jsontext.SyntacticError)):
		return answer, errNonsense
	case err != nil:
		return answer, err
	case wire.Unmarshal(value, &answer) != nil || hollow(answer):
		return answer, errNonsense
	}
	return answer, nil
}

// hollow reports whether an answer that the client acts on lacks what every
// real one has. Any JSON object decodes, and must not pass for a receipt.
func hollow(answer any) bool {
	switch answer := answer.(type) {
	case wire.AgentAnswer:
		return answer.Agent.ID == ""
	case wire.Page:
		return answer.Cursor == "" || answer.Status == ""
	case wire.Upload:
		return answer.ID == ""
	}
	return false
}
