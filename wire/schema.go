package wire

import (
	"encoding/json"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// Schema is the JSON Schema of one of this package's types. It cannot express
// trimming, UTF-16 lengths, byte limits or rules across fields.
func Schema(t reflect.Type) (*jsonschema.Schema, error) {
	schema, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {},
		reflect.TypeFor[[]byte]():          {Type: "string", ContentEncoding: "base64"},
		reflect.TypeFor[Role]():            enum(User, Assistant, System),
		reflect.TypeFor[Ending]():          enum(EndedStopped, EndedFailed, EndedAbandoned),
		reflect.TypeFor[Status]():          enum(Starting, Running, Completed, Failed, Cancelled),
		reflect.TypeFor[Failure]():         enum(FailedModel, FailedProviderKey, FailedAbandoned, FailedOther),
		reflect.TypeFor[Mode]():            enum(ApproveAsk, ApproveAuto, ApproveAll, ApprovePlan),
		reflect.TypeFor[Route]():           enum(Native, Inline, Staged),
	}})
	if err == nil {
		tighten(schema, false)
	}
	return schema, err
}

func enum[T ~string](values ...T) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	return schema
}

// tighten keeps null only where the wire has it: in a required key that may
// have no value, and in a repository.
func tighten(s *jsonschema.Schema, nullable bool) {
	if s == nil {
		return
	}
	if len(s.Types) == 2 && (!nullable || s.Types[1] == "array") {
		s.Type, s.Types = s.Types[1], nil
	}
	for name, property := range s.Properties {
		tighten(property, name == "repository" || slices.Contains(s.Required, name))
	}
	tighten(s.Items, false)
}
