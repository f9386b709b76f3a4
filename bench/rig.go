package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/embedded"
	"github.com/ninesharp/ninesharp/internal/node"
)

const anyLoopbackPort = "127.0.0.1:0"

// rig is a throwaway deployment: Redis, NATS, the nodes and a client of each.
type rig struct {
	cfg     Config
	redis   *embedded.Redis
	natsURL string
	clients []*client.Client
	closers []func() error

	stopWorkers func() error // waits for their handlers
	warmUps     int          // jobs that succeeded and are no part of the scenario
}

// withRig starts a rig, lends it to use, and removes every trace of it.
func withRig(ctx context.Context, cfg Config, use func(*rig) error) (err error) {
	r := &rig{cfg: cfg}
	defer func() {
		for _, closer := range slices.Backward(r.closers) {
			err = errors.Join(err, closer())
		}
	}()
	if err := r.start(ctx); err != nil {
		return err
	}
	return use(r)
}

func (r *rig) onClose(closer func() error) { r.closers = append(r.closers, closer) }

func (r *rig) start(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "ninesharp-bench-")
	if err != nil {
		return fmt.Errorf("making a data directory: %w", err)
	}
	r.onClose(func() error { return os.RemoveAll(dir) })

	r.redis, err = embedded.StartRedis(ctx, embedded.RedisConfig{Dir: dir, Fsync: r.cfg.Fsync, Logger: r.cfg.Logger})
	if err != nil {
		return fmt.Errorf("starting Redis: %w", err)
	}
	r.onClose(r.redis.Close)

	nats, err := embedded.StartNATS(embedded.NATSConfig{Listen: anyLoopbackPort, Dir: filepath.Join(dir, "nats"), Logger: r.cfg.Logger})
	if err != nil {
		return fmt.Errorf("starting NATS: %w", err)
	}
	r.onClose(func() error { nats.Close(); return nil })
	r.natsURL = nats.URL

	for range r.cfg.Nodes {
		if err := r.startNode(ctx); err != nil {
			return fmt.Errorf("starting a node: %w", err)
		}
	}
	return nil
}

func (r *rig) startNode(ctx context.Context) error {
	n, err := node.Start(ctx, node.Config{
		Listen: anyLoopbackPort, Redis: r.redis.URL, NATS: r.natsURL, Shards: r.cfg.Shards, Logger: r.cfg.Logger,
	})
	if err != nil {
		return err
	}
	r.onClose(n.Close)

	c, err := client.New(n.URL)
	if err != nil {
		return err
	}
	r.onClose(func() error { c.Close(); return nil })
	r.clients = append(r.clients, c)
	return nil
}

// succeeded is the number of the scenario's jobs that Redis records as succeeded.
func (r *rig) succeeded(ctx context.Context) (int, error) {
	counts, err := r.counts(ctx)
	return int(counts.Succeeded) - r.warmUps, err
}

func (r *rig) counts(ctx context.Context) (job.Counts, error) {
	stats, err := r.clients[0].Stats(ctx)
	if err != nil {
		return job.Counts{}, fmt.Errorf("reading the counts: %w", err)
	}
	return stats.Jobs, nil
}

// describe returns a result that says what ran where, with nothing measured.
func (r *rig) describe() Result {
	c := r.cfg
	return Result{
		Scenario: c.Scenario, Redis: r.redis.Description, RealRedis: r.redis.Real, Fsync: c.Fsync,
		Jobs: c.Jobs, Workers: c.Workers, WorkSeconds: c.Work.Seconds(),
		Pools: c.Pools, Nodes: c.Nodes, Tenants: c.Tenants, Shards: c.Shards, Schedules: c.Schedules,
	}
}
