package bench

import (
	"context"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/bench/internal/meter"
	"github.com/ninesharp/ninesharp/internal/embedded"
)

func TestScenario_AccountsForEveryJob(t *testing.T) {
	t.Parallel()
	const short = 100 * time.Millisecond
	for name, cfg := range map[string]Config{
		"jitter":    {Scenario: "spike", Jobs: 50, Workers: 9, Jitter: short, Waiting: 30},
		"enqueue":   {Scenario: "enqueue", Jobs: 1001, Callers: 4, Duration: short},
		"open loop": {Scenario: "enqueue", Jobs: 1, Rate: 200, Duration: short},
		"precision": {Scenario: "precision", Jobs: 40, Workers: 9, Rate: 200, Ahead: short},
		"catchup":   {Scenario: "catchup", Jobs: 90, Workers: 20, Work: short, Rate: 40},
		"crash":     {Scenario: "crash", Jobs: 60, Workers: 8, Pools: 2, Every: 60, Lease: 4 * time.Second},
		"memory":    {Scenario: "memory", Jobs: 500, Workers: 50, Duration: short},
		"idle":      {Scenario: "idle", Workers: 2, Duration: short},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if name == "memory" && embedded.FindRedis() == "" {
				t.Skip("PATH has no Redis")
			}
			if name == "idle" && !meter.ReadCPU(0).Known {
				t.Skip("this system has no /proc")
			}
			res, err := Run(t.Context(), cfg)
			must(t, err)
			if broken := res.Broken(); broken != nil {
				t.Errorf("got the broken promises %q", broken)
			}
			if res.Completed != res.Jobs || res.Jobs < cfg.Jobs {
				t.Errorf("%d of %d jobs completed, want all of at least %d", res.Completed, res.Jobs, cfg.Jobs)
			}
			if wantReruns := name == "crash"; (res.Reruns > 0) != wantReruns {
				t.Errorf("got %d reruns, want some only after a crash", res.Reruns)
			}
		})
	}
}

func TestRemote_LeavesTheDeploymentAsItWas(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{})
	cfg := Config{Scenario: "spike", Jobs: 20, Schedules: 40, Waiting: 30, Workers: 5, Tenants: 2, Server: f.nodes[0].String(), NATS: f.natsURL}
	wantNoTenants := func(t *testing.T) {
		for tenant, err := range f.clients[0].Tenants(t.Context()) {
			t.Errorf("got the tenant %+v, %v; want none left", tenant, err)
		}
	}

	t.Run("after a whole run", func(t *testing.T) {
		res, err := Run(t.Context(), cfg)
		if err != nil || res.Completed != cfg.Jobs {
			t.Errorf("got %d completed, %v; want %d", res.Completed, err, cfg.Jobs)
		}
		wantNoTenants(t)
	})
	t.Run("after an interrupt", func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		cfg.Progress = func(stage string, done, _ int) {
			if stage == "loading" && done > 0 {
				cancel()
			}
		}
		if res, err := Run(ctx, cfg); err == nil {
			t.Errorf("got %d completed, want an error", res.Completed)
		}
		wantNoTenants(t)
	})
}
