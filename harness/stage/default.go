package stage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/staple/staple/encode"
)

// Default writes each file to /session/user-input/<message id>/<safe name>.
// Its notice gives the path, the type, the size and one useful line.
func Default(ctx context.Context, in Input) (Output, error) {
	var out Output
	lines := []string{"The attached files are saved at these paths, for your tools:"}
	for _, file := range in.Files {
		staged, err := in.Writer.Copy(ctx, "/session/user-input/"+SafeID(in.Message.ID)+"/"+file.SafeName, file)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			lines = append(lines, fmt.Sprintf("- %s could not be saved: its stored copy is missing", file.SafeName))
		case err != nil:
			return Output{}, err
		default:
			out.Files = append(out.Files, staged)
			lines = append(lines, fmt.Sprintf("- %s (%s)", staged.Path, describe(ctx, staged)))
		}
	}
	out.Notice = strings.Join(lines, "\n")
	return out, ctx.Err()
}

func describe(ctx context.Context, file Staged) string {
	about := file.MediaType + ", " + encode.Size(file.Size)
	f, err := os.Open(file.Path)
	if err != nil {
		return about
	}
	defer f.Close()
	if _, line := encode.Describe(ctx, f, file.Size); line != "" {
		about += ", " + line
	}
	return about
}
