package modeltest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/staple/staple/harness/model"
)

// A vendor is the figures and wording of one API's real server.
type vendor struct {
	name, urlVar, keyVar string
	models               []string
	limits               Limits
	imageTypes           []string
	imageBytes           int // in base64

	overflow    string // takes the tokens and the window
	badFile     string
	blind       string
	blindStatus int
}

var vendors = map[model.API]vendor{
	model.Anthropic: {
		name: "anthropic", urlVar: "ANTHROPIC_BASE_URL", keyVar: "ANTHROPIC_API_KEY",
		models:     []string{"claude-sonnet-5-5", "claude-opus-5-5", "claude-haiku-4-5"},
		limits:     Limits{Window: 1_000_000, RequestBytes: 32_000_000, Images: 600, Pages: 600},
		imageTypes: []string{"image/png", "image/jpeg", "image/gif", "image/webp"}, imageBytes: 5_000_000,
		overflow: "prompt is too long: %d tokens > %d maximum",
		badFile:  "Could not process image",
		blind:    "This model does not support image input.", blindStatus: http.StatusBadRequest,
	},
	model.Responses: {
		name: "openai", urlVar: "OPENAI_BASE_URL", keyVar: "OPENAI_API_KEY",
		models:     []string{"gpt-6.2-sol", "gpt-6.2-astra"},
		limits:     Limits{Window: 922_000, RequestBytes: 50_000_000, Images: 1500, Pages: 100_000},
		imageTypes: []string{"image/png", "image/jpeg", "image/gif", "image/webp"}, imageBytes: 20_000_000,
		overflow: "Your input exceeds the context window of this model (%d > %d).",
		badFile:  "The image data you provided does not represent a valid image.",
		blind:    "This model does not support image inputs.", blindStatus: http.StatusBadRequest,
	},
	model.Chat: {
		name: "compat", urlVar: "STAPLE_COMPAT_URL", keyVar: "STAPLE_COMPAT_KEY",
		models:     []string{"local"},
		limits:     Limits{Window: 131_072, RequestBytes: 20_000_000, Images: 500},
		imageTypes: []string{"image/png", "image/jpeg"}, imageBytes: 20_000_000,
		overflow: "request (%d tokens) exceeds the available context size (%d tokens), try increasing it",
		badFile:  "Failed to load image or audio file",
		blind:    "image input is not supported - hint: you may need to provide the mmproj", blindStatus: http.StatusInternalServerError,
	},
}

// An object is JSON on its way out.
type object = map[string]any

func writeJSON(w http.ResponseWriter, status int, v object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(v) // the client may have gone
}

func errorBody(status int, kind, message string) object {
	kinds := map[int]string{
		400: "invalid_request_error", 401: "authentication_error", 402: "billing_error", 403: "permission_error",
		404: "not_found_error", 413: "request_too_large", 429: "rate_limit_error", 529: "overloaded_error",
	}
	return object{"type": "error", "error": object{"type": cmp.Or(kind, kinds[status], "api_error"), "message": message}}
}

func authorised(h http.Header) bool {
	if h.Get("anthropic-version") == "2023-06-01" {
		return h.Get("x-api-key") == Key // as a gateway that reads nothing else
	}
	return h.Get("Authorization") == "Bearer "+Key
}

// list gives Anthropic's models two to a page, and those of the other APIs in one list.
func list(w http.ResponseWriter, r *http.Request) {
	if !authorised(r.Header) {
		writeJSON(w, http.StatusUnauthorized, errorBody(http.StatusUnauthorized, "", "invalid API key"))
		return
	}
	names, more := slices.Concat(vendors[model.Chat].models, vendors[model.Responses].models), false
	if r.Header.Get("anthropic-version") != "" {
		names = vendors[model.Anthropic].models
		names = names[slices.Index(names, r.URL.Query().Get("after_id"))+1:]
		names, more = names[:min(2, len(names))], len(names) > 2
	}
	page := object{"has_more": more}
	data := []object{}
	for _, name := range names {
		data, page["last_id"] = append(data, object{"id": name}), name
	}
	page["data"] = data
	writeJSON(w, http.StatusOK, page)
}

func (s *Server) props(w http.ResponseWriter, _ *http.Request) {
	var window int
	s.locked(func() { window = cmp.Or(s.rules.Window, vendors[model.Chat].limits.Window) })
	writeJSON(w, http.StatusOK, object{"default_generation_settings": object{"n_ctx": window}})
}
