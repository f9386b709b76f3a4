package bench

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/retry"
)

// loaders is the number of batches in flight while loading.
const loaders = 4

// callers returns new callers, spread over the nodes, and a function that closes them.
func (r *run) callers(count int) (callers []*caller, closeAll func()) {
	for i := range count {
		callers = append(callers, newCaller(r.nodes[i%len(r.nodes)], r.cfg.Token))
	}
	return callers, func() {
		for _, c := range callers {
			c.close()
		}
	}
}

// load submits jobs in batches. See inBatches.
func (r *run) load(ctx context.Context, stage string, total int, deadline time.Time, appendJob appendFunc) (int, error) {
	callers, closeAll := r.callers(loaders)
	defer closeAll()
	return r.inBatches(ctx, stage, total, deadline, func(ctx context.Context, loader, first, count int) error {
		return callers[loader].submitBatch(ctx, first, count, appendJob)
	})
}

// loadWaiting submits jobs that must stay in the store, and not run, until the scenario is over.
func (r *run) loadWaiting(ctx context.Context, total int) (err error) {
	if total == 0 {
		return nil
	}
	now := time.Now()
	r.waiting, err = r.load(ctx, "jobs for later", total, time.Time{}, func(b []byte, i int) []byte {
		return r.appendJob(b, r.cfg.Jobs+i, later(now, i))
	})
	return err
}

// later spreads due times out, ten to a second, starting in an hour.
func later(now time.Time, index int) time.Time {
	return now.Add(time.Hour + time.Duration(index)*100*time.Millisecond)
}

// inBatches shares total items among the loaders, and returns how many they sent.
// It starts no batch after the deadline, if there is one.
func (r *run) inBatches(ctx context.Context, stage string, total int, deadline time.Time, send func(ctx context.Context, loader, first, count int) error) (int, error) {
	var (
		taken atomic.Int64
		mu    sync.Mutex
		sent  int
	)
	r.cfg.Progress(stage, 0, total)
	group, ctx := errgroup.WithContext(ctx)
	for loader := range loaders {
		group.Go(func() error {
			for deadline.IsZero() || time.Now().Before(deadline) {
				first := int(taken.Add(job.MaxBatch)) - job.MaxBatch
				if first >= total {
					break
				}
				count := min(job.MaxBatch, total-first)
				if err := send(ctx, loader, first, count); err != nil {
					return err
				}
				mu.Lock()
				sent += count
				r.cfg.Progress(stage, sent, total)
				mu.Unlock()
			}
			return nil
		})
	}
	err := group.Wait()
	return sent, err
}

// pace gives each single submit its time, at a steady rate. The times do not slip when the node is slow.
type pace struct {
	start      time.Time
	rate, jobs int
}

func (p pace) at(i int) time.Time {
	return p.start.Add(time.Duration(i) * time.Second / time.Duration(p.rate))
}

// paced calls send for each of the jobs at its time, or as soon after as a caller is free.
func (r *run) paced(ctx context.Context, p pace, send func(ctx context.Context, c *caller, i int) error) error {
	var taken atomic.Int64
	return r.withCallers(ctx, func(ctx context.Context, c *caller) error {
		for {
			i := int(taken.Add(1)) - 1
			if i >= p.jobs {
				return nil
			}
			if err := retry.Sleep(ctx, time.Until(p.at(i))); err != nil {
				return err
			}
			if err := send(ctx, c, i); err != nil {
				return err
			}
		}
	})
}

// withCallers runs each of the configured callers in a goroutine, until one fails.
func (r *run) withCallers(ctx context.Context, use func(context.Context, *caller) error) error {
	callers, closeAll := r.callers(r.cfg.Callers)
	defer closeAll()
	group, ctx := errgroup.WithContext(ctx)
	for _, c := range callers {
		group.Go(func() error { return use(ctx, c) })
	}
	return group.Wait()
}
