package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/staple/staple/service/store"
)

const dbUsage = "the Postgres database, as a postgres:// `URL` (default $STAPLE_DB, or SQLite in Staple's home)"

// database is the URL that --db or its variable gives, or "" for SQLite.
func database(flag string) (string, error) {
	url := cmp.Or(flag, os.Getenv("STAPLE_DB"))
	if scheme, _, _ := strings.Cut(url, "://"); url != "" && scheme != "postgres" && scheme != "postgresql" {
		return "", usagef("--db must be a postgres:// URL; leave it out for SQLite")
	}
	return url, nil
}

func (a *app) tokenCommand() *cobra.Command {
	var db string
	cmd := &cobra.Command{
		Use:   "token",
		Short: "Manage the accounts and tokens of staple serve",
		Long: `Works on the server's database itself, so run it with the server's --db, or in its home.
A running server notices at once. Only a hash of each token is stored.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return usagef("say what to do: create, list or revoke") },
	}
	cmd.PersistentFlags().StringVar(&db, "db", "", dbUsage)
	add := func(use, short string, operands int, run func(context.Context, *store.Store, []string) error) {
		cmd.AddCommand(&cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(operands), RunE: func(cmd *cobra.Command, args []string) error {
			url, err := database(db)
			if err != nil {
				return err
			}
			rows, err := a.openStore(cmd.Context(), store.Options{Postgres: url})
			if err != nil {
				return err
			}
			return run(cmd.Context(), rows, args)
		}})
	}
	add("create ACCOUNT", "Print a new token for an account, creating that if need be", 1, createToken)
	add("list", "List tokens by id", 0, listTokens)
	add("revoke ID|ACCOUNT", "Revoke one token, or all of an account's, and end their open streams", 1, revokeTokens)
	return cmd
}

func createToken(ctx context.Context, rows *store.Store, args []string) error {
	secret, token, err := rows.CreateToken(ctx, args[0])
	if err != nil {
		return err
	}
	warn("token %s for %s; it is shown only now", token.ID, token.Account)
	_, err = fmt.Println(secret)
	return err
}

func listTokens(ctx context.Context, rows *store.Store, _ []string) error {
	tokens, err := rows.Tokens(ctx)
	if err != nil {
		return err
	}
	return printTokens(tokens)
}

func revokeTokens(ctx context.Context, rows *store.Store, args []string) error {
	revoked, err := rows.RevokeTokens(ctx, args[0])
	if err != nil {
		return err
	} else if len(revoked) == 0 {
		return fmt.Errorf("no working token has that id or account; `staple token list` shows them")
	}
	return printTokens(revoked)
}

func printTokens(tokens []store.Token) error {
	when := func(at int64) string {
		if at == 0 {
			return "-"
		}
		return time.UnixMilli(at).Format(time.DateTime)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tACCOUNT\tCREATED\tREVOKED")
	for _, token := range tokens {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", token.ID, token.Account, when(token.CreatedAt), when(token.RevokedAt))
	}
	return table.Flush()
}
