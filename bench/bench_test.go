package bench

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/ninesharp/ninesharp/internal/testbed"

	"github.com/ninesharp/ninesharp/api/job"
)

func TestMain(m *testing.M) { testbed.Main(m) }

// fixture is a started run with servers of its own, on which no scenario has been run.
type fixture struct{ *run }

func newFixture(t *testing.T, cfg Config) fixture {
	t.Helper()
	r := newRun(cfg.withDefaults())
	t.Cleanup(func() { must(t, r.close()) })
	must(t, r.start(t.Context()))
	return fixture{r}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSpike_KeepsThePromises(t *testing.T) {
	t.Parallel()
	for name, cfg := range map[string]Config{
		"spike":  {Scenario: "spike", Jobs: 90, Workers: 20, Work: 20 * time.Millisecond, Fsync: "always"},
		"burst":  {Scenario: "burst", Jobs: job.MaxBatch + 1, Workers: 200},
		"cron":   {Scenario: "spike", Jobs: 60, Schedules: 200, Workers: 20, Nodes: 3},
		"spread": {Scenario: "burst", Jobs: 300, Workers: 50, Pools: 3, Nodes: 2, Tenants: 7, Shards: 4},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			progress := map[string]int{}
			cfg.Progress = func(stage string, done, _ int) { progress[stage] = done }
			res, err := Run(t.Context(), cfg)
			if err != nil || res.Completed != cfg.Jobs || res.Broken() != nil {
				t.Fatalf("got %+v, %v", res, err)
			}
			if res.Seconds < res.IdealSeconds || res.Seconds*1000 < res.Lateness.Max-1 {
				t.Errorf("the clock stopped before the jobs could have finished: %+v", res)
			}
			if progress["loading"] != cfg.Jobs || progress["running"] != cfg.Jobs {
				t.Errorf("progress ended at %v, want %d loaded and run", progress, cfg.Jobs)
			}
		})
	}
}

func TestSpike_DoesNotMeasureALoadThatOverruns(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Jobs: 5, Workers: 1})
	res, needed, err := trySpike(t.Context(), f.run, 0)
	must(t, err)
	if needed <= 0 || !reflect.DeepEqual(res, Result{}) {
		t.Errorf("got %+v and a need for %v, want no result and some time", res, needed)
	}
}

func TestMeasure_EndsByItselfAndCountsBrokenPromises(t *testing.T) {
	t.Parallel()
	f := newFixture(t, Config{Jobs: 5, Workers: 2})
	ctx := t.Context()
	rec := newRecorder(5)
	must(t, f.startWorkers(ctx, rec))

	// Job 0 runs three times, job 1 before its time, job 2 altered, and jobs 3 and 4 not at all.
	now := time.Now()
	kind := job.Define[payload]("bench")
	_, err := f.clients[0].SubmitMany(ctx, []job.Spec{
		f.spec(0, now), f.spec(0, now), f.spec(0, now),
		kind.New(newPayload(1, now.Add(time.Hour))),
		kind.New(payload{Index: 2, Due: now.UnixMilli(), Pad: padding[1:]}),
		f.spec(3, now.Add(time.Hour)),
	})
	must(t, err)
	testbed.Eventually(t, "the due jobs to succeed", func() bool {
		succeeded, _ := f.succeeded(ctx)
		return succeeded == 5
	})

	res, err := f.measure(ctx, rec, now, 50*time.Millisecond)
	must(t, err)
	want := []string{"3 lost", "2 run again", "1 started early", "1 with an altered payload"}
	if !slices.Equal(res.Broken(), want) {
		t.Errorf("got %q, want %q", res.Broken(), want)
	}
}

func TestInterrupt_LeavesNothingRunning(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Run(ctx, Config{Scenario: "spike", Jobs: 10, Workers: 2, Work: 10 * time.Minute, Progress: func(stage string, _, _ int) {
		if stage == "running" {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want %v", err, context.Canceled)
	}
}
