// Package bench puts load on servers of its own, or on a deployment, and checks that the promises held.
//
// Jobs take the path they take in production: HTTP in, Redis, JetStream over TCP,
// the worker package. A scenario drives a rig, and a recorder counts what ran.
package bench

import (
	"context"
	"fmt"
)

// Run plays one scenario. A broken promise is not an error: see [Result.Broken].
func Run(ctx context.Context, cfg Config) (res Result, err error) {
	play, ok := map[string]func(context.Context, *rig) (Result, error){
		"spike":     spike,
		"burst":     spike, // of many jobs that do nothing
		"fairness":  fairness,
		"enqueue":   enqueue,
		"precision": precision,
		"catchup":   catchup,
		"crash":     crash,
		"memory":    memory,
		"idle":      idle,
	}[cfg.Scenario]
	if !ok {
		return Result{}, &ConfigError{"scenario", fmt.Sprintf(
			"spike, burst, fairness, enqueue, precision, catchup, crash, memory or idle, got %q", cfg.Scenario)}
	}
	cfg = cfg.withDefaults()
	if err := cfg.validate(); err != nil {
		return Result{}, err
	}
	err = withRig(ctx, cfg, func(r *rig) (err error) {
		res, err = play(ctx, r)
		return err
	})
	return res, err
}
