package service

import (
	"net/http"

	"github.com/staple/staple/wire"
)

// routes is the whole protocol. Under /api/agents/{id}, a handler is called
// only once the conversation has been found in the caller's account.
func (s *Service) routes() []route {
	const (
		get, put, post, patch, del = http.MethodGet, http.MethodPut, http.MethodPost, http.MethodPatch, http.MethodDelete

		plan  = "/api/plans/{id}"
		agent = agentPath
	)
	return []route{
		answer(get, "/api/capabilities", "List this service's additions to the base protocol", s.capabilities),
		answer(get, "/api/models", "List the models of every configured provider", s.listModels),
		answer(get, "/api/account/preferences", "Get the default model", s.preferences),
		accept(put, "/api/account/preferences", "Set the default model", wire.MaxPatchBody, s.setPreferences),

		answer(get, "/api/plans", "List projects, newest first", s.listPlans).query("archived"),
		accept(post, "/api/plans", "Create a project", wire.MaxPlanBody, s.createPlan).status(http.StatusCreated),
		answer(get, plan, "Get a project", s.getPlan),
		accept(patch, plan, "Rename, pin or archive a project", wire.MaxPlanBody, s.patchPlan),
		answer(del, plan, "Delete a project's conversations, and forget its directory", s.deletePlan),
		answer(get, plan+"/agents", "List a project's conversations, oldest first", s.listAgents).query("archived"),
		accept(post, plan+"/agents", "Start a conversation", wire.MaxStartBody, s.start).status(http.StatusCreated),

		answer(get, agent+"/messages", "Read a page of messages", s.readPage).query("after", "before", "limit", "files"),
		raw(get, agent+"/stream", "Follow the running turn as pages, one a line", jsonLines, s.stream).query("after"),
		accept(post, agent+"/messages", "Send a message", wire.MaxSendBody, s.send).status(http.StatusAccepted),
		answer(post, agent+"/stop", "Stop the running turn", s.stop),
		accept(patch, agent, "Change a conversation's title, model or mode, or archive it", wire.MaxPatchBody, s.patchAgent),
		accept(post, agent+"/approvals/{approval}", "Answer an approval", wire.MaxPlanBody, s.answerApproval),

		answer(post, agent+"/compact", "Replace the model's view with a summary", s.compact),
		accept(post, agent+"/shell", "Run the user's own command", wire.MaxSendBody, s.shell),
		accept(post, agent+"/drop", "Take a file out of the model's view", wire.MaxPatchBody, s.drop),
		answer(get, agent+"/changes", "Show what turns did to the project's files", s.changes).query("from"),
		accept(post, agent+"/undo", "Take back what turns did to the project's files", wire.MaxPatchBody, s.undo),
		accept(post, agent+"/fork", "Copy a conversation", wire.MaxPatchBody, s.fork).status(http.StatusCreated),
		answer(del, agent, "Delete a conversation from disk", s.deleteAgent),

		answer(post, "/api/uploads", "Store the body as a file to be staged", s.upload).takes(anyBytes).status(http.StatusCreated),
		raw(get, "/api/files/{hash}", "Get a file by its reference", anyBytes, s.download),
		answer(get, "/api/search", "List or search conversations", s.search).query("q", "plan", "id", "archived", "limit"),
		answer(get, "/api/images", "List attached images, newest first", s.images).query("plan", "before"),

		raw(post, "/api/chat", "Take a turn for an AI SDK chat", eventStream, s.chat).takes(jsonType),
		raw(get, "/api/chat/{chat}/stream", "Replay and follow an AI SDK chat's running turn", eventStream, s.resumeChat),

		answer(get, agent+"/archive", "Export a conversation whole", s.export),
		accept(post, plan+"/archives", "Import a conversation, or what it has gained", wire.MaxArchiveBody, s.restore),

		raw(get, "/api/openapi.json", "Get this document", jsonType, s.openAPI),
		raw(get, "/metrics", "Get Prometheus metrics, as the owner", plainText, s.serveMetrics),
		raw(get, "/healthz", "Check that the process answers", "", s.health).open(),
		raw(get, "/readyz", "Check that the node has its database, and is not draining", "", s.ready).open(),
	}
}

const agentPath = "/api/agents/{id}"

func (*Service) capabilities(*call) (wire.Capabilities, error) {
	return wire.Capabilities{Capabilities: []wire.Capability{
		wire.CanDirectories, wire.CanUpload, wire.CanReference, wire.CanPageBack, wire.CanStream,
		wire.CanApprove, wire.CanSearch, wire.CanAct, wire.CanChat, wire.CanMove,
	}}, nil
}
