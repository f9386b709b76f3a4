package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/worker"
)

const (
	defaultLease = 30 * time.Second
	warmUpKind   = "warm-up"
)

// startWorkers launches the workers, and returns once a job has made the whole trip.
func (r *rig) startWorkers(ctx context.Context, rec *recorder) error {
	if err := r.launchWorkers(ctx, rec); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, time.Minute, errors.New("it reached no worker: are --nats and --namespace the nodes' own?"))
	defer cancel()
	j, err := r.clients[0].Submit(ctx, job.Define[struct{}](warmUpKind).New(struct{}{}, r.tenant(tenantName(0)), job.Queue(r.queue)))
	if err == nil {
		_, err = r.clients[0].Wait(ctx, j.ID)
	}
	if err != nil {
		return fmt.Errorf("running a warm-up job: %w", cmp.Or(context.Cause(ctx), err))
	}
	r.warmUps++
	return nil
}

// tryWorkers warms the path up, for a scenario that loads while no worker runs.
func (r *rig) tryWorkers(ctx context.Context, rec *recorder) error {
	if err := r.startWorkers(ctx, rec); err != nil {
		return err
	}
	return r.stopWorkers()
}

// launchWorkers shares the slots among the pools, and replaces any pool that is killed.
func (r *rig) launchWorkers(ctx context.Context, rec *recorder) error {
	ctx, cancel := context.WithCancel(ctx)
	var pools errgroup.Group
	r.stopWorkers = sync.OnceValue(func() error {
		cancel()
		return pools.Wait()
	})
	r.onClose(r.stopWorkers)

	for pool := range r.cfg.Pools {
		l, run, err := r.newWorker(ctx, rec, pool)
		if err != nil {
			return err
		}
		pools.Go(func() error {
			for {
				if err := run(); !l.dead() {
					return err
				}
				if l, run, err = r.newWorker(ctx, rec, pool); err != nil {
					return err
				}
			}
		})
	}
	return nil
}

// newWorker makes a worker instance on a connection of its own. The caller must call run.
func (r *rig) newWorker(ctx context.Context, rec *recorder, pool int) (l *life, run func() error, err error) {
	nc, err := r.connect()
	if err != nil {
		return nil, nil, fmt.Errorf("connecting a worker to NATS: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	l = &life{cut: func() { nc.Close(); cancel() }}
	options := []worker.Option{
		worker.Name(fmt.Sprint("bench-", pool+1, r.suffix)),
		worker.Queues(r.queue),
		worker.Concurrency((r.cfg.Workers + pool) / r.cfg.Pools),
		worker.Lease(r.cfg.Lease),
		worker.Drain(0),
		worker.Logger(slog.New(whileAlive{r.cfg.Logger.Handler(), l})),
	}
	if r.remote() && r.cfg.Namespace != "" {
		options = append(options, worker.Namespace(r.cfg.Namespace))
	}
	w, err := worker.New(nc, options...)
	if err != nil {
		l.cut()
		return nil, nil, fmt.Errorf("making a worker: %w", err)
	}
	worker.Handle(w, job.Define[struct{}](warmUpKind), func(context.Context, *worker.Job[struct{}]) error { return nil })
	w.HandleDefault(handler(rec, l, r.cfg.Work))
	return l, func() error {
		defer l.cut()
		return w.Run(ctx)
	}, nil
}

// connect fails at once where a worker would keep trying.
func (r *rig) connect() (*nats.Conn, error) {
	options := []nats.Option{nats.RetryOnFailedConnect(false)}
	if r.remote() && r.cfg.NATSCreds != "" {
		options = append(options, nats.UserCredentials(r.cfg.NATSCreds))
	}
	return worker.Connect(r.natsURL, options...)
}

func handler(rec *recorder, l *life, work time.Duration) worker.Handler {
	return func(ctx context.Context, j *worker.Job[json.RawMessage]) error {
		if l.dead() {
			return worker.ErrStopping // a dead process starts nothing
		}
		index, first := rec.start(j.Payload, j.RunAt.Time, time.Now())
		if first {
			defer rec.end()
		}
		if rec.abandoned.Load() {
			return nil
		}
		if rec.crashes != nil && index >= 0 {
			rec.crashes.started(l, index, first)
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
