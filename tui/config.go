// Package tui is Staple's screen: the chat, its dialogs and the history.
//
// All it knows of the service is a client.
package tui

import (
	"context"

	"github.com/staple/staple/client"
	"github.com/staple/staple/wire"
)

// Config says what the screen opens with.
type Config struct {
	Client    *client.Client
	Directory string // the project
	Drafts    string // the folder that drafts are kept in
	Environ   []string

	// Words are sent once the files in Attach are ready. Files with no words
	// wait in the composer.
	Words  string
	Attach []string

	Continue bool   // open the project's latest conversation
	Resume   string // open the conversation whose id begins with this

	// Model and Approve, when given, also apply to a resumed conversation.
	// Empty means the conversation's own, or the service's default.
	Model   string
	Approve wire.Mode

	Login *Login // nil when the service is someone else's to set up
}

// Login is how the screen sets up a provider.
type Login struct {
	Providers []LoginProvider
	// Save keeps a provider's key and address, and says where, as in "the
	// system keyring". The service must know of the provider once it returns.
	Save func(ctx context.Context, provider, key, url string) (savedWhere string, err error)
}

// A LoginProvider is one choice on the set-up screen. One that wants both is
// asked for its URL first, and its key may be left empty.
type LoginProvider struct {
	Name     string // as in "anthropic/..."
	Label    string
	WantsKey bool
	WantsURL bool
}
