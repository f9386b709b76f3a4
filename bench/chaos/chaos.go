// Package chaos runs a deployment as real processes on loopback, breaks it in a seeded order while it is
// under load, and has package history judge what the producers and workers saw.
package chaos

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime/debug"

	"github.com/ninesharp/ninesharp/bench/chaos/checker"
	"github.com/ninesharp/ninesharp/internal/embedded"
)

// Config sizes a run.
type Config struct {
	// Demand's Faults include its Failovers.
	checker.Demand
	Seed uint64
	// Replicas, if set, is the nodes' --replicas.
	Replicas *int
	// Program is the path of ninesharp, which is run as the nodes, the workers and the NATS servers.
	Program string
	// History, if set, is a file to keep the history in.
	History string
	// Keep keeps the evidence of a run that passes too.
	Keep bool
	// Progress is called a few times a second, never concurrently.
	Progress func(stage string, done, total int)
}

// Result is what a run showed. Its Err says whether the run fails.
type Result struct {
	Scenario string `json:"scenario"`
	Seed     uint64 `json:"seed"`
	Redis    string `json:"redis"`
	checker.Findings
	// IdealSeconds is always 0: the faults set the pace.
	IdealSeconds  float64 `json:"ideal_seconds"`
	JobsPerSecond float64 `json:"jobs_per_second"`
	// Evidence is the directory with the history and every process's log, if that was kept.
	Evidence string `json:"evidence,omitempty"`
}

// Run plays a run to its end, and leaves no process behind. A broken promise is not an error: see Result.
func Run(ctx context.Context, cfg Config) (Result, error) {
	redis := embedded.FindRedis()
	if redis == "" {
		return Result{}, errors.New("a chaos run needs redis-server 7.0 or later, or valkey-server, on PATH")
	}
	dir, err := os.MkdirTemp("", "ninesharp-chaos-")
	if err != nil {
		return Result{}, err
	}
	res := Result{Scenario: "chaos", Seed: cfg.Seed}
	if res.Redis, err = play(ctx, cfg, redis, dir); err == nil {
		err = res.judge(ctx, cfg, dir)
	}
	switch {
	case ctx.Err() != nil:
		return Result{}, errors.Join(ctx.Err(), os.RemoveAll(dir))
	case err != nil:
		return Result{}, fmt.Errorf("%w\nThe seed was %d. The history and the logs are in %s", err, cfg.Seed, dir)
	case res.Err() != nil || cfg.Keep:
		res.Evidence = dir
		return res, nil
	}
	return res, os.RemoveAll(dir)
}

// play leaves a history in dir, and returns the name and version of the Redis that it used.
func play(ctx context.Context, cfg Config, redis, dir string) (version string, err error) {
	record, err := checker.NewRecorder(dir, "harness")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, record.Close()) }()

	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	d := newDeployment(cfg, redis, &site{dir: dir, abort: abort})
	defer d.close()
	r := &run{Config: cfg, deployment: d, record: record}
	for _, stage := range []func(context.Context) error{d.start, r.prepare, r.loadAndBreak, r.drain, r.readFinals} {
		if err := stage(ctx); ctx.Err() != nil {
			return "", context.Cause(ctx)
		} else if err != nil {
			return "", err
		}
	}
	return d.redis.version, nil
}

func (res *Result) judge(ctx context.Context, cfg Config, dir string) error {
	defer debug.SetGCPercent(debug.SetGCPercent(50)) // a history takes about a kilobyte a job
	cfg.Progress("checking", 0, 1)
	if cfg.History != "" {
		file, err := os.Create(cfg.History)
		if err == nil {
			err = errors.Join(checker.Join(ctx, dir, file), file.Close())
		}
		if err != nil {
			return fmt.Errorf("write the history: %w", err)
		}
	}
	h, err := checker.Load(ctx, dir)
	if err != nil {
		return fmt.Errorf("read the history: %w", err)
	}
	if res.Findings = checker.Check(h, cfg.Demand); res.Seconds > 0 {
		res.JobsPerSecond = math.Round(float64(res.Completed) / res.Seconds)
	}
	return nil
}
