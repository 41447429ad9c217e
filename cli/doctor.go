package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/staple/staple/client"
	"github.com/staple/staple/composer/clipboard"
	"github.com/staple/staple/harness/mcp"
	"github.com/staple/staple/harness/sandbox"
	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/tui/probe"
	"github.com/staple/staple/wire"
)

// checkWait bounds each check that waits on a server.
const checkWait = 15 * time.Second

// A verdict is how one check came out.
type verdict string

const (
	fine    verdict = "ok"
	limited verdict = "note" // Staple works without it
	broken  verdict = "FAIL"
)

// A report prints each finding as it is made, since some take a while.
type report struct{ failed bool }

func (r *report) add(v verdict, topic, format string, args ...any) {
	r.failed = r.failed || v == broken
	fmt.Printf("%-4s  %-9s  %s\n", v, topic, plain.Line(fmt.Sprintf(format, args...)))
}

func fineIf(ok bool) verdict {
	if ok {
		return fine
	}
	return limited
}

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the terminal, clipboard, sandbox and providers",
		Long: `Says what this terminal, clipboard, sandbox and provider can do, and how to mend
what they cannot. It asks providers for their lists of models, and calls no model.`,
		Example: "  staple doctor",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.doctor(cmd.Context()) },
	}
}

func (a *app) doctor(ctx context.Context) error {
	var r report
	for _, finding := range probe.Terminal(ctx, os.Environ()) {
		r.add(fineIf(finding.Good), finding.Topic, "%s", finding.Text)
	}
	line, ok := clipboard.Describe(os.Environ())
	r.add(fineIf(ok), "clipboard", "%s", line)
	if a.server == "" {
		a.checkMachine(ctx, &r)
	}
	if c, err := a.connect(); err != nil {
		r.add(broken, "server", "%v", err)
	} else {
		a.checkService(ctx, &r, c)
	}
	if r.failed {
		return errors.New("mend what failed, then run this again")
	}
	return ctx.Err()
}

// checkMachine checks what the embedded service runs on.
func (a *app) checkMachine(ctx context.Context, r *report) {
	if err := sandbox.Available(); err != nil {
		r.add(limited, "sandbox", "every command will ask first: %v", err)
	} else {
		r.add(fine, "sandbox", "commands run unasked, with no network and only the project to write to")
	}
	settings, err := a.settings()
	if err != nil {
		return // checkService reports it
	}
	r.add(fine, "folders", "settings in %s, data in %s", settings.Home.Settings(), settings.Home.Data)
	if len(settings.MCP) > 0 {
		servers := mcp.Start(settings.Servers(), tools.Environ(settings.Secrets()))
		defer servers.Close()
		found, problems := servers.Tools(ctx)
		r.add(fineIf(problems == nil), "mcp", "%s", strings.Join(append([]string{fmt.Sprintf("%d tools", len(found))}, problems...), "; "))
	}
}

func (a *app) checkService(ctx context.Context, r *report, c *client.Client) {
	ctx, cancel := context.WithTimeout(ctx, checkWait)
	defer cancel()
	choice, err := c.DefaultChoice(ctx)
	if err != nil {
		r.add(broken, "service", "%v", err)
		return
	}
	r.add(fine, "service", "%s", cmp.Or(a.server, "the store opens"))
	list, err := c.Models(ctx)
	if err != nil {
		list.Problems = append(list.Problems, err.Error())
	}
	name := cmp.Or(a.model, choice.Model)
	provider, _, _ := strings.Cut(name, "/")
	for _, problem := range list.Problems {
		r.add(limited, "provider", "%s", problem)
	}
	switch {
	case name == "":
		r.add(broken, "model", "none is chosen; run `staple login`, then `staple` to pick one")
	case !slices.ContainsFunc(list.Models, func(m wire.Model) bool { return m.Provider == provider }):
		r.add(broken, "model", "%s gave no list of models, so %s may not answer; `staple login %[1]s` sets it up", provider, name)
	case !slices.ContainsFunc(list.Models, func(m wire.Model) bool { return m.ID == name }):
		r.add(limited, "model", "%s is not in its provider's list; `staple models` shows what is", name)
	default:
		r.add(fine, "model", "%s%s", name, a.describeModel(ctx, name))
	}
}

// describeModel says what a local provider's model takes.
func (a *app) describeModel(ctx context.Context, id string) string {
	settings, err := a.settings()
	if err != nil || a.server != "" {
		return ""
	}
	providers, _ := settings.Ready() // it has just listed its models
	for _, p := range providers {
		name, ok := strings.CutPrefix(id, p.Name+"/")
		if !ok {
			continue
		}
		limits := p.Model(name).Limits(ctx)
		takes := "takes no images; PDFs go as text"
		if limits.PDF {
			takes = "takes images and PDFs"
		} else if len(limits.ImageTypes) > 0 {
			takes = "takes images; PDFs go as text or page images"
		}
		if limits.Window == 0 {
			return fmt.Sprintf(" %s; its window is unknown, and can be set in the settings", takes)
		}
		return fmt.Sprintf(" %s; its window is %d tokens", takes, limits.Window)
	}
	return ""
}
