package service

import (
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/staple/staple/wire"
)

// The parts of OpenAPI 3.1 that the route table needs.
type (
	apiDocument struct {
		OpenAPI    string                             `json:"openapi"`
		Info       map[string]string                  `json:"info"`
		Paths      map[string]map[string]apiOperation `json:"paths"`
		Components struct {
			Schemas         map[string]*jsonschema.Schema `json:"schemas"`
			SecuritySchemes map[string]map[string]string  `json:"securitySchemes"`
		} `json:"components"`
	}
	apiOperation struct {
		Summary     string                `json:"summary"`
		Security    []map[string][]string `json:"security,omitzero"`
		Parameters  []apiParameter        `json:"parameters,omitzero"`
		RequestBody *apiBody              `json:"requestBody,omitzero"`
		Responses   map[string]*apiBody   `json:"responses"`
	}
	apiParameter struct {
		Name     string             `json:"name"`
		In       string             `json:"in"`
		Required bool               `json:"required,omitzero"`
		Schema   *jsonschema.Schema `json:"schema"`
	}
	apiBody struct {
		Description string              `json:"description"`
		Content     map[string]apiMedia `json:"content,omitzero"`
	}
	apiMedia struct {
		Schema *jsonschema.Schema `json:"schema,omitzero"`
	}
)

// openAPI describes the route table, with the schemas of wire's types.
func (s *Service) openAPI(c *call) (err error) {
	doc := apiDocument{OpenAPI: "3.1.0", Info: map[string]string{"title": "Staple", "version": "1"}, Paths: map[string]map[string]apiOperation{}}
	doc.Components.Schemas = map[string]*jsonschema.Schema{}
	doc.Components.SecuritySchemes = map[string]map[string]string{"token": {"type": "http", "scheme": "bearer"}}
	body := func(description, contentType string, t reflect.Type) *apiBody {
		var media apiMedia
		if t != nil {
			schema, failed := wire.Schema(t)
			doc.Components.Schemas[t.Name()], err = schema, errors.Join(err, failed)
			media.Schema = &jsonschema.Schema{Ref: "#/components/schemas/" + t.Name()}
		}
		if contentType == "" {
			return &apiBody{Description: description}
		}
		return &apiBody{description, map[string]apiMedia{contentType: media}}
	}
	for _, r := range s.routes() {
		op := apiOperation{Summary: r.summary, Parameters: r.parameters(), Responses: map[string]*apiBody{
			strconv.Itoa(r.success): body(http.StatusText(r.success), r.contentType, r.out),
			"default":               body("A refusal", jsonType, reflect.TypeFor[wire.Error]()),
		}}
		if !r.public {
			op.Security = []map[string][]string{{"token": {}}}
		}
		if r.inType != "" {
			op.RequestBody = body("The request", r.inType, r.in)
		}
		if doc.Paths[r.path] == nil {
			doc.Paths[r.path] = map[string]apiOperation{}
		}
		doc.Paths[r.path][strings.ToLower(r.method)] = op
	}
	text, failed := json.MarshalIndent(doc, "", "  ") // it sorts keys, so the document is the same each time
	if err = errors.Join(err, failed); err == nil {
		c.w.Header().Set("Content-Type", jsonType)
		_, err = c.w.Write(append(text, '\n'))
	}
	return err
}

func (r route) parameters() (all []apiParameter) {
	for segment := range strings.SplitSeq(r.path, "/") {
		if name := strings.Trim(segment, "{}"); name != segment {
			all = append(all, apiParameter{name, "path", true, &jsonschema.Schema{Type: "string"}})
		}
	}
	for _, name := range r.params {
		all = append(all, apiParameter{name, "query", false, &jsonschema.Schema{Type: "string"}})
	}
	return all
}
