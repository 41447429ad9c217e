package cli

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"github.com/staple/staple/cli/config"
	"github.com/staple/staple/internal/plain"
)

// maxKeyBytes is far over any provider's key.
const maxKeyBytes = 16 << 10

func (a *app) loginCommand() *cobra.Command {
	var url string
	var forget bool
	cmd := &cobra.Command{
		Use:   "login [PROVIDER]",
		Short: "Save a provider's key or URL",
		Long: `Saves a key in the system's keyring, or where there is none in a file that only you
can read. The key is asked for, or read from piped stdin. The providers are
anthropic, openai, compat (any Chat Completions server) and those in config.toml.`,
		Example: `  staple login
  staple login anthropic < key.txt
  staple login compat --url http://localhost:11434/v1`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			settings, err := a.settings()
			switch {
			case err != nil:
				return err
			case forget && len(args) == 1:
				return settings.Logout(args[0])
			case len(args) == 0 && (forget || !term.IsTerminal(os.Stdin.Fd())):
				return usagef("name the provider, as in: staple login anthropic")
			}
			return login(cmd.Context(), settings, strings.Join(args, ""), url)
		},
	}
	cmd.Flags().StringVar(&url, "url", "", "the server's base `URL`")
	cmd.Flags().BoolVar(&forget, "forget", false, "remove what was saved for the provider")
	return cmd
}

func login(ctx context.Context, settings *config.Settings, name, url string) (err error) {
	if name == "" {
		if name, err = askProvider(ctx, settings.Known()); err != nil {
			return err
		}
	}
	provider, err := settings.Find(name)
	if err != nil {
		return err
	}
	interactive := term.IsTerminal(os.Stdin.Fd())
	if url == "" && provider.NeedsURL() && interactive {
		if url, err = ask(ctx, "URL, such as http://localhost:11434/v1: ", readLine); err != nil {
			return err
		}
	}
	question, read := "", func() ([]byte, error) { return io.ReadAll(io.LimitReader(os.Stdin, maxKeyBytes)) }
	if interactive {
		question, read = "Key (not shown; leave it empty if the server needs none): ", readHidden
	}
	key, err := ask(ctx, question, read)
	if err != nil {
		return err
	}
	where, err := settings.Login(name, key, url)
	if err == nil {
		fmt.Printf("Saved in %s. `staple models` lists what %s offers.\n", plain.Line(where), name)
	}
	return err
}

func askProvider(ctx context.Context, known []config.Provider) (string, error) {
	for i, p := range known {
		fmt.Fprintf(os.Stderr, "%d. %s\n", i+1, p.Label)
	}
	answer, err := ask(ctx, "Provider [1]: ", readLine)
	if n, err := strconv.Atoi(cmp.Or(answer, "1")); err == nil && n >= 1 && n <= len(known) {
		answer = known[n-1].Name
	}
	return answer, err
}

// ask returns when read does or the user interrupts, with the terminal as it was.
func ask(ctx context.Context, question string, read func() ([]byte, error)) (string, error) {
	if state, err := term.GetState(os.Stdin.Fd()); err == nil {
		defer func() { _ = term.Restore(os.Stdin.Fd(), state) }()
	}
	fmt.Fprint(os.Stderr, question)
	answer, err := interruptible(ctx, read)
	return strings.TrimSpace(string(answer)), err
}

func readLine() ([]byte, error) { return bufio.NewReader(os.Stdin).ReadBytes('\n') }

func readHidden() ([]byte, error) {
	defer fmt.Fprintln(os.Stderr)
	return term.ReadPassword(os.Stdin.Fd())
}

// interruptible gives up on f when ctx ends. It is for reading stdin, which
// nothing else can interrupt.
func interruptible[T any](ctx context.Context, f func() (T, error)) (result T, err error) {
	type outcome struct {
		result T
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		result, err := f()
		done <- outcome{result, err}
	}()
	select {
	case <-ctx.Done():
		return result, ctx.Err()
	case o := <-done:
		return o.result, o.err
	}
}
