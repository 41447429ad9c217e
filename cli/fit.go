package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/staple/staple/encode"
	"github.com/staple/staple/internal/save"
	"github.com/staple/staple/wire"
)

// fitted is one entry of `staple fit --json`.
type fitted struct {
	Name      string     `json:"name"`
	MediaType string     `json:"mediaType"`
	Bytes     int64      `json:"bytes"`
	Route     wire.Route `json:"route"`
	Reason    string     `json:"reason,omitzero"`
	Width     int        `json:"width,omitzero"`
	Height    int        `json:"height,omitzero"`
	Path      string     `json:"path,omitzero"` // with --out
}

func fitCommand() *cobra.Command {
	var out string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "fit FILE...",
		Short: "Show what one message with these files would send",
		Example: `  staple fit screenshot.png recording.gif report.pdf
  staple fit --json --out fitted IMG_0042.HEIC`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error { return fit(cmd.Context(), paths, out, asJSON) },
	}
	cmd.Flags().StringVar(&out, "out", "", "write what would be sent into `DIR`, overwriting nothing")
	cmd.Flags().BoolVar(&asJSON, "json", false, "write a JSON array")
	return cmd
}

func fit(ctx context.Context, paths []string, out string, asJSON bool) error {
	files, err := encode.FitAll(ctx, inputs(paths))
	if err != nil {
		return err
	}
	var list []fitted
	var table [][]string
	for _, f := range files {
		entry := fitted{Name: f.Name, MediaType: f.MediaType, Bytes: f.Bytes, Route: f.Route, Reason: f.Reason, Width: f.Width, Height: f.Height}
		if out != "" {
			if entry.Path, err = save.File(out, f.Name, f.MediaType, f.Open); err != nil {
				return err
			}
		}
		size, pixels := encode.Size(f.Bytes), ""
		if f.OriginalBytes != f.Bytes {
			size = encode.Size(f.OriginalBytes) + " → " + size
		}
		if f.Width > 0 {
			pixels = fmt.Sprintf("%d×%d", f.Width, f.Height)
		}
		list = append(list, entry)
		table = append(table, []string{f.Name, string(f.Route), f.MediaType, size, pixels, f.Reason, entry.Path})
	}
	if asJSON {
		return printJSON(list)
	}
	return printTable(table)
}
