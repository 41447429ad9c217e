// Package cli is Staple's commands and flags, and the only place where the
// parts are wired together.
package cli

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/staple/staple/internal/plain"
)

// The exit statuses.
const (
	exitDone        = 0
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// version is set by the linker for a release.
var version string

// A usageError is a command line that makes no sense.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs one command and returns its exit status.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal kills at once

	a := newApp()
	root := a.rootCommand()
	root.SetArgs(args)
	// Whatever fails before a command's own code runs is a matter of usage.
	parsed := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateFlagGroups(), a.checkFlags())
		parsed = err == nil
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	err = errors.Join(err, a.close())

	switch {
	case err == nil:
		return exitDone
	case ctx.Err() != nil:
		return exitInterrupted // the user asked for this: print nothing
	case !parsed || errors.As(err, new(usageError)):
		warn("%v\nRun `%s --help` for usage.", err, cmd.CommandPath())
		return exitUsage
	case a.server != "" && errors.As(err, new(x509.UnknownAuthorityError)):
		warn("%v\nIf the server has a private authority, pass its certificate as --ca.", err)
		return exitFailed
	}
	warn("%v", err)
	return exitFailed
}

// Command is the tree of commands, for writing a manual from.
func Command() *cobra.Command { return newApp().rootCommand() }

func (a *app) rootCommand() *cobra.Command {
	root := a.chatCommand()
	root.Version = buildVersion()
	root.SilenceErrors, root.SilenceUsage = true, true

	flags := root.PersistentFlags()
	flags.StringVar(&a.model, "model", "", "the model, as `PROVIDER/NAME` (default $STAPLE_MODEL, or the last one picked)")
	flags.StringVar(&a.server, "server", "", "the `URL` of a staple serve to use (default $STAPLE_SERVER); its token goes in $STAPLE_TOKEN")
	flags.StringVar(&a.ca, "ca", "", "a PEM `FILE` of the authority that signed the server's certificate (default $STAPLE_CA)")
	flags.BoolVar(&a.cleartext, "cleartext", false, "let tokens cross a network without TLS")
	flags.StringVar((*string)(&a.approve), "approve", "", "what runs unasked, as a `MODE`: ask, auto (the default), all, or plan for read-only")

	root.AddCommand(
		a.runCommand(), fitCommand(), a.historyCommand(), a.showCommand(), a.rmCommand(),
		a.serveCommand(), a.tokenCommand(), a.pushCommand(), a.loginCommand(), a.modelsCommand(), a.doctorCommand(),
	)
	return root
}

func buildVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		return info.Main.Version
	}
	return version
}

// warn writes one message to stderr.
func warn(format string, args ...any) {
	fmt.Fprintln(os.Stderr, "staple:", plain.Text(fmt.Sprintf(format, args...)))
}
