package bench

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/api/job"
)

// loaders is the number of batches in flight while loading.
const loaders = 4

// spec returns the job with this index. Jobs are dealt to the tenants in turn.
func (r *rig) spec(index int, due time.Time) job.Spec {
	tenant := tenantName(index % r.cfg.Tenants)
	return job.Define[payload]("bench").New(newPayload(index, due), job.At(due), job.Tenant(tenant))
}

func tenantName(i int) string { return "tenant-" + strconv.Itoa(i+1) }

// load submits the jobs in batches, spread over the nodes.
func (r *rig) load(ctx context.Context, deadline time.Time, spec func(index int) job.Spec) (int, error) {
	return r.inBatches(ctx, "loading", r.cfg.Jobs, deadline, func(ctx context.Context, loader, first, count int) error {
		specs := make([]job.Spec, count)
		for i := range specs {
			specs[i] = spec(first + i)
		}
		if err := r.submit(ctx, loader%len(r.clients), specs); err != nil {
			return fmt.Errorf("submitting jobs: %w", err)
		}
		return nil
	})
}

// inBatches shares total items among the loaders, and returns how many they sent.
// It starts no batch after the deadline, if there is one.
func (r *rig) inBatches(ctx context.Context, stage string, total int, deadline time.Time, send func(ctx context.Context, loader, first, count int) error) (int, error) {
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

func (r *rig) submit(ctx context.Context, node int, specs []job.Spec) error {
	results, err := r.clients[node].SubmitMany(ctx, specs)
	if err != nil {
		return err
	}
	for _, result := range results {
		if result.Err != nil {
			return result.Err
		}
	}
	return nil
}
