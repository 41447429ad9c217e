package encode

import (
	"cmp"
	"context"
	"errors"
	"runtime"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
)

// maxMemory is for the pixels of all the images being worked on. One that needs more runs alone.
const maxMemory = 256 << 20

var pixelMemory = semaphore.NewWeighted(maxMemory)

// maxJobs is how many images are worked on at once.
func maxJobs() int { return min(max(runtime.NumCPU(), 2), 4) }

// run does a job on pixels once there is a core and this much memory for it.
func run[T any](ctx context.Context, memory int, job func() (T, error)) (none T, _ error) {
	weight := int64(min(max(memory, maxMemory/maxJobs()), maxMemory))
	if err := pixelMemory.Acquire(ctx, weight); err != nil {
		return none, err
	}
	return await(ctx, func() (T, error) {
		defer pixelMemory.Release(weight)
		return job()
	})
}

// await returns as soon as ctx ends, even if job is in C or WebAssembly and has yet to notice.
func await[T any](ctx context.Context, job func() (T, error)) (none T, _ error) {
	var result T
	done := make(chan error, 1)
	go func() {
		var err error
		result, err = job()
		done <- err
	}()
	select {
	case err := <-done:
		return result, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

// inParallel runs n jobs and joins their errors in order.
func inParallel(ctx context.Context, n int, job func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(maxJobs())
	errs := make([]error, n)
	for i := range n {
		group.Go(func() error {
			errs[i] = job(i)
			return ctx.Err()
		})
	}
	return cmp.Or(group.Wait(), errors.Join(errs...))
}
