package dispatcher_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ninesharp/ninesharp/api/job"
	"github.com/ninesharp/ninesharp/internal/store"
	"github.com/ninesharp/ninesharp/internal/testbed"
	"github.com/ninesharp/ninesharp/worker"
)

func gives[R any](result R) func(context.Context) (R, error) {
	return func(context.Context) (R, error) { return result, nil }
}

func TestACheckpointSavedAtTheEndOfADrainReachesTheNextWorker(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.AnyRedis(t), 1, 1)
	id := r.submit(1, nil)[0]
	stop := r.work(func(ctx context.Context, j *rawJob) error {
		for i := range 100_001 {
			_ = j.Progress(float64(i) / 400_000)
		}
		<-ctx.Done()
		return errors.Join(j.Checkpoint("<row 7>"), j.Progress(0.5), ctx.Err())
	})
	testbed.Eventually(t, "the progress", func() bool { p := r.get(id).Progress; return p != nil && *p == 0.25 })
	stop()

	r.work(func(_ context.Context, j *rawJob) error {
		var row string
		err := j.LastCheckpoint(&row)
		return errors.Join(err, j.SetResult([]any{row, j.Job.Progress}))
	})
	j := r.finished(id)
	same(t, "attempts and result", fmt.Sprint(j.Attempts, " ", string(j.Result)), `1 ["<row 7>",0.5]`)
}

func TestASleepingJobHoldsNoSlotAndGoesBackToSleepIfWokenEarly(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.AnyRedis(t), 1, 1)
	var runs, charges atomic.Int64
	r.work(func(ctx context.Context, j *rawJob) error {
		runs.Add(1)
		length, _ := time.ParseDuration(j.Kind)
		if _, err := worker.Step(ctx, "charge", func(context.Context) (int64, error) { return charges.Add(1), nil }); err != nil {
			return err
		}
		return worker.Sleep(ctx, "wait", length)
	}, worker.Concurrency(1))

	long := r.submit(1, func(_ int, s *store.Submission) { s.Kind, s.MaxAttempts = "720h", 1 })[0]
	asleepAfter := func(run int64) {
		t.Helper()
		testbed.Eventually(t, "the sleep", func() bool { return runs.Load() == run && r.get(long).State == job.Waiting })
		j := r.get(long)
		late := j.RunAt.Sub(j.Steps[1].Until.Time)
		same(t, "attempts, and waking at the sleep's end", fmt.Sprint(j.Attempts, late >= 0 && late < time.Minute), "0 true")
	}
	asleepAfter(1)
	_, err := r.Edit(t.Context(), long, store.Edit{Run: &store.When{}})
	r.ok(err)
	asleepAfter(2)
	r.ok(r.Cancel(t.Context(), long, false))
	_, err = r.Replay(t.Context(), long)
	r.ok(err)
	asleepAfter(3)

	j := r.finished(r.submit(1, func(_ int, s *store.Submission) { s.Kind, s.MaxAttempts = "200ms", 1 })[0])
	same(t, "state, attempts and charges", fmt.Sprint(j.State, j.Attempts, charges.Load()), fmt.Sprint(job.Succeeded, 1, 2))
	same(t, "slept its length", j.StartedAt.Sub(j.Steps[1].At.Time) >= 200*time.Millisecond, true)
}

func TestAWorkerThatLostItsLeaseRecordsNothing(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.Redis(t), 1, 1)
	started, lost, answers := make(chan int64, 9), make(chan struct{}), make(chan error, 9)
	r.work(func(ctx context.Context, j *rawJob) error {
		_, err := worker.Step(ctx, "charge", func(context.Context) (string, error) {
			started <- j.Lease
			<-lost
			return "stale", nil
		})
		answers <- err
		answers <- j.Checkpoint("stale")
		answers <- context.Cause(ctx)
		return nil
	}, worker.Concurrency(1), worker.Lease(time.Hour)) // so that no renewal tells it first
	id := r.submit(1, nil)[0]
	r.ok(r.Release(t.Context(), receive(t, "the start", started)))
	testbed.Eventually(t, "another worker has the job", func() bool {
		leases, err := r.Lease(t.Context(), store.LeaseRequest{Worker: "other", Queues: []string{job.Default}, Length: time.Hour, Count: 1})
		r.ok(err)
		return len(leases) == 1
	})
	close(lost)
	for _, what := range []string{"the step", "the checkpoint", "the context"} {
		same(t, what+" says the lease is lost", errors.Is(receive(t, what, answers), worker.ErrLeaseLost), true)
	}
	j := r.get(id)
	same(t, "state, steps and checkpoint", fmt.Sprint(j.State, len(j.Steps), len(j.Checkpoint)), fmt.Sprint(job.Running, 0, 0))
}

func TestASaveWaitsOutALossOfTheNodes(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.AnyRedis(t), 1, 1)
	link := testbed.Proxy(t, r.nats)
	w := r.newWorker(link.URL, worker.Lease(time.Hour))
	w.HandleDefault(func(ctx context.Context, _ *rawJob) error {
		_, err := worker.Step(ctx, "charge", func(context.Context) (int, error) {
			link.Cut()
			time.AfterFunc(100*time.Millisecond, link.Mend)
			return 17, nil
		})
		return err
	})
	r.background(w.Run)
	j := r.finished(r.submit(1, nil)[0])
	same(t, "attempts and the step", fmt.Sprint(j.Attempts, " ", string(j.Steps[0].Result)), "1 17")
}

func TestJobsThatSavedAllTheyMayComeBackWhole(t *testing.T) {
	t.Parallel()
	r := newRig(t, testbed.Redis(t), 1, 2)
	text := strings.Repeat("<", job.MaxResultBytes-100)
	r.work(func(ctx context.Context, j *rawJob) error {
		var steps errgroup.Group
		for i := range 4 {
			steps.Go(func() error {
				got, err := worker.Step(ctx, strconv.Itoa(i), gives(text+strconv.Itoa(j.Attempts)))
				if err == nil && got != text+"1" {
					return worker.Permanent(errors.New("a step ran again"))
				}
				return err
			})
		}
		if err := steps.Wait(); err != nil || j.Attempts == 1 {
			return errors.Join(err, j.Checkpoint(text), errors.New("once more"))
		}
		var checkpoint string
		if err := j.LastCheckpoint(&checkpoint); err != nil || checkpoint != text {
			return worker.Permanent(errors.New("the checkpoint is lost"))
		}
		_, err := worker.Step(ctx, "one too many", gives(text))
		return err
	})
	payload := []byte(strings.Repeat("1", job.MaxPayloadBytes))
	for _, id := range r.submit(6, func(i int, s *store.Submission) { s.Payload, s.Tenant = payload, strconv.Itoa(i) }) {
		j := r.finished(id)
		same(t, "state and attempts", fmt.Sprint(j.State, j.Attempts), fmt.Sprint(job.Dead, 2))
		same(t, "error", j.Errors[1].Error, `step "one too many" would take the job's steps past 256 KiB in all; keep large results elsewhere, and record where`)
	}
}
