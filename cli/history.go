package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/staple/staple/client"
	"github.com/staple/staple/composer/drafts"
	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/wire"
)

// shortID is enough of an id for -r, show and rm.
func shortID(id string) string { return id[:min(len(id), 8)] }

func (a *app) historyCommand() *cobra.Command {
	var all, asJSON bool
	cmd := &cobra.Command{
		Use:   "history [QUERY]",
		Short: "List or search conversations",
		Long: `Lists this directory's conversations, most recently used first. A query finds those
with a message that holds all its words: in what was said, a file's name or attached text.`,
		Example: `  staple history
  staple history "checkout overlap" --all`,
		RunE: func(cmd *cobra.Command, words []string) error {
			return a.history(cmd.Context(), strings.Join(words, " "), all, asJSON)
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "look in every project, and at archived conversations too")
	cmd.Flags().BoolVar(&asJSON, "json", false, "write a JSON array")
	return cmd
}

func (a *app) history(ctx context.Context, words string, all, asJSON bool) error {
	c, err := a.connect()
	var plan wire.Plan
	if err == nil && !all {
		plan, err = project(ctx, c)
	}
	if err != nil {
		return err
	}
	found, err := c.Search(ctx, client.Query{Words: words, ProjectID: plan.ID, Archived: all})
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(found)
	case len(found) == 0 && all:
		warn("no conversation found")
	case len(found) == 0:
		warn("no conversation found in this project; --all looks in every one")
	}
	var table [][]string
	for _, f := range found {
		status, project := string(f.Status), ""
		if f.ArchivedAt != 0 {
			status = "archived"
		}
		if all {
			project = f.Project
		}
		table = append(table, []string{shortID(f.ID), humanize.Time(time.UnixMilli(f.UpdatedAt)), status, f.Name(), project, f.Snippet})
	}
	return printTable(table)
}

func (a *app) rmCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "rm ID",
		Short: "Delete a conversation and the files that only it used",
		Long: `Deletes a conversation from disk: its messages, files, session folder, undo
snapshots and drafts, and their traces in the database. This cannot be undone.`,
		Example: "  staple rm 3f2a9c1e",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.rm(cmd.Context(), args[0]) },
	}
}

func (a *app) rm(ctx context.Context, prefix string) error {
	settings, err := a.settings()
	if err != nil {
		return err
	}
	c, err := a.connect()
	if err != nil {
		return err
	}
	found, err := c.Find(ctx, prefix)
	if err != nil {
		return err
	}
	deleted, err := c.Delete(ctx, found.ID)
	if err != nil {
		return err
	}
	fmt.Printf("Deleted %s, %q.\n", shortID(found.ID), plain.Line(found.Name()))
	for _, id := range deleted.HeldBy {
		fmt.Printf("%s still holds a copy of some of it: it is a fork, or has the same file.\n", plain.Line(shortID(id)))
	}
	return drafts.Folder(settings.Home.Drafts()).Forget(found.ID)
}
