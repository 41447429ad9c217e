package cli

import (
	"context"
	"errors"
	"os"
	"runtime"
	"time"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/staple/staple/cli/config"
	"github.com/staple/staple/tui"
)

// A prompt is what `staple` and `staple run` are both told.
type prompt struct {
	words  string
	attach []string
	latest bool
	resume string
}

func (p *prompt) bind(cmd *cobra.Command) {
	cmd.Flags().StringArrayVarP(&p.attach, "attach", "a", nil, "attach a `FILE`; repeat it for more")
	cmd.Flags().BoolVarP(&p.latest, "continue", "c", false, "continue this directory's latest conversation")
	cmd.Flags().StringVarP(&p.resume, "resume", "r", "", "continue the conversation with this `ID`; its start will do")
	cmd.MarkFlagsMutuallyExclusive("continue", "resume")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 {
			return usagef("put the words in quotes, as in: %s \"fix the failing test\"; each file needs its own -a", cmd.CommandPath())
		}
		if len(args) == 1 {
			p.words = args[0]
		}
		return nil
	}
}

func (a *app) chatCommand() *cobra.Command {
	var p prompt
	cmd := &cobra.Command{
		Use:   "staple [WORDS]",
		Short: "A terminal coding agent that takes any file",
		Long: `Staple is a terminal coding agent. With no command it opens the chat screen for
this directory: type, paste a screenshot or drop a file, and press Enter.`,
		Example: `  staple
  staple "why do the totals overlap?" -a checkout.png
  staple -c`,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.chat(cmd.Context(), p) },
	}
	p.bind(cmd)
	return cmd
}

// spareThreads allows more than fitting images can keep busy. A key then waits
// only for the system's scheduler, and not for a job to use up Go's 10 ms.
func spareThreads() { runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), 8)) }

func (a *app) chat(ctx context.Context, p prompt) error {
	if !term.IsTerminal(os.Stdin.Fd()) || !term.IsTerminal(os.Stdout.Fd()) {
		return usagef("the chat screen needs a terminal; in a pipe or a script use `staple run WORDS`")
	}
	a.chatting = true
	time.AfterFunc(100*time.Millisecond, spareThreads) // any sooner delays the first frame
	settings, settingsErr := a.settings()
	c, clientErr := a.connect()
	dir, dirErr := os.Getwd()
	if err := errors.Join(settingsErr, clientErr, dirErr); err != nil {
		return err
	}
	cfg := tui.Config{
		Client: c, Directory: dir, Drafts: settings.Home.Drafts(), Environ: os.Environ(),
		Words: p.words, Attach: p.attach, Continue: p.latest, Resume: p.resume, Model: a.model, Approve: a.approve,
	}
	if !c.Remote() {
		cfg.Login = screenLogin(settings)
	}
	return tui.Run(ctx, cfg)
}

func screenLogin(settings *config.Settings) *tui.Login {
	login := &tui.Login{Save: func(_ context.Context, provider, key, url string) (string, error) {
		return settings.Login(provider, key, url)
	}}
	for _, p := range settings.Known() {
		login.Providers = append(login.Providers, tui.LoginProvider{Name: p.Name, Label: p.Label, WantsKey: true, WantsURL: p.NeedsURL()})
	}
	return login
}
