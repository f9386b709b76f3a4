package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/worker"
)

// lease is the length of the workers' leases.
const lease = 30 * time.Second

// startWorkers shares the slots among the pools, each on a connection of its own, and
// returns once a job has made the whole trip.
func (r *rig) startWorkers(ctx context.Context, rec *recorder) error {
	running, cancel := context.WithCancel(ctx)
	var pools errgroup.Group
	r.stopWorkers = sync.OnceValue(func() error {
		cancel()
		return pools.Wait()
	})
	r.onClose(r.stopWorkers)

	warmUp := job.Define[struct{}]("warm-up")
	for i := range r.cfg.Pools {
		nc, err := worker.Connect(r.natsURL)
		if err != nil {
			return fmt.Errorf("connecting a worker: %w", err)
		}
		w, err := worker.New(nc,
			worker.Name(fmt.Sprint("bench-", i+1)),
			worker.Concurrency((r.cfg.Workers+i)/r.cfg.Pools),
			worker.Lease(lease),
			worker.Drain(0),
			worker.Logger(r.cfg.Logger))
		if err != nil {
			nc.Close()
			return fmt.Errorf("making a worker: %w", err)
		}
		worker.Handle(w, warmUp, func(context.Context, *worker.Job[struct{}]) error { return nil })
		w.HandleDefault(handler(rec, r.cfg.Work))
		pools.Go(func() error {
			defer nc.Close()
			return w.Run(running)
		})
	}
	if err := r.roundTrip(ctx, warmUp.New(struct{}{})); err != nil {
		return fmt.Errorf("running a warm-up job: %w", err)
	}
	r.warmUps++
	return nil
}

func (r *rig) roundTrip(ctx context.Context, spec job.Spec) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	j, err := r.clients[0].Submit(ctx, spec)
	if err == nil {
		_, err = r.clients[0].Wait(ctx, j.ID)
	}
	return err
}

func handler(rec *recorder, work time.Duration) func(context.Context, *worker.Job[json.RawMessage]) error {
	return func(ctx context.Context, j *worker.Job[json.RawMessage]) error {
		if rec.start(j.Payload, time.Now()) {
			defer rec.end()
		}
		return sleep(ctx, work)
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
