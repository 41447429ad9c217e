package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"
)

func (a *app) modelsCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "models",
		Short: "List the models of your providers",
		Long:  "Asks each provider that is set up for its models. --model also takes a name that is not listed.",
		Example: `  staple models
  staple --model anthropic/claude-opus-5-5`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.models(cmd.Context(), asJSON) },
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "write a JSON array")
	return cmd
}

func (a *app) models(ctx context.Context, asJSON bool) error {
	c, err := a.connect()
	if err != nil {
		return err
	}
	list, err := c.Models(ctx)
	switch {
	case err != nil:
		return err
	case len(list.Models) == 0 && len(list.Problems) > 0:
		return errors.New(strings.Join(list.Problems, "\n"))
	case len(list.Models) == 0:
		return errors.New("no provider lists a model; `staple login` sets one up")
	}
	for _, problem := range list.Problems {
		warn("%s", problem)
	}
	if asJSON {
		return printJSON(list.Models)
	}
	choice, err := c.DefaultChoice(ctx)
	var table [][]string
	for _, m := range list.Models {
		row := []string{m.ID, m.Name}
		if m.ID == choice.Model {
			row = append(row, "(default)")
		}
		table = append(table, row)
	}
	return errors.Join(err, printTable(table))
}
