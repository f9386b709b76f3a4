package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/retry"
	"github.com/ninesharp/ninesharp/worker"
)

const (
	defaultLease = 30 * time.Second
	warmUpKind   = "warm-up"
)

// startWorkers launches the workers, and returns once a warm-up job has been through them.
func (r *run) startWorkers(ctx context.Context, rec *recorder) error {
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

// warmUp runs a warm-up job and stops the workers again, for a scenario that loads while no worker runs.
func (r *run) warmUp(ctx context.Context, rec *recorder) error {
	if err := r.startWorkers(ctx, rec); err != nil {
		return err
	}
	return r.stopWorkers()
}

// launchWorkers starts an instance for each pool, and replaces any that is killed.
func (r *run) launchWorkers(ctx context.Context, rec *recorder) error {
	ctx, cancel := context.WithCancel(ctx)
	var pools errgroup.Group
	r.stopWorkers = sync.OnceValue(func() error {
		cancel()
		return pools.Wait()
	})
	r.onClose(r.stopWorkers)

	for pool := range r.cfg.Pools {
		current, err := r.newInstance(ctx, rec, pool)
		if err != nil {
			return err
		}
		pools.Go(func() error {
			for {
				err := current.work()
				if !current.dead() {
					return err
				}
				current, err = r.newInstance(ctx, rec, pool)
				if err != nil {
					return err
				}
			}
		})
	}
	return nil
}

// instance is one worker on a NATS connection of its own. Killing it is as close as one process gets to a crash.
type instance struct {
	work   func() error // runs the worker until it is stopped or killed
	close  func()       // closes the connection first, so that the worker reports nothing more
	diedAt atomic.Pointer[time.Time]
}

// newInstance gives a worker its pool's share of the slots. The caller must call its work.
func (r *run) newInstance(ctx context.Context, rec *recorder, pool int) (*instance, error) {
	conn, err := r.connectNATS()
	if err != nil {
		return nil, fmt.Errorf("connecting a worker to NATS: %w", err)
	}
	ctx, cancel := context.WithCancel(ctx)
	inst := &instance{close: func() {
		conn.Close()
		cancel()
	}}
	options := []worker.Option{
		worker.Name(fmt.Sprint("bench-", pool+1, r.suffix)),
		worker.Queues(r.queue),
		worker.Concurrency((r.cfg.Workers + pool) / r.cfg.Pools), // the shares add up to Workers
		worker.Lease(r.cfg.Lease),
		worker.Drain(0),
		worker.Logger(slog.New(logWhileAlive{r.cfg.Logger.Handler(), inst})),
	}
	if r.remote() && r.cfg.Namespace != "" {
		options = append(options, worker.Namespace(r.cfg.Namespace))
	}
	w, err := worker.New(conn, options...)
	if err != nil {
		inst.close()
		return nil, fmt.Errorf("making a worker: %w", err)
	}
	worker.Handle(w, job.Define[struct{}](warmUpKind), func(context.Context, *worker.Job[struct{}]) error { return nil })
	w.HandleDefault(inst.handler(rec, r.cfg.Work))
	inst.work = func() error {
		defer inst.close()
		return w.Run(ctx)
	}
	return inst, nil
}

// connectNATS fails at once if NATS is down, where a real worker would keep trying.
func (r *run) connectNATS() (*nats.Conn, error) {
	options := []nats.Option{nats.RetryOnFailedConnect(false)}
	if r.remote() && r.cfg.NATSCreds != "" {
		options = append(options, nats.UserCredentials(r.cfg.NATSCreds))
	}
	return worker.Connect(r.natsURL, options...)
}

func (inst *instance) handler(rec *recorder, work time.Duration) worker.Handler {
	return func(ctx context.Context, j *worker.Job[json.RawMessage]) error {
		if inst.dead() {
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
			rec.crashes.started(inst, index, first)
		}
		if work == 0 {
			return nil // without the cost of a timer
		}
		return retry.Sleep(ctx, work)
	}
}

func (inst *instance) dead() bool { return inst.diedAt.Load() != nil }

// kill reports whether the instance was still alive.
func (inst *instance) kill() bool {
	if !inst.diedAt.CompareAndSwap(nil, new(time.Now())) {
		return false
	}
	inst.close()
	return true
}

// logWhileAlive drops what a worker logs once it has been killed.
type logWhileAlive struct {
	slog.Handler
	instance *instance
}

func (h logWhileAlive) Enabled(ctx context.Context, level slog.Level) bool {
	return !h.instance.dead() && h.Handler.Enabled(ctx, level)
}

func (h logWhileAlive) WithAttrs(attrs []slog.Attr) slog.Handler {
	return logWhileAlive{h.Handler.WithAttrs(attrs), h.instance}
}
