package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/ninesharp/ninesharp/bench"
)

type benchCommand struct {
	Spike    spikeCommand    `cmd:"" help:"20,000 jobs of 200 ms fall due at once, on 200 slots. The ideal is 20 s."`
	Burst    burstCommand    `cmd:"" help:"100,000 jobs that do nothing fall due at once."`
	Fairness fairnessCommand `cmd:"" help:"One tenant floods 200 slots with 100,000 jobs. Shows how long the others wait."`
}

func (*benchCommand) Help() string {
	return `Each scenario starts servers of its own, with a real Redis if PATH has one, and removes them afterwards. It exits 1 if a job was lost, early, altered or run twice.`
}

type spikeCommand struct {
	Flags     benchFlags `kong:"embed,set='jobs=20000',set='work=200ms',set='tenants=1'"`
	Cron      bool       `help:"Make the spike with --jobs schedules that fall due in the same second."`
	Schedules int        `placeholder:"N" help:"With --cron, how many schedules exist. Default: 5 times --jobs"`
}

func (c *spikeCommand) Run(ctx context.Context, out *console) error {
	if c.Cron {
		c.Flags.schedules = cmp.Or(c.Schedules, 5*c.Flags.Jobs)
	}
	return c.Flags.run(ctx, "spike", out)
}

type burstCommand struct {
	Flags benchFlags `kong:"embed,set='jobs=100000',set='work=0',set='tenants=1'"`
}

func (c *burstCommand) Run(ctx context.Context, out *console) error {
	return c.Flags.run(ctx, "burst", out)
}

type fairnessCommand struct {
	Flags benchFlags `kong:"embed,set='jobs=100000',set='work=200ms',set='tenants=3'"`
}

func (*fairnessCommand) Help() string {
	return `--jobs is the size of the flood, and --tenants the number of other tenants. Each of those submits a few jobs one by one, and the flooding tenant a few high ones. The run ends when these are through, without draining the flood.`
}

func (c *fairnessCommand) Run(ctx context.Context, out *console) error {
	return c.Flags.run(ctx, "fairness", out)
}

// benchFlags are shared by the scenarios, each of which sets its own ${jobs}, ${work} and ${tenants}.
type benchFlags struct {
	Jobs       int      `default:"${jobs}" placeholder:"N" help:"Number of jobs. Default: ${jobs}"`
	Workers    int      `default:"200" placeholder:"N" help:"Number of worker slots. Default: ${default}"`
	Work       duration `default:"${work}" placeholder:"DURATION" help:"How long each job holds a slot. Default: ${work}"`
	Pools      int      `default:"1" placeholder:"N" help:"Worker instances that share the slots. Default: ${default}"`
	Nodes      int      `default:"1" placeholder:"N" help:"Number of nodes. Default: ${default}"`
	Tenants    int      `default:"${tenants}" placeholder:"N" help:"Number of tenants. Default: ${tenants}"`
	Shards     int      `default:"1" placeholder:"N" help:"Number of shards, up to 32. Default: ${default}"`
	Fsync      string   `default:"everysec" placeholder:"everysec|always" help:"How often Redis syncs to disk. Default: ${default}"`
	JSON       bool     `name:"json" help:"Print one JSON object instead of the summary."`
	CPUProfile string   `name:"cpuprofile" hidden:"" placeholder:"FILE" help:"Write a CPU profile of the timed part."`

	schedules int
}

func (f *benchFlags) run(ctx context.Context, scenario string, out *console) (err error) {
	progress := newProgress(out.stderr)
	cfg := bench.Config{
		Scenario: scenario, Jobs: f.Jobs, Workers: f.Workers, Work: time.Duration(f.Work),
		Pools: f.Pools, Nodes: f.Nodes, Tenants: f.Tenants, Shards: f.Shards, Schedules: f.schedules,
		Fsync:    strings.ToLower(strings.TrimSpace(f.Fsync)),
		Progress: progress.show,
		Logger:   slog.New(slog.NewTextHandler(out.stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
	}
	if f.CPUProfile != "" {
		profile, createErr := os.Create(expandHome(f.CPUProfile))
		if createErr != nil {
			return fmt.Errorf("--cpuprofile: %w", createErr)
		}
		defer func() { err = errors.Join(err, profile.Close()) }()
		cfg.CPUProfile = profile
	}

	result, err := bench.Run(ctx, cfg)
	progress.clear()
	switch {
	case errors.As(err, new(*bench.ConfigError)):
		return usageError("--%w", err)
	case err != nil && ctx.Err() != nil:
		return errors.New("interrupted before the run was over")
	case err != nil:
		return err
	}
	return f.print(result, out)
}

// print returns an error if the run broke a promise.
func (f *benchFlags) print(result bench.Result, out *console) (err error) {
	if f.JSON {
		err = json.NewEncoder(out.stdout).Encode(result)
	} else {
		_, err = fmt.Fprint(out.stdout, benchSummary(result))
	}
	if !result.RealRedis {
		fmt.Fprintln(out.stderr, "These timings mean little: miniredis is far slower than Redis. Install Redis 7.0 or later, or Valkey, and run again.")
	}
	if broken := result.Broken(); len(broken) > 0 {
		return fmt.Errorf("a promise was broken: %s", strings.Join(broken, ", "))
	}
	return err
}
