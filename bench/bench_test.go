package bench

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/testbed"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestScenariosKeepThePromises(t *testing.T) {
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
				t.Errorf("progress ended at %v", progress)
			}
		})
	}
}

func TestARunWithFaultsEndsByItselfAndCountsThem(t *testing.T) {
	t.Parallel()
	ctx, now := t.Context(), time.Now()
	err := withRig(ctx, Config{Jobs: 5, Workers: 2}.withDefaults(), func(r *rig) error {
		rec := newRecorder(5)
		if err := r.startWorkers(ctx, rec); err != nil {
			return err
		}
		// Job 0 runs three times, job 1 before its time, job 2 altered, and jobs 3 and 4 not at all.
		kind := job.Define[payload]("bench")
		specs := []job.Spec{
			r.spec(0, now), r.spec(0, now), r.spec(0, now),
			kind.New(newPayload(1, now.Add(time.Hour))),
			kind.New(payload{Index: 2, Due: now.UnixMilli(), Pad: padding[1:]}),
			r.spec(3, now.Add(time.Hour)),
		}
		if _, err := r.clients[0].SubmitMany(ctx, specs); err != nil {
			return err
		}
		testbed.Eventually(t, "the due jobs to succeed", func() bool {
			succeeded, _ := r.succeeded(ctx)
			return succeeded == 5
		})
		res, err := r.measure(ctx, rec, now, 50*time.Millisecond)
		want := []string{"3 lost", "2 run again", "1 started early", "1 with an altered payload"}
		if !slices.Equal(res.Broken(), want) {
			t.Errorf("got %q, want %q", res.Broken(), want)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestALoadThatOverrunsIsNotMeasured(t *testing.T) {
	t.Parallel()
	err := withRig(t.Context(), Config{Jobs: 5, Workers: 1}.withDefaults(), func(r *rig) error {
		res, needed, err := trySpike(t.Context(), r, 0)
		if needed <= 0 || !reflect.DeepEqual(res, Result{}) {
			t.Errorf("got %+v and a need for %v", res, needed)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestAnInterruptedRunLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := Run(ctx, Config{Scenario: "spike", Jobs: 10, Workers: 2, Work: 10 * time.Minute, Progress: func(stage string, _, _ int) {
		if stage == "running" {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
