package bench

import (
	"context"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/internal/embedded"
)

func TestEachScenarioAccountsForEveryJob(t *testing.T) {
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
			if name == "memory" && embedded.FindRedis() == "" || name == "idle" && !readCPU(0).known {
				t.Skip("this system cannot measure it")
			}
			res, err := Run(t.Context(), cfg)
			if err != nil || res.Broken() != nil || res.Completed != res.Jobs || res.Jobs < cfg.Jobs || (res.Reruns > 0) != (name == "crash") {
				res.Timeline = nil
				t.Errorf("got %+v, %v", res, err)
			}
		})
	}
}

func TestADeploymentIsLeftAsItWasFoundEvenAfterAnInterrupt(t *testing.T) {
	t.Parallel()
	err := withRig(t.Context(), Config{}.withDefaults(), func(host *rig) error {
		for _, interrupt := range []bool{false, true} {
			ctx, cancel := context.WithCancel(t.Context())
			res, err := Run(ctx, Config{
				Scenario: "spike", Jobs: 20, Schedules: 40, Waiting: 30, Workers: 5, Tenants: 2, Server: host.nodes[0].String(), NATS: host.natsURL,
				Progress: func(stage string, done, _ int) {
					if interrupt && stage == "loading" && done > 0 {
						cancel()
					}
				},
			})
			cancel()
			if (err != nil) != interrupt || !interrupt && res.Completed != 20 {
				t.Errorf("got %d completed, %v", res.Completed, err)
			}
			for tenant, err := range host.clients[0].Tenants(t.Context()) {
				t.Errorf("left %+v, %v", tenant, err)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
