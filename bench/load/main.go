// Load measures `staple serve` on loopback, with many readers and
// streaming turns, and prints a Markdown table.
//
//	go build -o staple . && go run ./bench/load ./staple
//
// It runs on SQLite, and on Postgres too if .ci/services has been started. All
// readers follow the streaming turns, and messages are sent to those same turns.
// With two nodes, each turn has half of its readers on the node that does not run it.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"time"
)

type options struct {
	binary         string
	readers, turns int
	deltas, sends  int // a second: of each turn, and in all
	duration       time.Duration
}

type setup struct {
	name, postgres string
	count          int // of nodes
}

func main() {
	var opts options
	flag.IntVar(&opts.readers, "readers", 1000, "streams, shared evenly between the turns")
	flag.IntVar(&opts.turns, "turns", 50, "turns that stream at once")
	flag.IntVar(&opts.deltas, "deltas", 10, "deltas a second in each turn")
	flag.IntVar(&opts.sends, "sends", 20, "messages a second")
	flag.DurationVar(&opts.duration, "for", 15*time.Second, "how long to measure each database")
	flag.Parse()
	if opts.binary = flag.Arg(0); opts.binary == "" || min(opts.readers, opts.turns, opts.deltas, opts.sends) < 1 {
		fmt.Fprintln(os.Stderr, "usage: load [flags] PATH-OF-STAPLE")
		os.Exit(2)
	}
	if err := report(opts); err != nil {
		fmt.Fprintln(os.Stderr, "load:", err)
		os.Exit(1)
	}
}

func report(opts options) error {
	fmt.Printf("%d readers on %d turns of %d deltas a second, and %d sends a second, for %v.\n\n", opts.readers, opts.turns, opts.deltas, opts.sends, opts.duration)
	fmt.Println("| Database | Send to 202, p50 / p99 | Delta to reader, p50 / p99 | Sends | Deliveries | Peak memory of a node | CPU of the nodes |")
	fmt.Println("| --- | --- | --- | --- | --- | --- | --- |")
	postgres := os.Getenv("STAPLE_TEST_POSTGRES")
	for _, db := range []setup{{"SQLite", "", 1}, {"Postgres", postgres, 1}, {"Postgres, two nodes", postgres, 2}} {
		if db.name != "SQLite" && postgres == "" {
			fmt.Println("\nPostgres was skipped; run eval \"$(.ci/services start)\" first.")
			break
		}
		ctx, cancel := context.WithTimeout(context.Background(), opts.duration+2*time.Minute)
		r, err := measure(ctx, opts, db)
		if cancel(); err != nil {
			return fmt.Errorf("on %s: %w", db.name, err)
		}
		fmt.Printf("| %s | %s | %s | %d | %d | %d MB | %.1f s |\n", db.name, percentiles(r.sends), percentiles(r.deliveries),
			len(r.sends), len(r.deliveries), r.peakBytes/1e6, r.cpu.Seconds())
	}
	return nil
}

func percentiles(times []time.Duration) string {
	slices.Sort(times)
	at := func(percent int) float64 { return times[len(times)*percent/100].Seconds() * 1000 }
	return fmt.Sprintf("%.1f / %.1f ms", at(50), at(99))
}
