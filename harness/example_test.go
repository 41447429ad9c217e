package harness_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"os"

	"github.com/staple/staple/harness"
	"github.com/staple/staple/harness/model"
	"github.com/staple/staple/harness/stage"
)

// A chat route for the AI SDK's useChat, with a hook that puts files in an
// inbox. It has no sign-in, so it listens on loopback and refuses other sites.
func Example() {
	host := &harness.Local{Project: ".", Sessions: ".sessions", Secrets: []string{"ANTHROPIC_API_KEY"}, Confined: true}
	provider := model.Provider{Name: "anthropic", API: model.Anthropic, Key: os.Getenv("ANTHROPIC_API_KEY")}
	agent := &harness.Harness{Host: host, Model: provider.Model(provider.DefaultModel()), StageMessage: toInbox}

	http.HandleFunc("POST localhost/api/chat", chatRoute(agent))
	log.Fatal(http.ListenAndServe("localhost:8080", http.NewCrossOriginProtection().Handler(http.DefaultServeMux)))
}

func chatRoute(agent *harness.Harness) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		req, err := harness.ReadRequest(r)
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		agent.Stream(r.Context(), req).ServeHTTP(w, r)
	}
}

func toInbox(ctx context.Context, in stage.Input) (out stage.Output, err error) {
	for _, file := range in.Files {
		staged, err := in.Writer.Copy(ctx, "/session/inbox/"+stage.SafeID(in.Message.ID)+"/"+file.SafeName, file)
		if err != nil {
			return out, err
		}
		out.Files = append(out.Files, staged)
		out.Notice += fmt.Sprintf("In your inbox: %s (%s)\n", staged.Path, staged.MediaType)
	}
	return out, nil
}
