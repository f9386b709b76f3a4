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

// load submits the jobs in batches, spread over the nodes, and returns how many were
// accepted. It starts no batch after the deadline, if there is one.
func (r *rig) load(ctx context.Context, deadline time.Time, spec func(index int) job.Spec) (int, error) {
	var (
		batches atomic.Int64
		mu      sync.Mutex
		loaded  int
	)
	r.cfg.Progress("loading", 0)
	group, ctx := errgroup.WithContext(ctx)
	for range loaders {
		group.Go(func() error {
			for deadline.IsZero() || time.Now().Before(deadline) {
				batch := int(batches.Add(1)) - 1
				first := batch * job.MaxBatch
				if first >= r.cfg.Jobs {
					break
				}
				specs := make([]job.Spec, min(job.MaxBatch, r.cfg.Jobs-first))
				for i := range specs {
					specs[i] = spec(first + i)
				}
				if err := r.submit(ctx, batch%len(r.clients), specs); err != nil {
					return fmt.Errorf("submitting jobs: %w", err)
				}
				mu.Lock()
				loaded += len(specs)
				r.cfg.Progress("loading", loaded)
				mu.Unlock()
			}
			return nil
		})
	}
	err := group.Wait()
	return loaded, err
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
