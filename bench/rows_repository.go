//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/staple/staple/harness/tools"
	"github.com/staple/staple/harness/undo"
	"github.com/staple/staple/wire"
)

func repositoryRows(b *bench) {
	root := b.repository()
	set := b.toolsIn(root)
	defer set.Close()
	use(set, "search", `{"pattern":"absent"}`) // the first read also writes each file's access time
	for _, pattern := range []string{"NeedleHandler", "(?i)needlehandler", `\d{4}\W\d\d`} {
		ours := timed(b.runs, func() {
			if found := use(set, "search", `{"pattern":`+quote(pattern)+`}`); !strings.Contains(found, "NeedleHandler") {
				panic("search found nothing: " + found)
			}
		})
		var ripgrep samples
		if _, err := exec.LookPath("rg"); err == nil {
			ripgrep = samples{timed(b.runs, func() { output(exec.Command("rg", "--no-config", "--line-number", pattern, root)) })}
		}
		b.growth.add(fmt.Sprintf("The `search` tool on 100,000 files: `%s`", pattern), ours, "ms").beside("ripgrep", ripgrep.median()).atMostTimes(1.5)
	}
	undoRows(b, root)
}

// undoRows follow a turn: Prepare runs while the model thinks, and Track round each tool.
func undoRows(b *bench, root string) {
	ctx, log, file := context.Background(), undo.Open(root, b.folder()), filepath.Join(root, "notes.txt")
	first := timed(1, func() { log.Prepare(ctx) })
	beforeTool := func(meanwhile func(), paths ...string) float64 {
		var waits samples
		for range b.runs {
			log.Prepare(ctx)
			meanwhile()
			start := time.Now()
			check(log.Track(ctx, "turn", func() {
				waits.add(time.Since(start))
				check(os.WriteFile(file, []byte(b.question()), 0o600))
			}, paths...))
		}
		return waits.median()
	}
	nothing := func() {}
	userSaves := func() { check(os.WriteFile(filepath.Join(root, "mine.txt"), []byte(b.question()), 0o600)) }
	b.growth.add("Undo's snapshot there: the wait before an edit", beforeTool(nothing, file), "ms").atMost(100)
	b.growth.add("The wait before a shell command", beforeTool(nothing), "ms").atMost(100)
	b.growth.add("The same, if the user saved a file while the model thought", beforeTool(userSaves), "ms").atMost(100)
	b.growth.add("A conversation's first snapshot, taken while the model thinks", first, "ms")
	b.growth.add("Taking the turn back", timed(1, func() { must(log.Revert(ctx, []string{"turn"})) }), "ms")
}

func (b *bench) toolsIn(project string) *tools.Set {
	return tools.New(tools.Workspace{Project: project, Session: b.folder(), Private: b.folder()})
}

// use reviews and runs a tool as a turn would, and returns its text.
func use(set *tools.Set, name, input string) string {
	all := set.Tools()
	tool := all[slices.IndexFunc(all, func(t tools.Tool) bool { return t.Spec().Name == name })]
	call := tools.Call{ID: "call", Input: json.RawMessage(input), Mode: wire.ApproveAuto}
	call.Approved = must(tool.Review(context.Background(), call)).Ask
	return must(tool.Run(context.Background(), call)).Text
}
