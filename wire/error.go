package wire

import (
	"errors"
	"fmt"
	"net/http"
)

// A Word names a kind of refusal.
type Word string

// The words that Staple's service answers with. Other services have more.
const (
	InvalidRequest   Word = "invalid-request"
	MessageTooLong   Word = "message-too-long"
	InvalidToken     Word = "invalid-token"
	NotFound         Word = "not-found"
	MethodNotAllowed Word = "method-not-allowed"
	RequestTooLarge  Word = "request-too-large"
	AgentNotReady    Word = "agent-not-ready"
	PlanArchived     Word = "plan-archived"
	QuotaExhausted   Word = "quota-exhausted"
	Unavailable      Word = "unavailable"
)

// Status is the HTTP status that goes with w.
func (w Word) Status() int {
	switch w {
	case InvalidToken:
		return http.StatusUnauthorized
	case NotFound:
		return http.StatusNotFound
	case MethodNotAllowed:
		return http.StatusMethodNotAllowed
	case RequestTooLarge:
		return http.StatusRequestEntityTooLarge
	case AgentNotReady, PlanArchived:
		return http.StatusConflict
	case QuotaExhausted:
		return http.StatusTooManyRequests
	case Unavailable:
		return http.StatusServiceUnavailable
	default:
		return http.StatusBadRequest
	}
}

// An Error is the body of every refusal.
type Error struct {
	Word   Word   `json:"error"`
	Detail string `json:"detail,omitzero"` // for a person: which file or field, and why
}

func (e *Error) Error() string {
	if e.Detail == "" {
		return string(e.Word)
	}
	return e.Detail
}

// Refuse makes an *Error.
func Refuse(word Word, format string, args ...any) error {
	return &Error{Word: word, Detail: fmt.Sprintf(format, args...)}
}

// Invalid makes an *Error with the word InvalidRequest.
func Invalid(format string, args ...any) error {
	return Refuse(InvalidRequest, format, args...)
}

// Is reports whether err is a refusal with this word.
func Is(err error, word Word) bool {
	var refusal *Error
	return errors.As(err, &refusal) && refusal.Word == word
}
