// Package bench puts load on servers of its own and checks that the promises held.
//
// Jobs take the path they take in production: HTTP in, Redis, JetStream over TCP,
// the worker package. A scenario drives a rig, and a recorder counts what ran.
package bench

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/ninesharp/ninesharp/internal/embedded"
)

// Config sizes a run.
type Config struct {
	// Scenario is "spike", "burst" or "fairness". In the last, Jobs is the size
	// of the flood and Tenants the number of other tenants.
	Scenario string
	Jobs     int
	// Workers is the number of slots, and Work how long each job holds one.
	Workers int
	Work    time.Duration
	// Pools is the number of worker instances that share the slots. Zero means 1,
	// as it does for Nodes, Tenants and Shards.
	Pools   int
	Nodes   int
	Tenants int
	Shards  int
	// Schedules, in "spike", is how many schedules exist. Jobs of them make the spike. Zero submits plain jobs.
	Schedules int
	// Fsync is when Redis syncs its append-only file: "everysec", the default, or "always".
	Fsync string

	// Progress, if set, is called a few times a second, never concurrently, with a
	// stage such as "loading" or "running" and how far it has got.
	Progress func(stage string, done, total int)
	// CPUProfile, if set, receives a profile of this process during the timed part.
	CPUProfile io.Writer
	// Logger, if set, receives what the servers and workers log.
	Logger *slog.Logger
}

// Run plays one scenario. A broken promise is not an error: see [Result.Broken].
func Run(ctx context.Context, cfg Config) (Result, error) {
	cfg = cfg.withDefaults()
	if err := cfg.validate(); err != nil {
		return Result{}, err
	}
	switch cfg.Scenario {
	case "spike", "burst": // a burst is a spike of many jobs that do nothing
		return spike(ctx, cfg)
	case "fairness":
		return fairness(ctx, cfg)
	default:
		return Result{}, &ConfigError{"scenario", fmt.Sprintf("spike, burst or fairness, got %q", cfg.Scenario)}
	}
}

func (c Config) withDefaults() Config {
	c.Pools = cmp.Or(c.Pools, 1)
	c.Nodes = cmp.Or(c.Nodes, 1)
	c.Tenants = cmp.Or(c.Tenants, 1)
	c.Shards = cmp.Or(c.Shards, 1)
	c.Fsync = cmp.Or(c.Fsync, embedded.FsyncEverySec)
	c.Logger = cmp.Or(c.Logger, slog.New(slog.DiscardHandler))
	if c.Progress == nil {
		c.Progress = func(string, int, int) {}
	}
	return c
}

// ConfigError is what Run returns, before it starts anything, for a setting that makes no sense.
type ConfigError struct {
	// Name is the field of Config, in lower case.
	Name     string
	Expected string
}

func (e *ConfigError) Error() string { return e.Name + ": expected " + e.Expected }

func (c Config) validate() error {
	mostTenants := c.Jobs
	if c.Scenario == "fairness" {
		mostTenants = maxTrickles
	}
	for _, size := range []struct {
		name      string
		got, most int
	}{
		{"jobs", c.Jobs, 100_000_000},
		{"workers", c.Workers, 100_000},
		{"pools", c.Pools, min(c.Workers, 1000)},
		{"nodes", c.Nodes, 100},
		{"tenants", c.Tenants, mostTenants},
		{"shards", c.Shards, 32},
	} {
		if size.got < 1 || size.got > size.most {
			return &ConfigError{size.name, fmt.Sprintf("1 to %d, got %d", size.most, size.got)}
		}
	}
	if c.Schedules != 0 && (c.Schedules < c.Jobs || c.Schedules > 100_000_000) {
		return &ConfigError{"schedules", fmt.Sprintf("%d to 100000000, got %d", c.Jobs, c.Schedules)}
	}
	if c.Fsync != embedded.FsyncEverySec && c.Fsync != embedded.FsyncAlways {
		return &ConfigError{"fsync", fmt.Sprintf("everysec or always, got %q", c.Fsync)}
	}
	// Jobs carry the default timeout of an hour.
	if c.Work < 0 || c.Work > 30*time.Minute {
		return &ConfigError{"work", fmt.Sprintf("0 to 30m, got %s", c.Work)}
	}
	return nil
}
