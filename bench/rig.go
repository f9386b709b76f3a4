package bench

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ninesharp/ninesharp/api/client"
	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/embedded"
	"github.com/ninesharp/ninesharp/internal/node"
)

const anyLoopbackPort = "127.0.0.1:0"

// rig is what a scenario loads: a throwaway Redis, NATS and nodes, or else a deployment.
type rig struct {
	cfg     Config
	redis   *embedded.Redis // nil for a deployment
	natsURL string
	nodes   []*url.URL
	clients []*client.Client // one for each node
	heap    *heapWatch
	closers []func() error

	queue  string
	suffix string // ends the name of each tenant

	stopWorkers func() error // waits for their handlers
	warmUps     int          // jobs that succeeded and are no part of the scenario
	waiting     int          // jobs due after the scenario is over
}

func (r *rig) remote() bool { return r.cfg.Server != "" }

// withRig starts a rig, lends it to use, and removes every trace of it.
func withRig(ctx context.Context, cfg Config, use func(*rig) error) (err error) {
	r := &rig{cfg: cfg, queue: job.Default, heap: watchHeap()}
	defer r.heap.stop()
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
	if r.remote() {
		return r.join(ctx)
	}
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

	return r.addNode(n.URL)
}

// addNode takes an address in any form that api/client does.
func (r *rig) addNode(address string) error {
	c, err := client.New(address, client.Token(r.cfg.Token))
	if err != nil {
		return err
	}
	r.onClose(func() error { c.Close(); return nil })
	if address = strings.TrimSpace(address); !strings.Contains(address, "://") {
		address = "http://" + address
	}
	base, err := url.Parse(strings.TrimSuffix(strings.TrimRight(address, "/"), "/v1"))
	r.clients, r.nodes = append(r.clients, c), append(r.nodes, base)
	return err
}

// succeeded is the number of the scenario's jobs that Redis records as succeeded.
func (r *rig) succeeded(ctx context.Context) (int, error) {
	counts, err := r.counts(ctx)
	return int(counts.Succeeded) - r.warmUps, err
}

// counts covers the rig's queue alone.
func (r *rig) counts(ctx context.Context) (job.Counts, error) {
	stats, err := r.clients[0].Queue(ctx, r.queue)
	if err != nil {
		return job.Counts{}, fmt.Errorf("reading the counts: %w", err)
	}
	return stats.Jobs, nil
}

// describe ends the watch on the heap, and returns a result that says what ran where.
func (r *rig) describe() Result {
	c := r.cfg
	res := Result{
		Scenario: c.Scenario, Jobs: c.Jobs, Workers: c.Workers, WorkSeconds: c.Work.Seconds(), Pools: c.Pools, Tenants: c.Tenants,
		Schedules: c.Schedules, JitterSeconds: c.Jitter.Seconds(), Waiting: r.waiting, Rate: c.Rate,
		PeakHeapBytes: r.heap.finish(),
	}
	if r.remote() {
		res.Server = r.nodes[0].Host
	} else {
		res.Redis, res.RealRedis, res.Fsync = r.redis.Description, r.redis.Real, c.Fsync
		res.Nodes, res.Shards = c.Nodes, c.Shards
	}
	return res
}
