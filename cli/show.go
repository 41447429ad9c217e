package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/staple/staple/client"
	"github.com/staple/staple/internal/plain"
	"github.com/staple/staple/internal/save"
	"github.com/staple/staple/transcript/export"
	"github.com/staple/staple/wire"
)

type showOptions struct {
	id, saveTo               string
	asJSON, markdown, asHTML bool
}

func (a *app) showCommand() *cobra.Command {
	var opts showOptions
	cmd := &cobra.Command{
		Use:   "show [ID]",
		Short: "Print a conversation, or save its files",
		Long:  "Prints a conversation, by default this directory's latest, as Markdown.",
		Example: `  staple show
  staple show 3f2a9c1e --html > conversation.html
  staple show --save attachments`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				opts.id = args[0]
			}
			return a.show(cmd.Context(), opts)
		},
	}
	cmd.Flags().BoolVar(&opts.asJSON, "json", false, "write the messages as JSON, with files as data: URLs")
	cmd.Flags().BoolVar(&opts.markdown, "markdown", false, "write Markdown")
	cmd.Flags().BoolVar(&opts.asHTML, "html", false, "write one self-contained page, with its images")
	cmd.Flags().StringVar(&opts.saveTo, "save", "", "write the attached files into `DIR`, overwriting nothing")
	cmd.MarkFlagsMutuallyExclusive("json", "markdown", "html")
	return cmd
}

func (a *app) show(ctx context.Context, opts showOptions) error {
	c, err := a.connect()
	if err != nil {
		return err
	}
	found, err := conversation(ctx, c, opts.id)
	if err != nil {
		return err
	}
	messages, err := c.Messages(ctx, found.ID)
	if err != nil {
		return err
	}
	if opts.saveTo != "" {
		report := os.Stderr // stdout is the conversation's, if that was asked for too
		onlyFiles := !opts.asJSON && !opts.markdown && !opts.asHTML
		if onlyFiles {
			report = os.Stdout
		}
		if err := saveFiles(ctx, c, messages, opts.saveTo, report); err != nil || onlyFiles {
			return err
		}
	}
	out := bufio.NewWriter(os.Stdout)
	switch {
	case opts.asJSON:
		err = writeMessages(ctx, out, c, messages)
	case opts.asHTML:
		err = export.HTML(out, found.Name(), messages, c.Fetch)
	default:
		err = export.Markdown(out, found.Name(), messages)
	}
	return errors.Join(err, out.Flush())
}

// writeMessages holds one message's files at a time, since there may be gigabytes.
func writeMessages(ctx context.Context, out *bufio.Writer, c *client.Client, messages []wire.Message) error {
	fmt.Fprint(out, `{"messages":[`)
	for i, m := range messages {
		if err := embedFiles(ctx, c, m); err != nil {
			return err
		}
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		fmt.Fprint(out, "\n", jsonText(m))
		messages[i] = wire.Message{}
	}
	fmt.Fprint(out, "\n]}\n") // Flush reports any failure to write
	return nil
}

// saveFiles goes on past a file that cannot be had.
func saveFiles(ctx context.Context, c *client.Client, messages []wire.Message, dir string, report io.Writer) (errs error) {
	for _, m := range messages {
		for _, file := range m.Parts {
			if file.Type != wire.FilePart {
				continue
			}
			path, err := save.File(dir, file.Filename, file.MediaType, func() (io.ReadCloser, error) { return c.Open(ctx, file) })
			if err != nil {
				errs = errors.Join(errs, fmt.Errorf("%s: %w", file.Filename, err))
				continue
			}
			fmt.Fprintln(report, plain.Line(path))
		}
	}
	return errs
}
