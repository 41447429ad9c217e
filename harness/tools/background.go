package tools

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/staple/staple/harness/sandbox"
)

const (
	maxJobs     = 16          // more are surely forgotten ones
	startupWait = time.Second // long enough to see a command fail at once
)

// jobs is the running background commands, by the number of their log.
type jobs struct {
	mu      sync.Mutex
	running map[int]*job
}

type job struct {
	cancel  context.CancelFunc
	done    chan struct{}
	result  Result // set once done
	blocked string
}

func (s *Set) background(ctx context.Context, command sandbox.Command, call Call, _ shellInput) (Result, string, error) {
	if numbers := s.jobs.numbers(); len(numbers) >= maxJobs {
		return Result{}, "", fmt.Errorf("jobs %v are running, which is the limit; stop one first", numbers)
	}
	out := &output{session: s.box.Session, progress: call.Progress}
	if err := out.openLog(); err != nil {
		return Result{}, "", fmt.Errorf("create the log: %w", err)
	}
	defer out.mute()
	command.Output = out
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, cancel)() // stopping the turn ends the job only until this call returns
	process, err := s.box.Start(life, command)
	if err != nil {
		cancel()
		out.close()
		return Result{}, "", err
	}
	j := &job{cancel: cancel, done: make(chan struct{})}
	s.jobs.set(out.number, j)
	go func() {
		defer close(j.done)
		defer cancel()
		exit := process.Wait()
		j.result, j.blocked = ended(process, exit, out.text())
		fmt.Fprintf(out, "\n[%s]\n", strings.TrimSuffix(fmt.Sprintf("Ended with exit code %d; %s", exit.Code, j.blocked), "; "))
		out.close()
		s.jobs.set(out.number, nil)
	}()
	select {
	case <-j.done:
		return j.result, j.blocked, ctx.Err()
	case <-time.After(startupWait):
		note := fmt.Sprintf("\n[Running as job %d. Its output goes to %s.]", out.number, out.path())
		return Result{Text: strings.TrimSpace(out.text() + note)}, "", ctx.Err()
	}
}

// set adds a job, or with nil removes one.
func (js *jobs) set(number int, j *job) {
	js.mu.Lock()
	defer js.mu.Unlock()
	if js.running == nil {
		js.running = map[int]*job{}
	}
	if js.running[number] = j; j == nil {
		delete(js.running, number)
	}
}

func (js *jobs) numbers() []int {
	js.mu.Lock()
	defer js.mu.Unlock()
	return slices.Sorted(maps.Keys(js.running))
}

func (js *jobs) stop(number int) (Result, error) {
	js.mu.Lock()
	j := js.running[number]
	js.mu.Unlock()
	if j == nil {
		return Result{}, fmt.Errorf("job %d is not running; the running jobs are %v", number, js.numbers())
	}
	j.cancel()
	<-j.done
	return Result{Text: fmt.Sprintf("Stopped job %d.", number)}, nil
}

func (js *jobs) stopAll() {
	for _, number := range js.numbers() {
		_, _ = js.stop(number) // it may have just ended by itself
	}
}
