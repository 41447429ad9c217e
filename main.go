// Staple is a terminal coding agent. Run `staple --help`.
package main

import (
	"os"

	"github.com/staple/staple/cli"
)

func main() { os.Exit(cli.Main(os.Args[1:])) }
