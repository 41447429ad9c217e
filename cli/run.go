package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"
	"uuid"

	"github.com/spf13/cobra"

	"github.com/staple/staple/client"
	"github.com/staple/staple/encode"
	"github.com/staple/staple/wire"
)

// stdinPatience is how long a pipe may stay open before the user is told what
// the wait is for.
const stdinPatience = time.Second

func (a *app) runCommand() *cobra.Command {
	var p prompt
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "run WORDS",
		Short: "Take one turn with no screen",
		Long: `Takes one turn and writes the answer to stdout. Piped stdin is read to its end
and attached. A tool call that would need approval is denied, and the model is told why.`,
		Example: `  staple run "what is wrong here?" -a shot.png -a app.log
  go test ./... 2>&1 | staple run "fix these failures"
  staple run -c --json "now add a test"`,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.run(cmd.Context(), p, asJSON) },
	}
	p.bind(cmd)
	cmd.Flags().BoolVar(&asJSON, "json", false, "write the turn's messages as JSON Lines")
	return cmd
}

func (a *app) run(ctx context.Context, p prompt, asJSON bool) error {
	if wire.Trim(p.words) == "" {
		return usagef("a message needs words, as in: staple run \"what is this?\" -a FILE")
	}
	if err := wire.ValidateWords(&p.words); err != nil {
		return fmt.Errorf("%w; pipe long text to stdin, or attach it with -a", err)
	}
	c, err := a.connect()
	if err != nil {
		return err
	}
	piped, err := a.pipedInput(ctx)
	if err != nil {
		return err
	}
	files, err := encode.FitAll(ctx, append(inputs(p.attach), piped...))
	if err != nil {
		return err
	}
	attachments, err := client.Attach(ctx, c, files, nil)
	if err != nil {
		return err
	}
	t := &headlessTurn{client: c, asJSON: asJSON}
	if p.latest || p.resume != "" {
		err = a.sendTo(ctx, t, p, attachments)
	} else {
		err = a.startWith(ctx, t, p, attachments)
	}
	if err != nil {
		return err
	}
	return t.follow(ctx)
}

func (a *app) choice() wire.Choice {
	if a.model == "" {
		return wire.Choice{}
	}
	return wire.Choice{Model: a.model, Effort: wire.DefaultEffort}
}

func (a *app) startWith(ctx context.Context, t *headlessTurn, p prompt, attachments []wire.Attachment) error {
	plan, err := project(ctx, t.client)
	if err != nil {
		return err
	}
	agent, err := t.client.Start(ctx, plan.ID, wire.Start{
		IdempotencyKey: uuid.NewV4().String(), Choice: a.choice(), Approve: a.approve, Task: &p.words, Attachments: attachments,
	})
	t.id = agent.ID
	return err
}

func (a *app) sendTo(ctx context.Context, t *headlessTurn, p prompt, attachments []wire.Attachment) error {
	found, err := conversation(ctx, t.client, p.resume)
	if err == nil && cmp.Or(a.model, found.Model) != found.Model {
		_, err = t.client.Patch(ctx, found.ID, wire.AgentPatch{Choice: a.choice()})
	}
	if err == nil && cmp.Or(a.approve, found.Approve) != found.Approve {
		_, err = t.client.Patch(ctx, found.ID, wire.AgentPatch{Approve: a.approve})
	}
	if err == nil {
		t.id = found.ID
		err = t.skipHistory(ctx)
	}
	if err == nil {
		_, err = t.client.Send(ctx, t.id, wire.Send{Text: p.words, ClientKey: uuid.NewV4().String(), Attachments: attachments})
	}
	return err
}

func inputs(paths []string) []encode.Input {
	list := make([]encode.Input, len(paths))
	for i, path := range paths {
		list[i].Path = path
	}
	return list
}

// pipedInput returns stdin as a file, if it is piped and holds anything. It is
// spooled to disk, since it may be as large as any other.
func (a *app) pipedInput(ctx context.Context) ([]encode.Input, error) {
	if info, err := os.Stdin.Stat(); err != nil || info.Mode()&os.ModeCharDevice != 0 {
		return nil, nil
	}
	spool, err := os.CreateTemp("", "staple-stdin-")
	if err != nil {
		return nil, err
	}
	a.onClose(func() error { return errors.Join(spool.Close(), os.Remove(spool.Name())) })
	hint := time.AfterFunc(stdinPatience, func() { warn("waiting for stdin to end; add </dev/null if there is nothing to attach") })
	defer hint.Stop()

	size, err := interruptible(ctx, func() (int64, error) { return io.Copy(spool, io.LimitReader(os.Stdin, wire.MaxUploadBytes+1)) })
	if err != nil || size == 0 {
		return nil, err
	}
	return []encode.Input{{Name: "stdin", Path: spool.Name()}}, nil
}
