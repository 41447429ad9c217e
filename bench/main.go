//go:build linux

// Bench times Staple beside its peers and prints the tables of
// docs/performance.md. Run it from the repository: go run ./bench
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A group measures the rows that share their setting up.
type group struct {
	name    string
	measure func(*bench)
}

// groups are in the order of their rows. Those that change the large history come last.
func groups() []group {
	return []group{
		{"launch", launchRows}, {"idle", idleRows}, {"stream", streamRows}, {"paste", pasteRows},
		{"resume", resumeRows}, {"echo", echoRows}, {"fit", fitRows},
		{"long", longRows}, {"answer", answerRows}, {"search", searchRows}, {"resend", resendRows},
		{"drop", dropRows}, {"repository", repositoryRows},
		{"screen", screenRows}, {"commands", commandRows}, {"http", httpRows}, {"packages", packageRows},
	}
}

type options struct {
	seed, runs                  int
	rows, images, peers, staple string
}

// A bench is one run of the benchmark.
type bench struct {
	options
	dir   string // all that it writes
	model *mock
	writer
	report
	fixtures
}

func main() {
	log.SetFlags(0)
	var names []string
	for _, g := range groups() {
		names = append(names, g.name)
	}
	var o options
	flag.IntVar(&o.seed, "seed", 1, "makes every generated text and image")
	flag.IntVar(&o.runs, "runs", 3, "how often a slow row is measured; quick ones take a multiple")
	flag.StringVar(&o.rows, "rows", strings.Join(names, ","), "the groups of rows to measure")
	flag.StringVar(&o.images, "images", "", "a `folder` with "+strings.Join([]string{shot4K, shot5K, photo, phonePhoto}, ", ")+" (default: generated)")
	flag.StringVar(&o.peers, "peers", "", "a `folder` with Codex and sharp in node_modules/, and Crush in crush/bin/ (default: no peers)")
	flag.StringVar(&o.staple, "staple", "", "the `binary` to time (default: go install of this repository)")
	flag.Parse()
	for name := range strings.SplitSeq(o.rows, ",") {
		if !slices.Contains(names, name) {
			log.Fatalf("there is no group %q; choose from %s", name, strings.Join(names, ","))
		}
	}
	if o.runs < 1 || flag.NArg() > 0 {
		log.Fatal("-runs must be at least 1, and there are no arguments but flags")
	}

	run := isolate
	if os.Getenv(scratchVariable) != "" {
		run = measure
	}
	if err := run(o); err != nil {
		log.Fatal(err)
	}
}

func measure(o options) (err error) {
	if err := settleIn(); err != nil {
		return err
	}
	b := &bench{options: o, dir: os.Getenv(scratchVariable), model: newMock()}
	if b.staple == "" {
		b.staple = filepath.Join(b.dir, "staple")
	}
	for _, path := range []*string{&b.staple, &b.peers, &b.images} {
		if *path != "" {
			*path = must(filepath.Abs(*path))
		}
	}
	uncache(b.staple)
	for _, g := range groups() {
		if slices.Contains(strings.Split(o.rows, ","), g.name) && !b.attempt(g) {
			b.failed = append(b.failed, g.name)
		}
	}
	b.print(os.Stdout)
	if b.failed != nil {
		return fmt.Errorf("not measured in full: %s", strings.Join(b.failed, ", "))
	}
	return nil
}

// attempt measures a group. Any fault panics, and costs only that group's remaining rows.
func (b *bench) attempt(g group) (ok bool) {
	defer endChildren()
	defer func() {
		if fault := recover(); fault != nil {
			log.Printf("%s: %v", g.name, fault)
		}
	}()
	start := time.Now()
	b.writer = newWriter(b.seed) // so that a group gets the same text alone as in a whole run
	g.measure(b)
	log.Printf("%s took %.0f s", g.name, time.Since(start).Seconds())
	return true
}

// folder makes an empty one.
func (b *bench) folder() string { return must(os.MkdirTemp(b.dir, "")) }

// file writes one in a folder of its own, and returns its path.
func (b *bench) file(name string, data []byte) string {
	path := filepath.Join(b.folder(), name)
	check(os.WriteFile(path, data, 0o600))
	return path
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
