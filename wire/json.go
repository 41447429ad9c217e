package wire

import (
	"bytes"
	"cmp"
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"reflect"
	"strconv"
	"strings"
)

// A Request is a body that can check itself. Validate also trims its strings.
type Request interface{ Validate() error }

// Decode reads body into req strictly and validates it. Unknown or repeated
// keys, keys in the wrong case, null, bad UTF-8 and loose base64 are refused;
// encoding/json would take them all.
func Decode(body []byte, req Request) error {
	if err := json.Unmarshal(body, req, json.RejectUnknownMembers(true)); err != nil {
		return explain(err)
	}
	if err := cmp.Or(refuseNull(body), CheckDepth(body)); err != nil {
		return err
	}
	return req.Validate()
}

// maxDepth is far more than real JSON nests, and far less than the 10,000 at
// which Marshal gives up, so a value that passes can be put inside any other.
const maxDepth = 200

// CheckDepth refuses JSON that nests too deeply to keep. Whatever takes raw JSON
// from outside must call it. It does not check the syntax.
func CheckDepth(data []byte) error {
	if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) <= maxDepth {
		return nil
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for err := error(nil); err == nil; _, err = dec.ReadToken() {
		if dec.StackDepth() > maxDepth {
			return Invalid("the JSON nests more than %d levels deep", maxDepth)
		}
	}
	return nil
}

// Marshal is the JSON of a wire value. Nil slices become [], and bad UTF-8,
// which tools and models do produce, becomes U+FFFD.
func Marshal[T any](v T) []byte {
	data, err := json.Marshal(v, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if err != nil {
		panic(err) // only a raw field that holds no JSON can cause this
	}
	return data
}

// Unmarshal reads an answer or a stored value, ignoring unknown keys.
func Unmarshal[T any](data []byte, v *T) error {
	return json.Unmarshal(data, v, jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
}

func refuseNull(body []byte) error {
	if !bytes.Contains(body, []byte("null")) {
		return nil
	}
	dec := jsontext.NewDecoder(bytes.NewBuffer(body))
	for {
		token, err := dec.ReadToken()
		if err != nil {
			return nil //nolint:nilerr // the body has parsed once, so this is its end
		}
		if at := dec.StackPointer(); token.Kind() == 'n' && at != "/repository" {
			return Invalid("%s must not be null", field(at))
		}
	}
}

// explain names the place of a decoding error without quoting its value.
func explain(err error) error {
	if refusal, ok := errors.AsType[*Error](err); ok {
		return refusal
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return Invalid("the body is not valid JSON in UTF-8, with each key once")
	}
	at := field(semantic.JSONPointer)
	switch {
	case errors.Is(err, json.ErrUnknownName):
		return Invalid("%s is not a known key", at)
	case semantic.GoType == reflect.TypeFor[[]byte]():
		return Invalid("%s must be bare base64: standard, padded, with no data: prefix or line breaks", at)
	}
	return Invalid("%s has the wrong type", at)
}

func field(at jsontext.Pointer) string {
	if at == "" {
		return "the body"
	}
	return strconv.Quote(Cut(strings.TrimPrefix(string(at), "/"), maxName))
}
