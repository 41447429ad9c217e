package model

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/wire"
)

const (
	maxMessage   = 600            // characters of an Error; some servers quote the whole request
	minSecretKey = 8              // a shorter key is a local server's placeholder, and may be a common word
	maxWait      = 24 * time.Hour // keeps an absurd Retry-After from overflowing
)

// fail makes an error that names the provider and is safe to show.
func (s server) fail(fault Fault, format string, args ...any) *Error {
	text := fmt.Sprintf(format, args...)
	if len(s.Key) >= minSecretKey {
		text = strings.ReplaceAll(text, s.Key, "[key]")
	}
	return &Error{Fault: fault, Message: wire.Cut(plain.Line(s.Name+": "+text), maxMessage)}
}

// strange is the error for an answer from something that is no model server.
func (s server) strange() *Error {
	return s.fail(Fatal, "%s does not answer like a model server; check the provider's URL", s.base.Host)
}

// unstreamed explains a 2xx answer that is a document, where events were due.
func (s server) unstreamed(said []byte) *Error {
	if gjson.GetBytes(said, "error").Exists() {
		return s.refusal(0, said)
	}
	return s.strange()
}

// broken explains a failure to reach the server or to read from it.
func (s server) broken(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		if ours, ok := errors.AsType[*Error](context.Cause(ctx)); ok {
			return ours
		}
		return ctx.Err()
	}
	if ours, ok := errors.AsType[*Error](err); ok {
		return ours
	}
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err // the URL may hold a secret
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	op, _ := errors.AsType[*net.OpError](err)
	lookup, _ := errors.AsType[*net.DNSError](err)
	switch {
	case untrusted, errors.Is(err, http.ErrSchemeMismatch):
		return s.fail(Fatal, "no secure connection to %s: %v", s.base.Host, err)
	case op != nil && op.Op == "dial" && !op.Timeout() && (lookup == nil || !lookup.IsTemporary):
		failure := s.fail(Fatal, "cannot reach %s (%v); check the network and the URL, and that the server is running", s.base.Host, op.Err)
		failure.absent = true
		return failure
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return s.fail(Passing, "the connection closed before the reply had finished")
	}
	return s.fail(Passing, "the connection failed: %v", err)
}

// refusal classifies what a server said with this status, or with 0 in the
// middle of a stream.
func (s server) refusal(status int, said []byte) *Error {
	doc := gjson.ParseBytes(said)
	if doc.IsArray() { // Gemini
		doc = doc.Get("0")
	}
	detail := doc
	for _, path := range []string{"error", "response.error"} {
		if inner := doc.Get(path); inner.IsObject() {
			detail = inner
		}
	}
	message := cmp.Or(detail.Get("message").Str, doc.Get("error").Str, doc.Get("detail").Str)
	if upstream := detail.Get("metadata.raw").Str; upstream != "" { // OpenRouter
		message += ": " + cmp.Or(gjson.Get(upstream, "error.message").Str, upstream)
	}
	if text := strings.TrimSpace(string(said)); message == "" && !strings.HasPrefix(text, "<") {
		message = text
	}
	codes := detail.Get("type").Str + " " + detail.Get("code").Str + " " + detail.Get("details.error_code").Str
	fault := classify(cmp.Or(status, int(detail.Get("code").Int())), strings.ToLower(codes+" "+wire.Cut(message, maxMessage)))
	if status == 0 {
		return s.fail(fault, "%s", cmp.Or(message, "the reply failed"))
	}
	return s.fail(fault, "%s (HTTP %d)", cmp.Or(message, http.StatusText(status), "the request failed"), status)
}

// classify goes by the words before the status, since servers give a full
// window a 400 or a 500, a blind model a 404 or a 500, and no credit a 429.
func classify(status int, said string) Fault {
	has := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(said, p) })
	}
	switch {
	case status == http.StatusUnauthorized, has("authentication_error", "invalid_api_key", "api key not valid", "valid api key"):
		return BadKey
	case status == http.StatusPaymentRequired,
		has("insufficient_quota", "billing_error", "credit balance", "insufficient balance", "spend_limit", "spend limit", "usage limits"):
		return Fatal
	case status == http.StatusTooManyRequests && has("request too large"): // larger than a whole minute's allowance
		return Fatal
	case status == http.StatusTooManyRequests, has("rate_limit", "overloaded"):
		return Passing
	case has("prompt is too long", "exceeds the context window", "maximum context length", "context_length_exceeded",
		"exceeds the available context size", "exceed_context_size", "greater than the context length", "exceed context limit",
		"no user query found"),
		has("input token count") && has("exceeds the maximum"):
		return Overflow
	case status == http.StatusRequestEntityTooLarge, has("request_too_large", "payload size exceeds"):
		return TooLarge
	case has("image input is not supported", "support image", "support vision", "support multimodal", "not a multimodal model",
		"required for image input", "image_url is only supported by certain models", "unknown variant `image_url`"):
		return Blind
	case has("signature") && has("thinking", "thought", "reasoning"), has("encrypted content", "encrypted_content", "redacted_thinking"),
		has("'reasoning'") && has("provided without"), has("thinking") && has("cannot be modified", "different conversation"):
		return Signature
	case has("failed to load image", "invalid image input", "invalid_image", "image_parse_error", "unsupported content[].type"):
		return Rejected
	case has("model_not_found", "not_found_error", "permission_error", "not a valid model", "does not support tools", "must be verified"):
		return Fatal
	case status == http.StatusBadRequest, status == http.StatusUnprocessableEntity, status == http.StatusUnsupportedMediaType,
		status == 0 && has("invalid_", "image_", "policy"):
		return Rejected
	case status == http.StatusRequestTimeout, status == http.StatusConflict:
		return Passing
	case status >= 300 && status < 500, status == http.StatusNotImplemented:
		return Fatal
	}
	return Passing
}

// retryAfter reads the wait that a response asks for.
func retryAfter(h http.Header) time.Duration {
	var seconds float64
	if ms, err := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64); err == nil {
		seconds = ms / 1000
	} else if when, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		seconds = time.Until(when).Seconds()
	} else {
		seconds, _ = strconv.ParseFloat(h.Get("Retry-After"), 64)
	}
	if seconds > 0 {
		return time.Duration(min(seconds, maxWait.Seconds()) * float64(time.Second))
	}
	return 0
}
