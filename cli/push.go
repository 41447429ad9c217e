package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/staple/staple/client"
	"github.com/staple/staple/wire"
)

func (a *app) pushCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "push",
		Short: "Move this machine's history to a server",
		Long: `Copies every conversation here, with its files, to your account on --server, and checks what arrived.
Run it again to send what is new. Nothing is removed here, and project folders are not copied.`,
		Example: "  staple push --server https://staple.example.com",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.push(cmd.Context()) },
	}
}

func (a *app) push(ctx context.Context) error {
	if a.server == "" {
		return usagef("name the server with --server URL, and put its token in STAPLE_TOKEN")
	}
	server, err := a.remote()
	if err != nil {
		return err
	}
	if can, err := server.Can(ctx, wire.CanMove); err != nil {
		return err
	} else if !can {
		return errors.New("this server cannot take in conversations")
	}
	local := a.embedded()
	all, err := local.Search(ctx, client.Query{Archived: true})
	if err != nil {
		return err
	}
	projects := map[string]wire.Plan{}
	var sent, present int
	for _, found := range slices.Backward(all) { // oldest first, which keeps the gallery's order
		if projects[found.PlanID].ID == "" {
			if projects[found.PlanID], err = server.Project(ctx, found.Project); err != nil {
				return err
			}
		}
		moved, err := local.Move(ctx, found.ID, server, projects[found.PlanID].ID)
		for _, name := range moved.Lost {
			warn("%s: %s is missing or damaged here, so only its name went", found.ID, name)
		}
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			warn("%s (%s): %v", found.ID, found.Name(), err)
		case moved.Changed:
			sent++
		default:
			present++
		}
	}
	fmt.Printf("%d moved and checked, %d already there\n", sent, present)
	if left := len(all) - sent - present; left > 0 {
		return fmt.Errorf("%d did not go; run this again once that is mended", left)
	}
	return nil
}
