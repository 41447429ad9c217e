// Package mcp offers the tools of the user's Model Context Protocol servers to
// the agent, over stdio or streamable HTTP.
//
// Servers run outside the sandbox, so they must come from the user's own
// config and never from a project's files.
package mcp

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/staple/staple/harness/tools"
)

// A Server is a program to start, or a URL to call.
type Server struct {
	Name    string            `toml:"name,omitempty"`
	Command string            `toml:"command,omitempty"`
	Args    []string          `toml:"args,omitempty"`
	Env     map[string]string `toml:"env,omitempty"`
	URL     string            `toml:"url,omitempty"`
	Headers map[string]string `toml:"headers,omitempty"`
}

const (
	// startWait is how long after Start a turn may be held up for a slow server.
	startWait = 10 * time.Second
	// maxTools leaves room for Staple's own among the 128 that OpenAI takes.
	maxTools = 120
)

// A Set is the connections to some servers.
type Set struct {
	links    []*link
	deadline time.Time
	stop     context.CancelFunc
}

// Start returns at once, and connects in the background. A program gets no
// variable but those in environ and its own Env.
func Start(servers []Server, environ []string) *Set {
	ctx, stop := context.WithCancel(context.Background())
	s := &Set{deadline: time.Now().Add(startWait), stop: stop}
	for _, server := range servers {
		l := &link{Server: server, environ: environ, life: ctx}
		l.dial()
		s.links = append(s.links, l)
	}
	slices.SortStableFunc(s.links, func(a, b *link) int { return cmp.Compare(a.Name, b.Name) })
	return s
}

// Tools lists the servers' tools by name, and says of each server or tool that
// is missing why. It waits for servers that are still starting, but only
// during the first seconds after Start.
func (s *Set) Tools(ctx context.Context) (found []tools.Tool, problems []string) {
	ctx, cancel := context.WithDeadline(ctx, s.deadline)
	defer cancel()
	byName := map[string]bool{}
	for _, l := range s.links {
		offered, err := l.tools(ctx)
		if err != nil {
			problems = append(problems, err.Error())
		}
		if room := maxTools - len(found); len(offered) > room {
			problems = append(problems, fmt.Sprintf("MCP server %s: %d of its tools are left out, since models take only %d", l.Name, len(offered)-room, maxTools))
			offered = offered[:room]
		}
		for _, t := range offered {
			if byName[t.spec.Name] {
				problems = append(problems, fmt.Sprintf("MCP server %s: a second tool named %s is left out", l.Name, t.spec.Name))
				continue
			}
			byName[t.spec.Name], found = true, append(found, t)
		}
	}
	slices.SortFunc(found, func(a, b tools.Tool) int { return cmp.Compare(a.Spec().Name, b.Spec().Name) })
	return found, problems
}

// Close disconnects, and returns once the programs and all that they started have ended.
func (s *Set) Close() {
	s.stop()
	var closing sync.WaitGroup
	for _, l := range s.links {
		closing.Go(l.wait)
	}
	closing.Wait()
}
