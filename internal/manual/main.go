// Manual writes Staple's man pages and shell completions into a folder, for a
// release to pack.
package main

import (
	"errors"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/cobra/doc"

	"github.com/staple/staple/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: go run ./internal/manual DIR")
	}
	if err := write(filepath.Join(os.Args[1], "man"), filepath.Join(os.Args[1], "completions")); err != nil {
		log.Fatal(err)
	}
}

func write(man, completions string) error {
	if err := errors.Join(os.MkdirAll(man, 0o755), os.MkdirAll(completions, 0o755)); err != nil {
		return err
	}
	root := cli.Command()
	root.DisableAutoGenTag = true
	return errors.Join(
		doc.GenManTree(root, &doc.GenManHeader{Source: "Staple", Manual: "Staple Manual"}, man),
		root.GenBashCompletionFileV2(filepath.Join(completions, "staple.bash"), true),
		root.GenZshCompletionFile(filepath.Join(completions, "_staple")),
		root.GenFishCompletionFile(filepath.Join(completions, "staple.fish"), true),
	)
}
